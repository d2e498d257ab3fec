"""Explains why a bot or its build failed, from what it wrote and what its processes show."""

import os
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import PYTHON_PACKAGES, Launch
from sevenup_cli.runner.limits import usage
from sevenup_cli.runner.limits.clock import Spent
from sevenup_cli.runner.limits.monitor import FOLDER_LIMIT, ProcessTree, memory_limit
from sevenup_cli.runner.process.interface import Process
from sevenup_cli.runner.programs import MissingProgram
from sevenup_cli.runner.sandbox import toolchains
from sevenup_cli.runner.sandbox.interface import SIGNAL_OFFSET, Confinement, SandboxPolicy
from sevenup_cli.util.text import plain, quote, shorten
from sevenup_cli.util.values import MEGABYTE

_KEEP_FOLDERS_OPEN = "The referee must be able to measure its files. Keep every folder readable, and nest them less."
_USE_LESS = "Use less, or ask the organiser to raise it under 'limits'."
_FLUSH = "Flush stdout after each answer, and read stdin line by line, not to its end."
_READ_INPUT = "It left its input unread. Read every line of stdin as it comes, including those that need no answer."
_COMMAND_NOT_EXECUTABLE, _COMMAND_NOT_FOUND = 126, 127
"""The statuses with which a shell exits."""
_WINDOWS_EXCEPTIONS = 0xC0000000
"""Windows gives a process that crashes an exit status from this one up."""
_SIGNAL_NAMES = {int(number): number.name for number in signal.Signals}


def why_late(tree: ProcessTree, spent: Spent, starting: bool, has_answered: bool) -> str:
    """Return advice for a bot that ran out of time, which begins with where the time went.

    `has_answered` says that this process has answered a turn before, so it knows to flush.
    """
    times = f"That was {_seconds(spent.wall)} by the wall clock, with {_seconds(spent.processor)} of processor time."
    if spent.held_up > spent.wall / 10:
        times += f" It was not charged for {_seconds(spent.held_up)} of waiting for a core."
    cause = f"{times} {_cause_of_delay(tree, spent, starting, has_answered)}"
    return with_sandbox_advice(cause, tree.process.confinement, tree.process.stderr_tail)


def _cause_of_delay(tree: ProcessTree, spent: Spent, starting: bool, has_answered: bool) -> str:
    process = tree.process
    if spent.processor > spent.own / 2 and not process.unsent:
        limit = "startup_time" if starting else "move_time"
        return f"It was too slow, or in an endless loop. All its threads and children count toward '{limit}'."
    if process.unsent:
        return _READ_INPUT
    if process.unread:
        written = quote(process.unread[:200].decode(errors="replace"))
        return f"It wrote {written} with no newline. End each answer with a newline."
    answer = rb'"type": ?"ready"' if starting else rb'"move": ?"'
    if not has_answered and re.search(answer, process.stderr_tail):
        return "An answer appears on its stderr. Write answers to stdout, and flush it after each."
    if process.ignores_input():
        return f"{_READ_INPUT} If it does that, it was asleep or stuck before this message came."
    if tree.last_usage.awake and spent.held_up > spent.own:
        return "It got much less of a core than other programs did. Do not lower its priority, as 'nice' does."
    return _cause_of_silence(tree, has_answered)


def _cause_of_silence(tree: ProcessTree, has_answered: bool) -> str:
    """Explain a timeout in which the bot hardly ran.

    It read the message and then did next to nothing. Where it sleeps tells why.
    """
    threads = [f"/proc/{pid}/task/{thread}" for pid in tree.own_members for thread in usage.threads(pid)]
    places = b" ".join(usage.read_proc(f"{thread}/wchan") for thread in threads)
    if b"pipe_" in places:
        if has_answered:
            return "It went back to reading without an answer. See that every path through its code answers the turn."
        return f"It is waiting for more input, but no answer has come. {_FLUSH}"
    if has_answered or b"nanosleep" in places:
        return "It was asleep, or waiting for something that did not come. Sleeping counts as its time."
    return f"It did next to nothing. If it does not sleep or wait on purpose, its answer is held back. {_FLUSH}"


def death(tree: ProcessTree, status: int | None, starting: bool) -> BotFault:
    """Return the fault of a bot that was killed, exited with `status`, or closed its stdout if that is `None`."""
    process = tree.process
    if tree.breach:
        fix = _KEEP_FOLDERS_OPEN if tree.breach == FOLDER_LIMIT else _USE_LESS
        advice = with_sandbox_advice(fix, process.confinement, tree.breach.encode())
        return BotFault("crash", f"it was killed for going over {tree.breach}", advice)
    if status is None:
        return BotFault("crash", "it closed its stdout", "Keep stdout open until the referee says bye.")
    exact = process.confinement.exact_status(status)
    ended = exit_text(status, may_be_signal=True) if exact is None else exit_text(exact)
    if status != 0 and _OUT_OF_MEMORY.search(_last_failure(process.stderr_tail)):
        return BotFault("crash", f"it {ended} on reaching {memory_limit(process.launch.memory)}", _USE_LESS)
    advice = with_sandbox_advice(_advice_on_exit(process, status, starting), process.confinement, process.stderr_tail)
    if starting and (status == _COMMAND_NOT_FOUND or process.confinement.command_never_ran(process.stderr_tail)):
        return MissingProgram("startup", f"it {ended}", advice)
    never_ran = starting and status == _COMMAND_NOT_EXECUTABLE
    return BotFault("startup" if never_ran else "crash", f"it {ended}", advice)


def _advice_on_exit(process: Process, status: int, starting: bool) -> str:
    if status == 0 and starting:
        return (
            "It ended before it was ready. A program must keep reading stdin in a loop. If the file only defines a "
            "Python class, replace 'command' in bot.yaml with a line like 'python: bot.py:MyBot'."
        )
    if status == 0:
        return "Keep reading and answering until bye or the end of input: one process plays many games."
    if not process.keeps_stderr:
        return "Whatever it wrote to stderr is shown above."
    if advice := advice_from_output(process.stderr_tail, process.launch):
        return advice
    return last_error(process.stderr_tail, process.launch) or "Its stderr is empty."


def exit_text(status: int, may_be_signal: bool = False) -> str:
    """Say how a process ended, such as `exited with status 2`. Some sandboxes report a signal as a status."""
    if status >= _WINDOWS_EXCEPTIONS:
        return f"crashed with the Windows exception 0x{status:X}"
    if status < 0:
        return f"died of signal {_SIGNAL_NAMES.get(-status, -status)}"
    if may_be_signal and (name := _SIGNAL_NAMES.get(status - SIGNAL_OFFSET)):
        return f"ended with status {status} (its own exit code, or signal {name})"
    return f"exited with status {status}"


def _seconds(seconds: float) -> str:
    return f"{seconds:.3f} s" if seconds < 1 else f"{seconds:.2f} s"


BREAKPOINT_ADVICE = (
    "It stopped at a breakpoint(). Remove that, or debug it with 'sevenup replay RUN --bot BOT' and no sandbox."
)
_LINE_WIDTH = 300
_LINES_SEARCHED = 12
_ERROR_LINE = re.compile(r"(error|Error|Exception)( ?\[\w+\])?:|^Exception in thread|panicked at|undefined reference")
_TRACEBACK = b"Traceback (most recent call last)"
_PYTHON_FRAME = re.compile(r'  File "(.+)", line (\d+)')
_OUT_OF_MEMORY = re.compile(rb"heap out of memory|OutOfMemoryError: (Java heap|GC)|\bMemoryError")
_JAVA_HEAP_FLAGS = re.compile(
    rb"(?i)initial heap size|(minimum|maximum) heap size|too small (initial|maximum) heap|for( \w+)? object heap"
)
_PYTHON_MODULE = re.compile(rb"No module named '?([\w.]+)")
_NODE_MODULE = re.compile(rb"Cannot find (?:module|package) '([^'\n]+)'")
_JAVA_CLASS = re.compile(rb"Could not find or load main class")
_RUST_TOOLCHAIN = re.compile(rb"syncing channel updates for|toolchain '[^'\n]+' is not installed")
_SANDBOX_SIGNS = (
    (rb"No space left on device|ENOSPC", "In the sandbox the temp folder holds a quarter of the memory limit."),
    (rb"Read-only file system|EROFS", "In the sandbox a bot can write only to its temp folder ($TMPDIR)."),
    (
        rb"(?i)Network is unreachable|ENETUNREACH|EAI_AGAIN|name resolution|resolve host|Connection ?refused|ECONNREF",
        "The sandbox has no network, not even to this machine. If the organiser trusts this bot, they can set "
        "'sandbox: off' on its entry in the tournament file. To try it yourself, add '--sandbox off'.",
    ),
)
_MISSING_FILE = re.compile(rb"No such file or directory|ENOENT|: (command )?not found")


def lines_of(output: bytes) -> list[str]:
    """Return some output as short lines that are safe to show, without blank ones or the JVM's note on its settings."""
    lines = output.decode(errors="replace").splitlines()
    kept = [line for line in lines if line.strip() and not line.startswith("Picked up JAVA_TOOL_OPTIONS")]
    return [plain(shorten(line.expandtabs(4), _LINE_WIDTH)) for line in kept]


def gist(lines: list[str], most: int) -> list[str]:
    """Return the end of some output.

    Compilers, Node and the JVM put the cause first, so the first error is kept too.
    """
    half = most // 2
    for index, line in enumerate(lines[:-most]):
        if _ERROR_LINE.search(line):
            return [*lines[index : index + half], "...", *lines[-half:]]
    return lines[-most:]


def advice_from_output(output: bytes, launch: Launch) -> str:
    """Say what to do about the failure that this output shows. It is empty if the output shows no known cause."""
    with_source = output.rpartition(_TRACEBACK)[2]
    output = _last_failure(output)
    if launch.sandboxed and (folder := folder_to_add(output, launch.programs, launch.policy)):
        return f"The sandbox hides {quote(str(folder), 200)}. The organiser can add that folder to 'sandbox_paths'."
    if b"BdbQuit" in output:
        return BREAKPOINT_ADVICE
    if b"Observation' object is not subscriptable" in output:
        advice = "The observation is not a dict. Use a dot, as in observation.legal."
        return f"{last_error(with_source, launch)}. {advice}"
    if _JAVA_HEAP_FLAGS.search(output):
        return (
            "The JVM refused its heap sizes. Remove -Xms and -Xmx, and the referee fits the heap to the memory limit "
            f"of {launch.memory // MEGABYTE} MB."
        )
    if _JAVA_CLASS.search(output):
        return "Check the class's name and package, that 'build' compiles it, and that -cp names its folder."
    if module := _PYTHON_MODULE.search(output):
        return _missing_python_module(module[1].decode(), launch)
    if module := _NODE_MODULE.search(output):
        name = quote(module[1].decode(errors="replace"))
        if module[1].startswith((b".", b"/")):
            return f"Node found no file {name}. Check the name, and that the file is in the bot's folder."
        return f"Node found no package {name}. List it in the bot's package.json, and run with --fetch."
    if _RUST_TOOLCHAIN.search(output):
        return (
            "It asks for a Rust toolchain that is not installed, and a build cannot download one. "
            "Remove its rust-toolchain file, or ask the organiser to install that version with rustup."
        )
    if launch.sandboxed and (advice := next((text for sign, text in _SANDBOX_SIGNS if re.search(sign, output)), "")):
        return advice
    if _MISSING_FILE.search(output):
        return "It needs a file or a program that is not there. Check the name: paths start from the bot's folder."
    return ""


def with_sandbox_advice(advice: str, confinement: Confinement, output: bytes) -> str:
    """Add to some advice how the sandbox may have caused a failure with this output.

    The source lines in a traceback are searched too, since they may be all that names the call that was refused.
    """
    more = confinement.advice_on(output.rpartition(_TRACEBACK)[2])
    return f"{advice.removesuffix('.')}. {more}" if more else advice


def last_error(output: bytes, launch: Launch) -> str:
    """Return a sentence that gives the error in some output, with the bot's own file and line if Python names them.

    It is empty if the output is.
    """
    lines = lines_of(output.rpartition(_TRACEBACK)[2])
    frames = [(index, frame) for index, line in enumerate(lines) if (frame := _PYTHON_FRAME.match(line))]
    if not frames:
        errors = [line for line in gist(lines, _LINES_SEARCHED) if _ERROR_LINE.search(line)]
        if errors:
            return f"Its stderr says: {errors[0].strip()}"
        return f"Its stderr ends with: {lines[-1].strip()}" if lines else ""
    after_frames = lines[frames[-1][0] :]
    exception = next((line for line in after_frames if not line.startswith(" ")), "an exception")
    for _, frame in reversed(frames):
        if file := _own_file(Path(frame[1]), launch):
            return f"{file} line {frame[2]}: {exception}"
    return f"It raised {exception}"


def _own_file(file: Path, launch: Launch) -> Path | None:
    """Return the path of one of the bot's own source files, from its folder. A library's file gives `None`."""
    folder = launch.policy.cwd
    if not file.is_relative_to(folder) or {"site-packages", PYTHON_PACKAGES}.intersection(file.parts):
        return None
    return file.relative_to(folder)


def _last_failure(output: bytes) -> bytes:
    """Return the part of some output that can name the cause.

    What stands before Python's last traceback is a log, or an error that the bot has dealt with. The traceback's
    indented lines only quote the bot's source.
    """
    _, traceback, rest = output.rpartition(_TRACEBACK)
    if not traceback:
        return output
    return b"\n".join(line for line in rest.splitlines() if not line.startswith(b"  "))


def _missing_python_module(name: str, launch: Launch) -> str:
    pythons = [program for program in launch.programs if program.name.startswith(("python", "pypy"))]
    python = plain(str(pythons[-1])) if pythons else "the Python that it started"
    cause = f"It ran on {python}, which has no module {quote(name)}."
    if name.partition(".")[0] == "sevenup_cli" and Path(sys.executable) not in pythons:
        return f"{cause} Enter the bot as 'python: FILE:CLASS', which runs on sevenup's own Python."
    return (
        f"{cause} If the module is your own, put it in the bot's folder. "
        "If it is a package, list it in requirements.txt there, and run with --fetch."
    )


_ABSOLUTE_PATH = re.compile(r"""(?<![\w.])/[^\s\0'"`:,;()\[\]<>‘’]{1,1000}""")
_MISSING_LIBRARY = re.compile(r"error while loading shared libraries: ([\w.+-]{1,200}):")
_MOST_PATHS = 200


def folder_to_add(output: bytes, programs: Sequence[Path], policy: SandboxPolicy) -> Path | None:
    """Return the folder that `sandbox_paths` lacks, or `None` if the output gives no evidence of one.

    The evidence is a path that exists outside the sandbox but not inside. It must lie in the installation of one of
    the `programs`, or be a program or a library itself, so that a bot cannot have just any folder recommended.
    """
    text = output.decode(errors="replace")
    steps = [step for program in programs for step in toolchains.links_to(program)]
    roots = [root for root in dict.fromkeys(map(toolchains.root_of, steps)) if _may_be_added(root, policy)]
    named = [Path(os.path.normpath(found.rstrip("."))) for found in _ABSOLUTE_PATH.findall(text)[-_MOST_PATHS:]]
    if library := _MISSING_LIBRARY.search(text):
        for root in roots:
            named += [*root.glob(library[1]), *root.glob(f"*/{library[1]}")]

    for path in named:
        if (
            not os.path.exists(path)
            or any(map(path.is_relative_to, policy.readable))
            or not _may_be_added(path, policy)
        ):
            continue
        for root in roots:
            if root in path.parents:
                part = root / path.relative_to(root).parts[0]
                return part if part.is_dir() else root
        is_code = path.is_file() and (os.access(path, os.X_OK) or ".so" in path.suffixes)
        if is_code and _may_be_added(toolchains.root_of(path), policy):
            return toolchains.root_of(path)
    return None


def _may_be_added(path: Path, policy: SandboxPolicy) -> bool:
    """Whether a folder may be recommended for `sandbox_paths`.

    The home folder is never recommended, nor the run, nor any bot's folder.
    """
    closed = [folder for folder in policy.hidden if path.is_relative_to(folder)]
    return not toolchains.is_broad(path) and all(map(toolchains.is_broad, closed))


TURN_ON_FETCH = "The organiser can allow that with --fetch, or 'fetch: true'."
_FAILED_INSTALLS = (
    (r"No matching distribution|externally-managed-environment", "requirements.txt"),
    (r"ENOTCACHED", "package.json"),
)


def advice_on_installing(output: Sequence[str]) -> str:
    """Return advice for a build that failed because it tried to download packages itself. Otherwise it is empty."""
    for sign, file in _FAILED_INSTALLS:
        if any(re.search(sign, line) for line in output):
            return f"A build cannot download packages, but the referee can fetch those in {file}. {TURN_ON_FETCH}"
    return ""
