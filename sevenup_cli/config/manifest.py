"""Reads what describes an external bot, in a `bot.yaml` or in a tournament's own entry."""

import os
import re
import shlex
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sevenup_cli.config.model import Bot
from sevenup_cli.config.nodes import Node
from sevenup_cli.config.yaml_file import load_yaml
from sevenup_cli.errors import InputError
from sevenup_cli.games import variant_named
from sevenup_cli.text import plain, quote
from sevenup_cli.text_files import no_such_path, shown

MANIFEST_NAMES = ("bot.yaml", "bot.yml")
MANIFEST_KEYS = ("name", "command", "python", "build", "env", "options", "variants")
MAX_NAME = 100
_ORGANISERS = dict.fromkeys(
    ("builtin", "cwd", "path", "limits", "sandbox", "sandbox_paths", "pass_env", "move_time", "memory", "seed"),
    "is for the organiser to set, in the tournament's file. Remove it from this one.",
)
_SHELL_WORDS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>", "2>&1"}


def find_manifest(folder: Path) -> Path:
    try:
        names = sorted(os.listdir(folder))
    except PermissionError:
        raise InputError(f"cannot read the folder {shown(folder)}. Check its permissions.") from None
    found = [folder / name for name in names if name.lower() in MANIFEST_NAMES]
    if len(found) > 1:
        raise InputError(f"{shown(folder)} has both {found[0].name} and {found[1].name}. Keep one.")
    if not found:
        raise InputError(f"{shown(folder)} has no bot.yaml. Add one with a line such as 'command: python3 bot.py'.")
    if not os.path.isfile(found[0]) or not _is_inside(found[0], folder):
        raise InputError(f"{shown(found[0])} must be an ordinary file in its folder, not a link to elsewhere.")
    return found[0]


def read_manifest(file: Path) -> Bot:
    """A `bot.yaml` stands for its whole folder. A bot file with another name runs in place, unless it builds."""
    root = load_yaml(file)
    folder = file.parent.resolve()
    fields = root.fields(MANIFEST_KEYS, refused=_ORGANISERS)
    whole_folder = file.name.lower() in MANIFEST_NAMES
    name = Path(os.path.abspath(file)).parent.name if whole_folder else file.stem
    return external_bot(root, fields, name, folder, confined=whole_folder or "build" in fields)


def external_bot(node: Node, fields: Mapping[str, Node], name: str, folder: Path, confined: bool) -> Bot:
    """A `confined` bot is played from a copy of its folder, so its Python file must lie inside."""
    if ("command" in fields) == ("python" in fields):
        raise node.error("give either 'command' (such as 'command: node bot.js') or 'python' (such as bot.py:MyBot).")
    variants = fields["variants"].items() if "variants" in fields else []
    return Bot(
        name=fields["name"].parse(bot_name) if "name" in fields else bot_name(name[:MAX_NAME] or "bot"),
        origin=fields.get("name", node).where,
        command=_words(fields["command"]) if "command" in fields else (),
        python=fields["python"].parse(lambda text: python_class(text, folder, confined))
        if "python" in fields
        else None,
        folder=folder,
        owns_folder=confined,
        build=_words(fields["build"]) if "build" in fields else (),
        env=_environment(fields["env"]) if "env" in fields else {},
        options=free_options(fields.get("options")),
        variants=tuple(dict.fromkeys(item.parse(variant_named).name for item in variants)),
    )


def bot_name(text: str) -> str:
    """Names may be in any script. Control characters are spelt out here, once, for every later use."""
    name = unicodedata.normalize("NFC", text).strip()
    if not 1 <= len(name) <= MAX_NAME:
        raise InputError(f"a bot's name has 1 to {MAX_NAME} characters, and {quote(name, 30)} has {len(name)}.")
    return plain(name)


def split_command(text: str) -> tuple[str, ...]:
    try:
        words = shlex.split(text)
    except ValueError:
        raise InputError(f"the command {quote(text)} has an unclosed quote or ends in a backslash.") from None
    if not words or not words[0]:
        raise InputError("the command is empty. Write it like 'python3 bot.py'.")
    if shell_words := [word for word in words if word in _SHELL_WORDS]:
        raise InputError(f"no shell runs the command, so {quote(shell_words[0])} cannot work. Put it in a script.")
    return tuple(words)


def python_class(text: str, folder: Path, confined: bool) -> tuple[str, str]:
    file, _, name = (part.strip() for part in text.rpartition(":"))
    if not file or not name.isidentifier():
        raise InputError(f"{quote(text)} does not name a class. Write it like bot.py:MyBot.")
    path = folder / os.path.expanduser(file)
    if confined and not _is_inside(path, folder):
        raise InputError(f"{quote(file)} lies outside the bot's folder. Move it inside.")
    if not os.path.isfile(path):
        raise InputError(no_such_path(path))
    return os.path.relpath(path.resolve(), folder), name


def free_options(node: Node | None) -> dict[str, Any]:
    return {key.text(): value.data() for key, value in node.pairs()} if node else {}


def variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,200}", text, re.ASCII):
        raise InputError(f"{quote(text)} is not the name of an environment variable. Use letters, digits and _.")
    return text


def _words(node: Node) -> tuple[str, ...]:
    words = tuple(item.text() for item in node.items()) if node.is_list else node.parse(split_command)
    if not words or not words[0]:
        raise node.error("the command is empty. Write it like [python3, bot.py].")
    return tuple(os.path.expanduser(word) if word.startswith("~/") else word for word in words)


def _environment(node: Node) -> dict[str, str]:
    return {key.parse(variable_name): value.text() for key, value in node.pairs()}


def _is_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))
