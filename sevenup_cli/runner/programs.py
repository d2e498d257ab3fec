"""Finds the program that a command names, and says what keeps it or its shell scripts from running."""

import os
import re
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.bots.spec import ClassBot, ExternalBot, ProgramBot
from sevenup_cli.errors import MachineError, did_you_mean
from sevenup_cli.referee.players import BotFault
from sevenup_cli.util.files import PROGRAM_STARTS, is_inside, read_prefix_bytes
from sevenup_cli.util.system import system
from sevenup_cli.util.text import plain, quote

SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".rb": "ruby", ".pl": "perl", ".sh": "sh"}
_SCRIPT_RUNNERS = ("python", "node", "ruby", "perl", *SHELLS)
_COMMON = ("python3", "python", "node", "java", "javac", "ruby", "perl", "cc", "gcc", "rustc", "cargo", "make", "go")
_BATCH_FILES = (".cmd", ".bat")
_CLASS_PATH_FLAGS = ("-cp", "-classpath", "--class-path")
_ELF, _ELF_PROCESSOR = b"\x7fELF", slice(18, 19)
_PROCESSORS = {b"\x03": "x86", b"\x3e": "x86", b"\x28": "ARM", b"\xb7": "ARM", b"\xf3": "RISC-V"}
USE_LF = "Save the file with LF line endings ('sevenup import' does that)."


class MissingProgram(BotFault):
    """A program that the bot expects to find on the machine, such as its interpreter, is not there."""

    def as_machine_error(self, name: str) -> MachineError:
        """Blame the machine. That is right if the same bot has started before."""
        said = f" It says: {self.stderr[-1]}" if self.stderr else ""
        return MachineError(
            f"{name} has played before and has not changed, but a program that it needs is gone from this machine: "
            f"{self.detail}.{said}\nInstall that program again, or put it back on PATH. "
            "Or take the bot out of the run, to go on without it."
        )


class NoRunBit(BotFault):
    """A bot's program may not be run. In the copy of a bot's folder, that is put right."""


class Command(NamedTuple):
    """The `words` that start a bot on this system. `programs` are its program and any interpreter on its `#!` line."""

    words: list[str]
    programs: list[Path]


def find_command(command: Sequence[str], folder: Path, search_path: str) -> Command:
    """Find the program that a command names, on whichever system it was written. Raises a `startup` fault."""
    first, *arguments = _portable_words(command, folder)
    word, program = _find(first, folder, search_path)
    if arguments and program.name.startswith(_SCRIPT_RUNNERS):
        script = arguments[0]
        if os.path.splitext(script)[1] in _INTERPRETERS and not os.path.exists(folder / script):
            raise _missing_file(script, folder)
    interpreter = _interpreter(program, folder, search_path)
    if system.READS_SHEBANG:
        return Command([word, *arguments], [program, *interpreter])
    return Command([*map(str, interpreter), str(program), *arguments], [program, *interpreter])


def _portable_words(command: Sequence[str], folder: Path) -> list[str]:
    """Rewrite what only one system understands: Python's launcher, backslashes in paths and Java's class path."""
    words = list(command)
    if words[0].lower().removesuffix(".exe") in ("py", "pyw", "pythonw"):
        has_version = len(words) > 1 and re.fullmatch(r"-3[\d.]*", words[1])
        words[: 2 if has_version else 1] = ["python3"]
    for index, word in enumerate(words):
        slashed = word.replace("\\", "/")
        if index and words[index - 1] in _CLASS_PATH_FLAGS:
            words[index] = re.sub(r";|(?<!\b[A-Za-z]):", os.pathsep, slashed)  # A drive's colon stays.
        elif slashed != word and (index == 0 or os.path.exists(folder / slashed)):
            words[index] = word if os.path.exists(folder / word) else slashed
    return words


def files_of(bot: ExternalBot) -> list[Path]:
    """Return the files that a bot's settings name. They stand for a bot that has no folder of its own."""
    if isinstance(bot, ClassBot):
        return [Path(os.path.abspath(bot.folder / bot.file))]
    assert isinstance(bot, ProgramBot)
    program, *words = bot.command
    if "/" in program or os.sep in program:
        words.insert(0, program)
    return [Path(os.path.abspath(bot.folder / word)) for word in words if os.path.isfile(bot.folder / word)]


def _find(word: str, folder: Path, search_path: str) -> tuple[str, Path]:
    """Return the name under which this system has the program, and its file."""
    bare = re.sub(r"(?i)\.(exe|cmd)$", "", word)
    if "/" in word or os.sep in word:
        return _find_file(word, bare, folder)
    folders = [os.path.join(folder, entry) for entry in search_path.split(os.pathsep)]
    for name in (word, bare, *system.OTHER_PROGRAM_NAMES.get(bare, ())):
        if found := system.find_program(name, folders):
            return name, found
    if word != bare and any(os.path.isfile(folder / name) for name in (word, bare)):  # Windows needs no ./ for this.
        return _find_file(f"./{word}", f"./{bare}", folder)
    if os.path.isfile(folder / word):
        advice = f"To run the file of that name, write {quote('./' + word)}. {_how_to_run(folder / word)}".rstrip()
    elif bare.lower() in ("cmd", "powershell"):
        advice = "That is a Windows shell. Name the bot's own program, so that it plays on every system."
    else:
        installed = [name for name in _COMMON if system.find_program(name, folders)]
        advice = did_you_mean(word, installed) or "Check the spelling, or install it."
    raise MissingProgram("startup", f"the command {quote(word)} was not found on PATH", advice)


def _find_file(word: str, bare: str, folder: Path) -> tuple[str, Path]:
    """Find a program that is named by a path. `bare` is that path without `.exe`, which a build may not have added."""
    files = {name: system.program_file(Path(os.path.abspath(folder / name))) for name in (bare, word)}
    found = [(name, file) for name, file in files.items() if os.path.isfile(file)]
    if not found:
        raise _missing_file(word, folder)
    name, program = found[0]
    if other_system := _foreign_system(_first_line(program)):
        advice = "Hand in its source, with a 'build' command."
        raise BotFault("startup", f"{quote(program.name)} is a program for {other_system}", advice)
    if not os.access(program, os.X_OK) and _first_line(program).startswith(PROGRAM_STARTS):
        if system.has_run_bit(program) and is_inside(program, folder):
            check_mount(folder)
        raise NoRunBit("startup", f"{quote(program.name)} is not executable: it has no run bit", _how_to_run(program))
    return name, program


def check_mount(folder: Path) -> None:
    """Raise `MachineError` if no program in this folder may be run, whoever's it is."""
    if system.is_mounted_noexec(folder):
        raise MachineError(
            f"{plain(str(folder))} is on a disk that is mounted noexec, where no program can run. "
            "Put the run (--out) and TMPDIR on another disk."
        )


def _foreign_system(head: bytes) -> str:
    """Say what a program that begins with these bytes was built for. It is empty if that may be this machine."""
    if head.startswith(b"MZ") and b"\0" in head and system.NAME != "Windows":
        return "Windows"
    if head.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")) and system.NAME != "macOS":
        return "macOS"
    if head.startswith(_ELF):
        own = _first_line(Path(sys.executable))
        processor = _PROCESSORS.get(head[_ELF_PROCESSOR], "another processor")
        if not own.startswith(_ELF) or processor != _PROCESSORS.get(own[_ELF_PROCESSOR], "another processor"):
            return f"Linux on {processor}"
    return ""


def _interpreter(program: Path, folder: Path, search_path: str) -> list[Path]:
    """Return the program that a script's `#!` line names. A compiled program has none."""
    first_line = _first_line(program)
    name = quote(program.name)
    if first_line.startswith((BOM_UTF8 + b"#!", BOM_UTF16_LE, BOM_UTF16_BE)):
        advice = "Save it as UTF-8 without one, and with LF line endings."
        raise BotFault("startup", f"{name} has a byte-order mark before its #! line", advice)
    if _is_compiled(first_line) or (program.suffix.lower() in _BATCH_FILES and not system.READS_SHEBANG):
        return []
    if not first_line.startswith(b"#!"):
        raise BotFault("startup", f"{name} is a script with no #! line", _how_to_run(program))
    if b"\r" in first_line and system.READS_SHEBANG:
        detail = f"the #! (shebang) line of {name} ends in CRLF, a Windows line ending"
        raise BotFault("startup", detail, _how_to_run(program))
    words = _interpreter_words(first_line)
    try:
        names = words[:1] if system.READS_SHEBANG else map(os.path.basename, words[:1])
        return [_find(name, folder, search_path)[1] for name in names]
    except BotFault as fault:
        raise type(fault)("startup", f"the #! line of {name} cannot run: {fault.detail}", fault.advice) from None


def interpreter_of(script: bytes) -> str:
    """Return the name of the program on a script's `#!` line. It is empty if there is no such line."""
    first_line = script.removeprefix(BOM_UTF8).partition(b"\n")[0]
    words = _interpreter_words(first_line) if first_line.startswith(b"#!") else []
    return os.path.basename(words[0]) if words else ""


def _interpreter_words(first_line: bytes) -> list[str]:
    """Return the words of a `#!` line from the interpreter on, without `env`, flags and variables."""
    words = os.fsdecode(first_line[2:]).replace("\0", " ").split()
    words = [word for word in words if not word.startswith("-") and "=" not in word]
    if len(words) > 1 and os.path.basename(words[0]) == "env":
        del words[0]
    return words


def _how_to_run(file: Path) -> str:
    """Return every step that a file needs before it runs as a program, so that one fixed fault does not lead to the
    next.
    """
    first_line = _first_line(file)
    interpreter = interpreter_of(first_line) or _INTERPRETERS.get(file.suffix)
    has_crlf = b"\r" in first_line
    has_mark = first_line.startswith(BOM_UTF8)
    steps = []
    if not _is_compiled(first_line):
        if not first_line.removeprefix(BOM_UTF8).startswith(b"#!"):
            steps.append(f"Begin it with a line such as '#!/usr/bin/env {interpreter or 'python3'}'.")
        if has_mark:
            steps.append("Save it without a byte-order mark.")
        if has_crlf:
            steps.append(USE_LF)
    if not os.access(file, os.X_OK):
        steps.append("Run chmod +x on it, and commit the mode.")
    # A shell cannot read Windows line endings either, but the other interpreters can.
    if steps and interpreter and not (interpreter in SHELLS and (has_crlf or has_mark)):
        steps.append(f"Or use the command {quote(f'{interpreter} {file.name}')}.")
    return " ".join(steps)


def _first_line(file: Path) -> bytes:
    """Read a file's first line. It is empty if the file cannot be read, as a compiled program need not be."""
    try:
        with file.open("rb") as stream:
            return stream.readline(256) or b"\n"
    except PermissionError:
        return b""


def _is_compiled(first_line: bytes) -> bool:
    return not first_line.startswith(b"#!") and (not first_line or b"\0" in first_line or b"\x7fELF" in first_line)


def _missing_file(word: str, folder: Path) -> BotFault:
    parent = (folder / word).parent
    beside = []
    if os.path.isdir(parent) and is_inside(parent, folder):
        beside = sorted(os.listdir(parent))
    advice = plain(did_you_mean(os.path.basename(word), beside))
    advice = advice or "Paths start from the bot's folder, and a compiled bot needs a 'build' command."
    kind = MissingProgram if os.path.isabs(word) else BotFault
    return kind("startup", f"the file {quote(word)} was not found", advice)


_MOST_BYTES = 64 << 10
_MOST_WORDS = 2000
_WORD = re.compile(r"[\w./+-]{1,200}")
_COMMAND_ENDING_IN_CR = re.compile(rb"^[^#\r\n]*\r", re.MULTILINE)
_PROGRAM_IN_FOLDER = re.compile(r"^[ \t]*(?:exec[ \t]+)?(\./[\w./+-]{1,200})", re.MULTILINE)
_NOT_FOR_PLAIN_SH = re.compile(r"Syntax error|Bad substitution|Illegal option|(\[\[|source|function): not found")


def advice_on_scripts(command: Sequence[str], folder: Path, stderr: Sequence[str]) -> str:
    """Say what to fix in the scripts that a failed command leads to. It is empty if they show no fault."""
    scripts = dict(_shell_scripts(command, folder))
    for file, text in scripts.items():
        name = quote(os.path.relpath(file, folder))
        if text.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE)):
            return f"{name} begins with a byte-order mark. Save it as UTF-8 without one, and with LF line endings."
        if _COMMAND_ENDING_IN_CR.search(text):
            return f"{name} has CRLF (Windows) line endings, which a shell reads as part of each line. {USE_LF}"

    for lines in [*command[1:], *map(os.fsdecode, scripts.values())]:
        for word in _PROGRAM_IN_FOLDER.findall(lines):
            first_line = read_prefix_bytes(folder / word, folder, _MOST_BYTES).partition(b"\n")[0]
            if first_line.startswith(b"#!") and first_line.endswith(b"\r"):
                return f"The #! line of {quote(word)} ends in CRLF, a Windows line ending. {USE_LF}"

    if len(command) > 1 and os.path.basename(command[0]) == "sh" and any(map(_NOT_FOR_PLAIN_SH.search, stderr)):
        shell = interpreter_of(read_prefix_bytes(folder / command[1], folder, _MOST_BYTES))
        if shell in SHELLS and shell != "sh":
            return f"{quote(command[1])} is written for {shell}. Run it with {shell} instead of sh."
    return ""


def _shell_scripts(command: Sequence[str], folder: Path) -> Iterator[tuple[Path, bytes]]:
    """Yield the shell scripts that a command names, and those that they name in turn, each with its text."""
    run_by_shell = []
    if os.path.basename(command[0]) in SHELLS:
        run_by_shell = [word for word in command[1:] if not word.startswith("-")][:1]
    words = [*command, *_WORD.findall(" ".join(command))]
    seen: set[str] = set()
    while words and len(seen) < _MOST_WORDS:
        word = words.pop(0)
        if word in seen:
            continue
        seen.add(word)
        text = read_prefix_bytes(folder / word, folder, _MOST_BYTES)
        if text and (word in run_by_shell or word.endswith(".sh") or interpreter_of(text) in SHELLS):
            yield folder / word, text
            words += _WORD.findall(os.fsdecode(re.sub(rb"#.*", b"", text)))
