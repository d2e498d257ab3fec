"""Speaks the protocol for a bot that is written as a Python class: `python class_runner.py FILE CLASS`.

It runs as a script in the bot's own process and sandbox. It loads the game model only if the bot does.
"""

import importlib.util
import json
import os
import sys
from types import ModuleType, TracebackType

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_BOT_MODULE = "sevenup_cli.referee.bot"


def load_class(file: str, name: str) -> type:
    """Import the bot's file as if it had been run from its folder. Exits with a message if it lacks the class."""
    if not file.endswith(".py"):
        sys.exit(f"{file} is not a Python file: its name must end in .py")
    sys.argv = [file]
    try:
        module = import_file(os.path.abspath(file))
    except (SystemExit, EOFError) as error:
        sys.exit(
            f"{file} ended with {error!r} while it was being loaded. Put what it does as a program under "
            "\"if __name__ == '__main__':\"."
        )
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if not classes:
        sys.exit(f"{file} has no class {name}. If it is a program, write 'command: python3 {file}' in bot.yaml.")
    if name not in classes:
        sys.exit(f"{file} has no class {name}. Its classes are: {', '.join(classes)}")
    return classes[name]


def import_file(path: str) -> ModuleType:
    """Import a file. One that imports through its package is loaded as part of that package.

    Either way it sees the top folder and src/.
    """
    top = os.getcwd()
    folder = os.path.dirname(path)
    home = os.path.dirname(folder)
    while home.startswith(top + os.sep) and os.path.exists(f"{home}/__init__.py"):
        home = os.path.dirname(home)
    parts = os.path.relpath(path, home).removesuffix(".py").split(os.sep)
    is_in_package = folder != top and imports_through(path, package=parts[0])
    sys.path[:1] = [home, folder] if is_in_package else [folder]
    sys.path += [top, f"{top}/src"]
    name = ".".join(parts) if is_in_package else parts[-1]
    if name in sys.modules:
        name = "submission"
    # What `python bot.py` has pickled names its classes as those of `__main__`.
    vars(sys.modules["__main__"])["__getattr__"] = lambda key: getattr(sys.modules.get(name), key)
    if is_in_package:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def imports_through(path: str, package: str) -> bool:
    """Whether a file imports its neighbours by way of their package, as in `from . import cards`."""
    import ast

    with open(path, "rb") as source:
        tree = ast.parse(source.read(), path)
    modules = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            modules.append("." * node.level + (node.module or ""))
    return any(module.startswith((".", f"{package}.")) for module in modules)


def make_bot(bot_class: type, hello: dict[str, object]) -> object:
    """Return an object that takes the protocol's messages as dicts. A subclass of `Bot` is wrapped to do so."""
    library = sys.modules.get(_BOT_MODULE)
    if library and issubclass(bot_class, library.Bot):
        if "choose" in getattr(bot_class, "__abstractmethods__", ()):
            sys.exit(f"{bot_class.__name__} has no method 'choose'. Write 'def choose(self, observation)' in it.")
        return library.DictAdapter(bot_class, hello)
    if not hasattr(bot_class, "move") and hasattr(bot_class, "choose"):
        name = bot_class.__name__
        sys.exit(f"{name} has 'choose' but is not a Bot. Write 'from sevenup_cli import Bot' and 'class {name}(Bot)'.")
    return bot_class(hello)


def show_exception(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
    """Print a traceback that begins in the bot's own code."""
    while frames and frames.tb_frame.f_code.co_filename.startswith((_PACKAGE + os.sep, "<frozen ", importlib.__file__)):
        frames = frames.tb_next
    sys.__excepthook__(kind, error.with_traceback(frames), frames)


def take_over_pipes() -> tuple[int, int]:
    """Move the protocol to private descriptors, out of reach of the class's `print` and `input`.

    Returns the ones for messages and for answers. Under `replay --bot`, stdin becomes the user's keyboard.
    """
    messages = os.dup(_STDIN)
    answers = os.dup(_STDOUT)
    keyboard = os.environ.get("SEVENUP_KEYBOARD", os.devnull)
    os.dup2(int(keyboard) if keyboard.isdigit() else os.open(keyboard, os.O_RDWR), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    sys.stdout = sys.stderr
    return messages, answers


def main() -> None:
    # The pipes stay open to the last, so that a traceback is written before the referee sees them close.
    messages, answers = take_over_pipes()
    encode = json.JSONEncoder(default=repr).encode

    def answer(reply: dict[str, object]) -> None:
        os.write(answers, encode(reply).encode() + b"\n")

    # The link to a checkout that was installed for editing may lead nowhere in the sandbox.
    sys.path.append(os.path.dirname(_PACKAGE))
    sys.excepthook = show_exception
    bot_class = load_class(sys.argv[1], sys.argv[2])
    for line in os.fdopen(messages, "rb", closefd=False):
        message = json.loads(line)
        kind = message["type"]
        if kind == "hello":
            bot = make_bot(bot_class, message)
            answer({"type": "ready"})
        elif kind == "turn":
            answer({"id": message["id"], "move": bot.move(message)})  # type: ignore[attr-defined]
        elif kind in ("start", "end") and hasattr(bot, kind):
            getattr(bot, kind)(message)
        elif kind == "bye":
            return


if __name__ == "__main__":
    main()
