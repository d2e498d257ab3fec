"""Works out how to build and run a bot that has no bot.yaml, by reading its files. Nothing of the bot's is run."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from sevenup_cli.errors import InputError
from sevenup_cli.util.files import glance_at, is_inside, is_source, read_text
from sevenup_cli.util.text import quote, some_of

Sources = Mapping[PurePosixPath, str]
"""The text of each source file, by its path in the bot's folder."""

PACKAGE_JSON = "package.json"
_MOST_SOURCES = 500
_NOT_THE_BOT = re.compile(
    r"(^|/)(node_modules|vendor|target|tests?)/|(^|/)(test_[^/]*|conftest\.py|setup\.py|build\.rs)$|[_.]test\.\w+$"
)
_SPEAKS_THE_PROTOCOL = re.compile(r"\blegal\b|\bready\b")
_C_MAIN = re.compile(r"\b(int|void|auto)\s+main\s*\(")
_CPP_SUFFIXES = (".cc", ".cpp", ".cxx")
_NODE_SUFFIXES = (".js", ".mjs", ".cjs")
WRITE_ONE = "Say how to run it in its bot.yaml, with a line such as 'command: python3 bot.py'."


class Ambiguous(InputError):
    """The files are all there, but they do not show how to run the bot. Someone can still write its bot.yaml."""


@dataclass(frozen=True)
class Recipe:
    """One way to run the files: a `command` or a `python_class`. `start` names where the program begins."""

    start: str
    command: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    python_class: str = ""

    def as_yaml(self) -> list[str]:
        """The lines of a bot.yaml that say this."""
        lines = [f"build: {_yaml_command(self.build)}"] if self.build else []
        if self.python_class:
            return [*lines, f"python: {yaml_quoted(self.python_class)}"]
        return [*lines, f"command: {_yaml_command(self.command)}"]


def recipe_for(root: Path, found: Iterable[Path]) -> Recipe:
    """The one way to run the files that were `found` in `root`. Raises `Ambiguous` if there is none, or several."""
    files = [PurePosixPath(file.relative_to(root)) for file in found]
    if manifests := [file for file in files if file.name.lower() in ("bot.yaml", "bot.yml") and _may_be_the_bot(file)]:
        raise Ambiguous(f"it holds several bots: {some_of(manifests, 6)}. Hand in only one.")
    paths = [file for file in files if is_source(file.name) and _may_be_the_bot(file)]
    if len(paths) > _MOST_SOURCES:
        raise Ambiguous(f"it has no bot.yaml, and too many source files to search. {WRITE_ONE}")
    sources = {path: glance_at(root / path, root) for path in paths}

    recipes = _from_project_file(root, sources) or _from_sources(root, sources, files)
    if len(recipes) == 1:
        return recipes[0]
    if recipes:
        candidates = some_of([recipe.start for recipe in recipes], 6)
        raise Ambiguous(f"it has no bot.yaml, and could start from any of {candidates}. {WRITE_ONE}")
    where = f"among {some_of(paths or files, 6)}" if files else "in it: it is empty"
    raise Ambiguous(f"it has no bot.yaml, and no program was found {where}. {WRITE_ONE}")


def _from_project_file(root: Path, sources: Sources) -> list[Recipe]:
    """What a Cargo.toml, a Makefile or a package.json says is the program."""
    if (root / "Cargo.toml").is_file():
        cargo = glance_at(root / "Cargo.toml", root)
        name_under = r"""^{}[^\[]*?^name\s*=\s*["']([\w-]+)"""
        names = re.findall(name_under.format(r"\[\[bin\]\]"), cargo, re.MULTILINE)
        names = names or re.findall(name_under.format(r"\[package\]"), cargo, re.MULTILINE)
        build = ("cargo", "build", "--release", "--offline")
        return [Recipe(name, (f"./target/release/{name}",), build) for name in names]

    for makefile in (root / "GNUmakefile", root / "makefile", root / "Makefile"):
        if makefile.is_file() and (programs := programs_made_by(glance_at(makefile, root))):
            # -B, because a program that was handed in with its source may be for another machine.
            return [Recipe(program, (f"./{program}",), ("make", "-B")) for program in programs]

    package = read_package_json(root)
    scripts = package.get("scripts")
    start_script = scripts.get("start") if isinstance(scripts, dict) else None
    for start in (str(start_script).removeprefix("node "), str(package.get("main"))):
        if (path := PurePosixPath(start)) in sources and path.suffix in _NODE_SUFFIXES:
            return [Recipe(str(path), ("node", _word(path)))]
    return []


def _from_sources(root: Path, sources: Sources, files: list[PurePosixPath]) -> list[Recipe]:
    """Each source file at which a program starts. Of several, those that speak the protocol are kept."""
    output = "bot"
    while (root / output).is_dir():
        output += "-program"
    recipes = [
        *_python(sources),
        *_node(sources),
        *_java(sources, files),
        *_c(sources, files, output),
        *_go(sources, output, has_module=(root / "go.mod").is_file()),
        *_rust(sources, output),
    ]
    speaking = [
        recipe
        for recipe in recipes
        if recipe.python_class or _SPEAKS_THE_PROTOCOL.search(sources.get(PurePosixPath(recipe.start), ""))
    ]
    return speaking or recipes


def _python(sources: Sources) -> Iterator[Recipe]:
    own = _with_suffix(sources, ".py")
    imports = {
        path: {word for line in re.findall(r"^[ \t]*(?:from|import) .*", text, re.MULTILINE) for word in _words(line)}
        for path, text in own.items()
    }
    scripts = _scripts(own, imports, r"\bstdin\b|\binput\(|\bfileinput\b|\bopen\(0", r"__name__\s*==")
    for path in scripts:
        yield Recipe(str(path), ("python3", _word(path)))
    if scripts:
        return
    classes = [(path, name) for path, text in own.items() for name in _bot_classes(text)]
    for path, name in classes:
        yield Recipe(f"{path}:{name}", python_class=f"{path}:{name}")
    if not classes and len(own) == len(sources) == 1:
        yield from (Recipe(str(path), ("python3", _word(path))) for path in own)


def _bot_classes(text: str) -> Iterator[str]:
    """The classes that have the method of either interface, `choose` or `move`."""
    for block in re.split(r"^(?=[^\s#)])", text, flags=re.MULTILINE):
        heading = re.match(r"class (\w+)(.*)", block)
        if heading and re.search(r"def choose\(" if "Bot" in heading[2] else r"def move\(self, *\w+", block):
            yield heading[1]


def _node(sources: Sources) -> Iterator[Recipe]:
    own = _with_suffix(sources, *_NODE_SUFFIXES)
    imports = {
        path: {
            PurePosixPath(name).stem for name in re.findall(r"""(?:require\(|from |import )["'](\.[^"'\n]*)""", text)
        }
        for path, text in own.items()
    }
    scripts = _scripts(own, imports, r"\bstdin\b|read(File)?Sync\(0", r"require\.main")
    if len(own) == len(sources) == 1:
        scripts = list(own)
    for path in scripts:
        yield Recipe(str(path), ("node", _word(path)))


def _scripts(
    sources: Sources, imports: Mapping[PurePosixPath, set[str]], reads_input: str, runs_as_main: str
) -> list[PurePosixPath]:
    """The scripts that read their input, by themselves or through a module of theirs. The patterns find the signs."""
    imported = {path for path in sources if any(path.stem in imports[other] for other in sources if other != path)}
    readers = {path for path, text in sources.items() if re.search(reads_input, text)}
    reading_modules = {path for path in readers & imported if not re.search(runs_as_main, sources[path])}
    stems = {path.stem for path in reading_modules}
    users = {path for path in sources if path not in imported and imports[path] & stems}
    return sorted((readers - reading_modules) | users)


def _java(sources: Sources, files: list[PurePosixPath]) -> Iterator[Recipe]:
    own = _with_suffix(sources, ".java")
    jars = [file for file in files if file.suffix == ".jar" and _may_be_the_bot(file)]
    class_path = os.pathsep.join(["classes", *map(str, jars)])
    build = ("javac", "-encoding", "UTF-8", "-cp", class_path, "-d", "classes", *map(_word, own))
    for path, text in own.items():
        if main := re.search(r"\bvoid\s+main\s*\(", text):
            package = re.search(r"^\s{0,9}package\s+([\w.]+)", text, re.MULTILINE)
            classes = re.findall(r"^(?:public |final )*class (\w+)", text[: main.start()], re.MULTILINE)
            name = classes[-1] if classes else path.stem
            yield Recipe(str(path), ("java", "-cp", class_path, f"{package[1]}.{name}" if package else name), build)
    if not sources:
        yield from (Recipe(str(jar), ("java", "-jar", _word(jar))) for jar in jars)


def _c(sources: Sources, files: list[PurePosixPath], output: str) -> Iterator[Recipe]:
    """C and C++. Each file with a `main` is compiled with all the files that have none."""
    own = _with_suffix(sources, ".c", *_CPP_SUFFIXES)
    included = {os.path.basename(name) for text in own.values() for name in re.findall(r'#include *"(.*?)"', text)}
    mains = [path for path, text in own.items() if _C_MAIN.search(text)]
    parts = [path for path in own if path not in mains and path.name not in included]
    header_folders = sorted(
        {f"-I{file.parent}" for file in files if file.suffix in (".h", ".hpp") and file.parent.name}
    )
    for main in mains:
        compiled = [main, *parts]
        is_cpp = any(path.suffix in _CPP_SUFFIXES for path in compiled)
        compiler = ("c++", "-std=c++20") if is_cpp else ("cc",)
        build = (*compiler, "-O2", *header_folders, "-o", output, *map(_word, compiled), "-lm")
        yield Recipe(str(main), (f"./{output}",), build)


def _go(sources: Sources, output: str, has_module: bool) -> Iterator[Recipe]:
    own = _with_suffix(sources, ".go")
    mains = [path for path, text in own.items() if re.search(r"^func main\(", text, re.MULTILINE)]
    for main in mains:
        beside = [_word(path) for path in own if path.parent == main.parent and path not in mains]
        target = [f"./{main.parent}"] if has_module else [_word(main), *beside]
        yield Recipe(str(main), (f"./{output}",), ("go", "build", "-o", output, *target))


def _rust(sources: Sources, output: str) -> Iterator[Recipe]:
    for path, text in _with_suffix(sources, ".rs").items():
        if re.search(r"\bfn main\s*\(", text):
            build = ("rustc", "-O", "--edition", "2021", "--crate-name", "bot", "-o", output, _word(path))
            yield Recipe(str(path), (f"./{output}",), build)


def _may_be_the_bot(path: PurePosixPath) -> bool:
    return not _NOT_THE_BOT.search(str(path))


def _with_suffix(sources: Sources, *suffixes: str) -> Sources:
    return {path: text for path, text in sources.items() if path.suffix.lower() in suffixes}


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def _word(path: PurePosixPath) -> str:
    """A path as a word of a command, where it must not be taken for a flag or a home folder."""
    return f"./{path}" if str(path).startswith(("-", "@", "~")) else str(path)


_ASSIGNMENT = re.compile(r"(\w+) *[:?]?= *(.*)")
_RULE = re.compile(r"([^\s:=][^:=]*):(?!=)(.*)")
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")
_PROGRAM_NAME = re.compile(r"\w[\w./-]*")
_NOT_PROGRAMS = (".o", ".a", ".so", ".d", ".h", ".c", ".cc", ".cpp", ".class", ".jar")
_LONGEST_LINE = 2000
_MOST_ROUNDS = 4


@dataclass
class _Rule:
    needs: list[str]
    commands: list[str] = field(default_factory=list)


def programs_made_by(makefile: str) -> list[str]:
    """The programs that a plain `make` links. It is empty if none can be seen."""
    rules = _rules(makefile)
    targets = [target for target in rules if not target.startswith(".") and "%" not in target][:1]
    programs = []
    for target in targets:  # The list grows with what each target needs.
        rule = rules.get(target, _Rule([]))
        outputs = [
            output.replace("$@", target)
            for command in rule.commands
            if " -c " not in command
            for output in re.findall(r"\s-o\s*(\S+)", command)
        ]
        is_linked_by_a_built_in_rule = not rule.commands and any(need.endswith((".o", ".c")) for need in rule.needs)
        if is_linked_by_a_built_in_rule and target != "all":
            outputs.append(target)
        if not outputs:
            targets += [need for need in dict.fromkeys(rule.needs) if need in rules and need not in targets]
        programs += [output.removeprefix("./") for output in outputs]
    return [
        name for name in dict.fromkeys(programs) if _PROGRAM_NAME.fullmatch(name) and not name.endswith(_NOT_PROGRAMS)
    ]


def _rules(makefile: str) -> dict[str, _Rule]:
    lines = [line[:_LONGEST_LINE].partition("#")[0] for line in makefile.replace("\\\n", " ").splitlines()[:2000]]
    variables = {found[1]: found[2].strip() for line in lines if (found := _ASSIGNMENT.fullmatch(line))}
    rules: dict[str, _Rule] = {}
    rule = _Rule([])
    for line in lines:
        for _ in range(_MOST_ROUNDS):
            line = _VARIABLE.sub(lambda found: variables.get(found[1], ""), line)[:_LONGEST_LINE]
        if line.startswith("\t"):
            rule.commands.append(line)
        elif heading := _RULE.fullmatch(line):
            rule = _Rule(heading[2].split())
            for target in heading[1].split():
                rules.setdefault(target, rule)
    return rules


def read_package_json(folder: Path) -> dict[str, Any]:
    """It is empty if the folder has none. Raises `InputError` if it is not a JSON object."""
    if not os.path.lexists(folder / PACKAGE_JSON):
        return {}
    try:
        package = json.loads(text_inside(folder / PACKAGE_JSON, folder))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{PACKAGE_JSON} is not valid JSON ({error}). Mend it.") from None
    if not isinstance(package, dict):
        raise InputError(f"{PACKAGE_JSON} must hold a JSON object. 'npm init' writes one.")
    return package


def text_inside(file: Path, folder: Path) -> str:
    """The text of one of a bot's own lists of packages. Raises `InputError`."""
    if not os.path.isfile(file) or not is_inside(file, folder):
        raise InputError(f"{quote(file.name)} must be an ordinary file inside the bot's folder.")
    return read_text(file)


def _yaml_command(words: Sequence[str]) -> str:
    if all(re.fullmatch(r"[\w./+=-]+", word, re.ASCII) for word in words):
        return " ".join(words)
    return f"[{', '.join(map(yaml_quoted, words))}]"


def yaml_quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
