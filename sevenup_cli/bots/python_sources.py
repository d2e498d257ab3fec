"""Reads a bot's Python files with `ast`, to find where the bot starts. Nothing in them is run."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, TypeVar

Place = TypeVar("Place")


class PythonClass(NamedTuple):
    """A class at the top of a file. `bases` are bare names, so `sevenup_cli.Bot` is `Bot`."""

    name: str
    bases: list[str]
    has_choose: bool
    has_move: bool


@dataclass(frozen=True)
class PythonFile:
    """What one file does, as far as that shows whether it is the bot.

    `modules` are those that it imports, where a relative one begins with a dot. `imported_names` has each part of
    those, and each name that it takes from them. If the file is not valid Python, only `syntax_error` is set.
    """

    modules: set[str] = field(default_factory=set)
    imported_names: set[str] = field(default_factory=set)
    classes: list[PythonClass] = field(default_factory=list)
    reads_input: bool = False
    has_main_guard: bool = False
    syntax_error: str = ""

    @property
    def is_test(self) -> bool:
        has_tests = "pytest" in self.modules or any("TestCase" in one.bases for one in self.classes)
        return has_tests and not self.reads_input and not any(one.has_choose for one in self.classes)

    def imports_through(self, package: str) -> bool:
        """Whether it works only as a part of this package."""
        return any(module.startswith((".", f"{package}.")) for module in self.modules)


@lru_cache(maxsize=64)
def read_python(text: str) -> PythonFile:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Such as for a wrong escape in a string.
            tree = ast.parse(text)
    except SyntaxError as error:
        return PythonFile(syntax_error=f"line {error.lineno}: {error.msg}" if error.lineno else error.msg)
    except (ValueError, RecursionError, MemoryError):
        return PythonFile(syntax_error="it is not Python source")
    nodes = list(ast.walk(tree))
    modules = set()
    names = set()
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add("." * node.level + (node.module or ""))
            names |= {alias.name for alias in node.names}
    return PythonFile(
        modules=modules,
        imported_names=names.union(*(module.split(".") for module in modules)),
        classes=[_class(node) for node in tree.body if isinstance(node, ast.ClassDef)],
        reads_input="fileinput" in modules or any(map(_reads_input, nodes)),
        has_main_guard=any(isinstance(node, ast.Compare) and _name(node.left) == "__name__" for node in nodes),
    )


def bot_classes(files: Mapping[Place, PythonFile]) -> list[tuple[Place, str]]:
    """List the classes that can play, each with its file. One that another derives from is a base, and not the bot.

    A class can play if it is a `Bot` with the method `choose`. If there is none, one with the method `move` can.
    """
    classes = [(place, one) for place, file in files.items() for one in file.classes]
    by_name = {one.name: one for _, one in classes}
    with_choose = []
    with_move = []
    for place, one in classes:
        family = list(_with_ancestors(one, by_name))
        is_a_bot = any("Bot" in base for member in family for base in member.bases)
        if is_a_bot and any(member.has_choose for member in family):
            with_choose.append((place, one))
        elif any(member.has_move for member in family):
            with_move.append((place, one))
    players = with_choose or with_move
    bases = {base for _, one in players for base in one.bases if base != one.name}
    return [(place, one.name) for place, one in players if one.name not in bases]


def _with_ancestors(first: PythonClass, by_name: Mapping[str, PythonClass]) -> Iterator[PythonClass]:
    waiting = [first]
    seen = {first.name}
    while waiting:
        one = waiting.pop()
        yield one
        waiting += [by_name[base] for base in one.bases if base in by_name and base not in seen]
        seen.update(one.bases)


def _class(node: ast.ClassDef) -> PythonClass:
    parameters = {item.name: len(item.args.args) for item in node.body if isinstance(item, ast.FunctionDef)}
    bases = [_name(base) for base in node.bases]
    return PythonClass(node.name, bases, has_choose="choose" in parameters, has_move=parameters.get("move", 0) > 1)


def _reads_input(node: ast.AST) -> bool:
    """Whether this is `sys.stdin`, a call of `input`, or a call that opens or reads the file number 0."""
    match node:
        case ast.Attribute(value=ast.Name(id="sys"), attr="stdin") | ast.Call(func=ast.Name(id="input")):
            return True
        case ast.ImportFrom(module="sys", names=names):
            return any(alias.name in ("stdin", "*") for alias in names)
        case ast.Call(func=function, args=[ast.Constant(value=0), *_]):
            return _name(function) in ("open", "fdopen", "read")
    return False


def _name(node: ast.expr) -> str:
    """Return the last name in an expression such as `os.read` or `Generic[T]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=inner):
            return _name(inner)
    return ""
