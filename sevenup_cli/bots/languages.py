"""Works out how to build and run a bot that has no bot.yaml, by reading its files. Nothing of the bot's is run.

`LANGUAGES`, at the end, has a row for each language and build tool.
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from sevenup_cli.bots.python_sources import PythonFile, bot_classes, read_python
from sevenup_cli.bots.source_text import bare_code, interpreter_of, without_comments
from sevenup_cli.errors import InputError
from sevenup_cli.util.files import RUN_DATABASE, is_ignored_file, is_inside, read_prefix, read_text, walk
from sevenup_cli.util.system import is_installed
from sevenup_cli.util.text import plain, quote, some_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Sources = Mapping[PurePosixPath, str]
"""The text of each source file, by its path in the bot's folder."""

MANIFEST_NAMES = ("bot.yaml", "bot.yml")
PACKAGE_JSON = "package.json"
_MOST_SOURCES = 500
_MOST_FILES = 200_000
_NEVER_THE_BOT = r"(vendor|tests?|__tests__)/|\.|test_[^/]*$|[^/]*[_.](test|spec)\.\w+$"
"""Tests, other people's code, and the hidden files of editors and tools. It is matched from the start of any name."""
_SIGNS_OF_A_MADE_FOLDER = ("pyvenv.cfg", "CMakeCache.txt", RUN_DATABASE)
_DOCUMENT = re.compile(r"(?i)(readme|licen[cs]e|notes?|\.git\w+)(\..*)?|.*\.(pdf|docx?|odt|rtf|md|html|png|jpg)")
_SPEAKS_THE_PROTOCOL = re.compile(r"\blegal\b|\bready\b")
_C_MAIN = re.compile(r"\b(int|void|auto)\s+main\s*\(")
_CPP_SUFFIXES = (".cc", ".cpp", ".cxx")
_JDK_PACKAGES = ("java.", "javax.", "jdk.", "sun.", "com.sun.", "org.w3c.", "org.xml.")
_NODE_SUFFIXES = (".js", ".mjs", ".cjs")
_NODE_INPUT = re.compile(
    r"""\b(process|require\(""\))\s*\.\s*stdin\b|\bstdin\b[^{}]{0,200}\}\s*(=|from\b)|\bread(File)?Sync\(\s*0"""
)
"""Finds `process.stdin`, `stdin` among the names taken from a module, or a read of file number 0, in bare code."""
_NODE_INPUT_BY_NAME = re.compile(r"""\(\s*["'`]/dev/stdin["'`]""")
WRITE_ONE = "Say how to run it in its bot.yaml, with a line such as 'command: python3 bot.py'."


@dataclass(frozen=True)
class Recipe:
    """One way to run the files: a `command` or a `python_class`. `start` names where the program begins.

    `tool` is the program that it needs, if its first word does not say.
    """

    start: str
    command: tuple[str, ...] = ()
    build: tuple[str, ...] = ()
    python_class: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    tool: str = ""

    def as_yaml(self) -> list[str]:
        """Return the lines of a bot.yaml that say this."""
        lines = [f"build: {_yaml_command(self.build)}"] if self.build else []
        if self.env:
            lines.append(f"env: {json.dumps(self.env, ensure_ascii=False)}")
        if self.python_class:
            return [*lines, f"python: {json.dumps(self.python_class, ensure_ascii=False)}"]
        return [*lines, f"command: {_yaml_command(self.command)}"]

    def cautions(self) -> list[str]:
        """Return what the organiser must do before it can play here."""
        tool = self.tool or next(iter(self.build or self.command), "")
        if tool and not is_installed(tool):
            return [f"this machine has no {tool}: install it, or ask for a bot in a language that it has"]
        return ["its build may need --fetch"] if tool == "npm" else []


@dataclass(frozen=True)
class Project:
    """A bot's folder. `files` leave out tests and the tools' own, and `sources` are those of any language."""

    root: Path
    files: Sequence[PurePosixPath]
    sources: Sources
    headers: Sequence[PurePosixPath]

    def text(self, path: str | PurePosixPath) -> str:
        return read_prefix(self.root / path, self.root)

    def named(self, *names: str) -> Sources:
        return {path: self.text(path) for path in self.files if path.name in names}

    @property
    def output(self) -> str:
        """A name for the compiled program."""
        name = "bot"
        while (self.root / name).is_dir():
            name += "-program"
        return name


@dataclass(frozen=True)
class Language:
    """How one kind of project is recognised, built and started.

    A row is recognised by one of its `build_files` at the top, or else by the `endings` of its source files. `recipes`
    is given those sources. A row without it has no known way to run, and says what to hand in `instead`. `tools` is a
    pattern for the paths that belong to its tools, and `tests` one for the text of a test.
    """

    name: str
    endings: tuple[str, ...] = ()
    build_files: tuple[str, ...] = ()
    recipes: Callable[[Project, Sources], Iterable[Recipe]] | None = None
    tools: str = ""
    tests: str = ""
    instead: str = "Hand in a bot.yaml whose 'build' and 'command' use tools that the organiser has installed."


def is_code(name: str) -> bool:
    """Whether a file of this name is source code in any language of the table."""
    return any(name.lower().endswith(language.endings) for language in LANGUAGES)


def is_code_or_manifest(name: str) -> bool:
    return is_code(name) or name.lower() in MANIFEST_NAMES


def is_script(file: Path) -> bool:
    """Whether a file begins with a `#!` line."""
    return read_prefix(file, file.parent, 8).startswith("#!")


def files_in(folder: Path) -> list[Path]:
    """Return the ordinary files at any depth, without ignored files, installed packages, or the output of a build or a
    run.
    """

    def is_wanted(entry: os.DirEntry[str]) -> bool:
        if is_ignored_file(entry.name) or entry.name in ("node_modules", "site-packages"):
            return False
        is_made = os.path.isdir(entry) and any(
            os.path.exists(f"{entry.path}/{sign}") for sign in _SIGNS_OF_A_MADE_FOLDER
        )
        return not is_made and os.access(entry, os.R_OK)

    entries = islice(walk(folder, is_wanted), _MOST_FILES)
    return [Path(entry) for entry in entries if entry.is_file(follow_symlinks=False)]


def without_wrapping(folder: Path) -> Path:
    """Return the folder with the topmost bot.yaml, or else the first that holds more than one folder and some
    documents.
    """
    manifests = [file for file in files_in(folder) if file.name.lower() in MANIFEST_NAMES]
    if manifests:
        top = min(len(file.parts) for file in manifests)
        homes = {file.parent for file in manifests if len(file.parts) == top}
        if len(homes) == 1:
            return homes.pop()
    while True:
        children = [child for child in folder.iterdir() if not is_ignored_file(child.name)]
        children = [child for child in children if os.path.isdir(child) or not _DOCUMENT.fullmatch(child.name)]
        if len(children) != 1 or children[0].is_symlink() or not children[0].is_dir() or _is_package(children[0]):
            return folder
        folder = children[0]


def _is_package(folder: Path) -> bool:
    """Whether the Python files in a folder import each other through it, so that it is no mere wrapping."""
    return any(read_python(read_prefix(file, folder)).imports_through(folder.name) for file in folder.glob("*.py"))


def recipe_for(root: Path, found: Sequence[Path]) -> Recipe:
    """Return the one way to run the files that were `found` in `root`.

    Raises `InputError` if there is none, or several.
    """
    paths = [PurePosixPath(file.relative_to(root)) for file in found]
    project = _project(root, paths)
    recipes = _recipes(project)
    recipes = [recipe for recipe in recipes if _speaks_the_protocol(project, recipe)] or recipes
    if len(recipes) == 1:
        return recipes[0]
    if recipes:
        candidates = some_of([recipe.start for recipe in recipes], 6)
        raise InputError(f"it has no bot.yaml, and could start from any of {candidates}. {WRITE_ONE}")
    for language in LANGUAGES:
        if not language.recipes and (own := _with_suffix(project.sources, *language.endings)):
            raise InputError(f"sevenup cannot work out how to run {language.name} ({some_of(own)}). {language.instead}")
    where = f"among {some_of(project.sources or paths, 6)}" if paths else "in it: it is empty"
    if len(paths) == 1 and not project.sources and not _DOCUMENT.fullmatch(paths[0].name):
        raise InputError(
            f"sevenup cannot work out how to run {some_of(paths)}. If it is a script, begin it with a line that names "
            "its language, as in '#!/usr/bin/env ruby'. Otherwise hand in a bot.yaml with a 'command'."
        )
    raise InputError(f"it has no bot.yaml, and no program was found {where}. {WRITE_ONE}")


def _speaks_the_protocol(project: Project, recipe: Recipe) -> bool:
    start = PurePosixPath(recipe.start)
    if recipe.python_class:
        return True
    if start.suffix.lower() in (*_C_SUFFIXES, *_NODE_SUFFIXES, ".java", ".go", ".rs"):
        return bool(_SPEAKS_THE_PROTOCOL.search(without_comments(project.sources.get(start, ""))))
    return start in project.files and bool(_SPEAKS_THE_PROTOCOL.search(project.text(start)))


def _project(root: Path, paths: Sequence[PurePosixPath]) -> Project:
    not_the_bot = "|".join([_NEVER_THE_BOT, *(language.tools for language in LANGUAGES if language.tools)])
    files = [path for path in paths if not re.search(f"(^|/)({not_the_bot})", str(path))]
    if manifests := [file for file in files if file.name.lower() in MANIFEST_NAMES]:
        raise InputError(f"it holds several bots: {some_of(manifests, 6)}. Hand in only one.")
    code = [file for file in files if is_code(file.name)]
    if len(code) > _MOST_SOURCES:
        raise InputError(f"it has no bot.yaml, and too many source files to search. {WRITE_ONE}")
    sources = {path: read_prefix(root / path, root) for path in code}
    sources = {path: text for path, text in sources.items() if not (path.suffix == ".py" and read_python(text).is_test)}
    for language in LANGUAGES:
        for path, text in _with_suffix(sources, *language.endings).items():
            if language.tests and re.search(language.tests, text) and not re.search(r"\bstdin\b", bare_code(text)):
                del sources[path]
    return Project(root, files, sources, [path for path in paths if path.suffix in (".h", ".hpp")])


def _recipes(project: Project) -> list[Recipe]:
    """Return the recipes of the first build file that names a program, or else those of the source files."""
    from_sources: list[Recipe] = []
    for language in LANGUAGES:
        applies = not language.build_files or any(PurePosixPath(name) in project.files for name in language.build_files)
        if language.recipes and applies:
            found = list(language.recipes(project, _with_suffix(project.sources, *language.endings)))
            if found and language.build_files:
                return found
            from_sources += found
    return from_sources + list(_other_scripts(project, from_sources))


def _other_scripts(project: Project, known: Sequence[Recipe]) -> Iterator[Recipe]:
    """Yield a recipe for each script in another language, from its `#!` line.

    Scripts are often mere tools. So one counts only if it is the only program, or has the words of the protocol.
    """
    endings = [ending for language in LANGUAGES if language.recipes for ending in language.endings]
    scripts = [path for path in project.files if path.suffix.lower() not in endings and is_script(project.root / path)]
    is_alone = len({*scripts, *project.sources}) == 1 and not known
    for path in scripts:
        text = project.text(path)
        interpreter = interpreter_of(text)
        if interpreter and (is_alone or {"legal", "ready"} <= set(_SPEAKS_THE_PROTOCOL.findall(text))):
            yield Recipe(str(path), (*interpreter, _word(path)))


def _needs_packages(file: object, names: Iterable[str], instead: str) -> InputError:
    return InputError(f"its {file} needs {some_of(dict.fromkeys(names))}, but a build has no network. {instead}")


def _cargo(project: Project, own: Sources) -> Iterator[Recipe]:
    """Yield a recipe for each binary of the package, or of each member of a workspace."""
    settings = _toml(project, ".cargo/config.toml") | _toml(project, ".cargo/config")
    is_vendored = any("replace-with" in _table(source) for source in _table(settings.get("source")).values())
    for file in project.named("Cargo.toml"):
        cargo_file = _toml(project, file)
        if not is_vendored and (crates := list(_crates_to_download(cargo_file))):
            raise _needs_packages(file, crates, "Hand in what 'cargo vendor' makes, with its .cargo/config.toml.")
        starts = _cargo_binaries(cargo_file, file.parent, own)
        flags = ["--manifest-path", _word(file)] if file.parent.name else []
        if flags or "target-dir" in _table(settings.get("build")):
            flags += ["--target-dir", "target"]
        default = _table(cargo_file.get("package")).get("default-run")
        for name, start in starts.items():
            if _PROGRAM_NAME.fullmatch(name) and default in (None, name):
                which = ["--bin", name] if len(starts) > 1 else []
                build = ("cargo", "build", "--release", *flags, *which, "--offline")
                yield Recipe(str(start), (f"./target/release/{name}",), build)


def _cargo_binaries(cargo_file: Mapping[str, Any], home: PurePosixPath, own: Sources) -> dict[str, PurePosixPath]:
    """Return the file at which each binary starts, by its name: those that Cargo finds, and those that are declared."""
    folder = home / "src/bin"
    starts = {path.stem: path for path in own if path.parent == folder}
    starts |= {path.parent.name: path for path in own if path == folder / path.parent.name / "main.rs"}
    listed = cargo_file["bin"] if isinstance(cargo_file.get("bin"), list) else []
    declared = {str(one.get("name", "")): home / str(one["path"]) for one in map(_table, listed) if "path" in one}
    main = home / "src/main.rs"
    if main in own and main not in declared.values():
        starts[str(_table(cargo_file.get("package")).get("name", ""))] = main
    return starts | declared


def _crates_to_download(cargo_file: Mapping[str, Any]) -> Iterator[str]:
    sections = [cargo_file, cargo_file.get("workspace"), *_table(cargo_file.get("target")).values()]
    for section in map(_table, sections):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name, source in _table(section.get(kind)).items():
                if not _table(source).keys() & {"path", "workspace"}:
                    yield name


def _toml(project: Project, path: str | PurePosixPath) -> dict[str, Any]:
    """Read one of the bot's TOML files. A missing file is empty."""
    try:
        return tomllib.loads(project.text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"its {path} is not valid TOML ({plain(str(error))}). Fix that file.") from None


def _table(value: object) -> dict[str, Any]:
    """Return a TOML table as it is. Any other value counts as an empty one, and Cargo itself will refuse it."""
    return value if isinstance(value, dict) else {}


def _cmake(project: Project, own: Sources) -> Iterator[Recipe]:
    """Yield each executable that is no test. A project may put it anywhere, so it is looked for once it is built."""
    commands = list(_cmake_commands(project))
    downloads = [words[0] for _, command, words in commands if command in _CMAKE_DOWNLOADS]
    if needed := [name for name in downloads if not re.search("(?i)test|catch|benchmark", name)]:
        raise _needs_packages("CMakeLists.txt", needed, "Hand in those libraries' files, and use them from there.")
    if downloads:
        return  # Only its tests need them, so its sources are compiled directly.
    files = {words[0]: words[words.index("OUTPUT_NAME") + 1] for *_, words in commands if "OUTPUT_NAME" in words[:-1]}
    for folder, command, (name, *words) in commands:
        if command == "add_executable" and _PROGRAM_NAME.fullmatch(name) and not _TEST_TARGET.search(name):
            mains = [str(folder / word) for word in words if _has_c_main(own.get(folder / word, ""))]
            build = ("sh", "-c", _CMAKE_BUILD.format(target=name, file=shlex.quote(files.get(name, name))))
            yield Recipe(mains[0] if mains else name, ("./sevenup-program",), build, tool="cmake")


def _cmake_commands(project: Project) -> Iterator[tuple[PurePosixPath, str, list[str]]]:
    """Yield the folder, the name and the arguments of each command, with the project's own variables filled in."""
    variables: dict[str, str] = {}
    for file, text in sorted(project.named("CMakeLists.txt").items(), key=lambda pair: len(pair[0].parts)):
        for command, arguments in re.findall(r"\b(\w+) *\(([^()]{1,4000})", re.sub(r'#.*|"', " ", text)):
            arguments = _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), arguments)
            words = arguments[:_LONGEST_LINE].split() or [""]
            if command.lower() == "set":
                variables[words[0]] = " ".join(words[1:])
            elif command.lower() == "project":
                variables["PROJECT_NAME"] = words[0]
                variables.setdefault("CMAKE_PROJECT_NAME", words[0])
            yield file.parent, command.lower(), words


_CMAKE_DOWNLOADS = ("fetchcontent_declare", "externalproject_add", "cpmaddpackage")
_TEST_TARGET = re.compile(r"(^|[_-]|unit)tests?|Test|bench")
_CMAKE_BUILD = (
    "cmake -B sevenup-build -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF"
    " && cmake --build sevenup-build --target {target}"
    " && find . -type f -name {file} -newer sevenup-build/CMakeCache.txt -exec ln -sf {{}} sevenup-program ';'"
)


def _make(project: Project, own: Sources) -> Iterator[Recipe]:
    makefile = project.text("GNUmakefile") or project.text("makefile") or project.text("Makefile")
    for program in programs_made_by(makefile):
        # -B, because a program that was handed in with its source may be for another machine.
        yield Recipe(program, (f"./{program}",), ("make", "-B"))


def _npm(project: Project, own: Sources) -> Iterator[Recipe]:
    """Yield the file that the start script or `main` names. TypeScript is first compiled by the build script."""
    package = read_package_json(project.root)
    scripts = package["scripts"] if isinstance(package.get("scripts"), dict) else {}
    is_compiled = "build" in scripts and bool(_with_suffix(project.sources, ".ts"))
    for start in (str(scripts.get("start")).rpartition("node ")[2], str(package.get("main"))):
        if (path := PurePosixPath(start)).suffix in _NODE_SUFFIXES and (is_compiled or path in project.sources):
            yield Recipe(str(path), ("node", _word(path)), ("npm", "run", "build") if is_compiled else ())
            return


def _python(project: Project, own: Sources) -> list[Recipe]:
    """Find the scripts that read their input, or else the classes that can play."""
    files = {path: read_python(text) for path, text in own.items()}
    scripts = _scripts(
        {path: file.imported_names for path, file in files.items()},
        readers={path for path, file in files.items() if file.reads_input},
        with_main={path for path, file in files.items() if file.has_main_guard},
    )
    classes = [f"{path}:{name}" for path, name in bot_classes(files)]
    if not scripts and not classes and len(project.sources) == 1:
        scripts = list(files)
    elif len(own) == len(project.sources):
        signs = ["legal", *(name.rpartition(":")[2] for name in classes)]
        for path, file in files.items():
            may_be_the_bot = not (scripts or classes) or any(sign in own[path] for sign in signs)
            if file.syntax_error and may_be_the_bot:
                problem = plain(f"{path}, {file.syntax_error}")
                raise InputError(f"it has no bot.yaml, and its Python cannot be read ({problem}). Fix that file.")
    if scripts:
        return [_python_script(path, files) for path in scripts]
    return [Recipe(name, python_class=name) for name in classes]


def _python_script(script: PurePosixPath, own: Mapping[PurePosixPath, PythonFile]) -> Recipe:
    """Return the recipe for a script. If it imports from a folder above its own, or from src/, that is on its path."""

    def names_in(folder: PurePosixPath) -> set[str]:
        return {path.relative_to(folder).parts[0].removesuffix(".py") for path in own if folder in path.parents}

    beside = [file for path, file in own.items() if path.parent == script.parent]
    modules = {module for file in beside for module in file.modules} - names_in(script.parent)
    wanted = {module.partition(".")[0] for module in modules}  # A relative import gives an empty name.
    for home in (*script.parents[1:], PurePosixPath("src")):
        parts = script.relative_to(home).with_suffix("").parts if home in script.parents[1:] else ()
        is_module = bool(parts) and ("" in wanted or parts[0] in wanted)
        if is_module and (not home.name or home.name == "src" or home / "__init__.py" not in own):
            module = ".".join(parts).removesuffix(".__main__")
            return Recipe(str(script), ("python3", "-m", module), env={"PYTHONPATH": str(home)} if home.name else {})
        if not is_module and home != script.parent and wanted & names_in(home):
            return Recipe(str(script), ("python3", _word(script)), env={"PYTHONPATH": str(home)})
    return Recipe(str(script), ("python3", _word(script)))


def _node(project: Project, own: Sources) -> Iterator[Recipe]:
    imports = {}
    readers = set()
    with_main = set()
    for path, text in own.items():
        with_strings = without_comments(text)
        code = bare_code(text)
        modules = re.findall(r"""(?:require\(|from |import )["'](\.[^"'\n]*)""", with_strings)
        imports[path] = {PurePosixPath(name).stem for name in modules}
        if _NODE_INPUT.search(code) or _NODE_INPUT_BY_NAME.search(with_strings):
            readers.add(path)
        if "require.main" in code:
            with_main.add(path)
    scripts = _scripts(imports, readers, with_main)
    if len(project.sources) == 1:
        scripts = list(own)
    for path in scripts:
        yield Recipe(str(path), ("node", _word(path)))


def _scripts(
    imports: Mapping[PurePosixPath, set[str]], readers: set[PurePosixPath], with_main: set[PurePosixPath]
) -> list[PurePosixPath]:
    """List the scripts that read their input, by themselves or through a module of theirs.

    `imports` has the names that each file imports. `readers` are the files that read the input, and `with_main` those
    that ask whether they run as the main program.
    """
    imported = {path for path in imports if any(path.stem in imports[other] for other in imports if other != path)}
    reading_modules = (readers & imported) - with_main
    stems = {path.stem for path in reading_modules}
    users = {path for path in imports if path not in imported and imports[path] & stems}
    return sorted((readers - reading_modules) | users)


def _java(project: Project, own: Sources) -> Iterator[Recipe]:
    """Yield a recipe for each class with a `main`, or for a lone jar.

    Maven and Gradle download their plugins, so their layouts are compiled with javac too.
    """
    jars = [file for file in project.files if file.suffix == ".jar"]
    if (build_files := project.named("pom.xml", "build.gradle", "build.gradle.kts")) and not jars:
        text = "\n".join(own.values())
        known = (*_JDK_PACKAGES, *re.findall(r"(?m)^package +(\w+(?:\.\w+)*)", text), *(path.stem for path in own))
        imported = re.findall(r"(?m)^import +(?:static +)?([\w.]+)", text)
        if foreign := [name for name in imported if not name.startswith(known)]:
            raise _needs_packages(min(build_files), foreign, "Hand in the libraries' jars too, in a folder lib/.")
    resources = {folder for file in project.files for folder in file.parents if folder.match("src/main/resources")}
    class_path = ":".join(["classes", *map(str, [*sorted(resources), *jars])])
    # Any bytes can be read as Latin-1, and those that are not UTF-8 are nearly always in comments.
    encoding = "ISO-8859-1" if any("\ufffd" in text for text in own.values()) else "UTF-8"
    build = ("javac", "-encoding", encoding, "-cp", class_path, "-d", "classes", *map(_word, own))
    for path, source in own.items():
        text = bare_code(source)
        if main := re.search(r"\bvoid\s+main\s*\(", text):
            package = re.search(r"^\s{0,9}package\s+([\w.]+)", text, re.MULTILINE)
            classes = re.findall(r"^(?:public |final )*class (\w+)", text[: main.start()], re.MULTILINE)
            name = classes[-1] if classes else path.stem
            yield Recipe(str(path), ("java", "-cp", class_path, f"{package[1]}.{name}" if package else name), build)
    if not project.sources:
        yield from (Recipe(str(jar), ("java", "-jar", _word(jar))) for jar in jars)


def _c(project: Project, own: Sources) -> Iterator[Recipe]:
    """Yield the recipes for C and C++. Each file with a `main` is compiled with all the files that have none."""
    included = {os.path.basename(name) for text in own.values() for name in re.findall(r'#include *"(.*?)"', text)}
    mains = [path for path, text in own.items() if _has_c_main(text)]
    parts = [path for path in own if path not in mains and path.name not in included]
    named = {name for text in own.values() for name in re.findall(r'#include *["<](.*/.*?)[">]', text)}
    homes = {str(header.parent) for header in project.headers if header.parent.name}
    homes |= {
        str(header).removesuffix(name).rstrip("/") or "."
        for header in project.headers
        for name in named
        if f"/{header}".endswith(f"/{name}")
    }
    header_folders = [f"-I{home}" for home in sorted(homes)]
    output = project.output
    for main in mains:
        compiled = [main, *parts]
        is_cpp = any(path.suffix in _CPP_SUFFIXES for path in compiled)
        compiler = ("c++", "-std=c++20") if is_cpp else ("cc",)
        build = (*compiler, "-O2", *header_folders, "-o", output, *map(_word, compiled), "-lm")
        yield Recipe(str(main), (f"./{output}",), build)


def _has_c_main(source: str) -> bool:
    return bool(_C_MAIN.search(bare_code(source)))


def _go(project: Project, own: Sources) -> Iterator[Recipe]:
    module = project.text("go.mod")
    output = project.output
    required = [
        name for name in re.findall(r"(?m)^(?:require|\t) *([\w./-]+) v\d", module) if f"{name} =>" not in module
    ]
    if own and required and not project.text("vendor/modules.txt"):
        raise _needs_packages("go.mod", required, "Hand in what 'go mod vendor' makes.")
    mains = [path for path, text in own.items() if re.search(r"^func main\(", bare_code(text), re.MULTILINE)]
    for main in mains:
        beside = [_word(path) for path in own if path.parent == main.parent and path not in mains]
        target = [f"./{main.parent}"] if module else [_word(main), *beside]
        yield Recipe(str(main), (f"./{output}",), ("go", "build", "-o", output, *target))


def _rust(project: Project, own: Sources) -> Iterator[Recipe]:
    output = project.output
    for path, text in own.items():
        if re.search(r"\bfn main\s*\(", bare_code(text)):
            build = ("rustc", "-O", "--edition", "2021", "--crate-name", "bot", "-o", output, _word(path))
            yield Recipe(str(path), (f"./{output}",), build)


def _with_suffix(sources: Sources, *suffixes: str) -> Sources:
    return {path: text for path, text in sources.items() if path.suffix.lower() in suffixes}


def _word(path: PurePosixPath) -> str:
    """Return a path as a word of a command, where it must not be taken for a flag or a home folder."""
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
    """Return the programs that a plain `make` links. It is empty if none can be seen."""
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
    """Read the folder's package.json.

    It is empty if the folder has none. Raises `InputError` if it is not a JSON object.
    """
    if not os.path.lexists(folder / PACKAGE_JSON):
        return {}
    try:
        package = json.loads(text_inside(folder / PACKAGE_JSON, folder))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{PACKAGE_JSON} is not valid JSON ({error}). Fix it.") from None
    if not isinstance(package, dict):
        raise InputError(f"{PACKAGE_JSON} must hold a JSON object. 'npm init' writes one.")
    return package


def text_inside(file: Path, folder: Path) -> str:
    """Return the text of one of a bot's own lists of packages. Raises `InputError`."""
    if not os.path.isfile(file) or not is_inside(file, folder):
        raise InputError(f"{quote(file.name)} must be an ordinary file inside the bot's folder.")
    return read_text(file)


def _yaml_command(words: Sequence[str]) -> str:
    if all(re.fullmatch(r"[\w./+=-]+", word, re.ASCII) for word in words):
        return " ".join(words)
    return json.dumps(list(words), ensure_ascii=False)


_C_SUFFIXES = (".c", *_CPP_SUFFIXES)
LANGUAGES = (
    Language("Cargo", (".rs",), ("Cargo.toml",), _cargo, tools=r"target/|build\.rs$|(examples|benches)/.*\.rs$"),
    Language("CMake", _C_SUFFIXES, ("CMakeLists.txt",), _cmake, tools=r"CMakeFiles/|_deps/|cmake-build-[^/]*/"),
    Language("make", (), ("GNUmakefile", "makefile", "Makefile"), _make),
    Language("npm", (), (PACKAGE_JSON,), _npm, tools=r"([^/]*\.config|gulpfile|Gruntfile)\.[cm]?[jt]s$|coverage/"),
    Language(
        "Python",
        (".py",),
        recipes=_python,
        tools=r"(conftest|setup|noxfile|conanfile|docs/conf)\.py$|build/lib/",
    ),
    Language("JavaScript", _NODE_SUFFIXES, recipes=_node),
    Language(
        "Java",
        (".java",),
        recipes=_java,
        tools=r"gradle/|buildSrc/|build/(libs|tmp)/|module-info\.java$",
        tests=r"(?m)^import (static )?org\.(junit|testng)",
    ),
    Language("C and C++", _C_SUFFIXES, recipes=_c, tests=r"#include *[<\"](gtest|gmock|catch2)/"),
    Language("Go", (".go",), recipes=_go),
    Language("Rust", (".rs",), recipes=_rust),
    Language("a notebook", (".ipynb",), instead="Hand in the bot as a .py file."),
    Language("TypeScript", (".ts",), instead="Hand in JavaScript, or a package.json with scripts 'build' and 'start'."),
    Language("Kotlin or Scala", (".kt", ".scala"), instead="Hand in only a jar that holds all that the bot needs."),
    Language("C#, Haskell, Swift or Zig", (".cs", ".hs", ".swift", ".zig")),
)
"""A project's own build file comes first, in this order."""
