"""Reads what describes an external bot, in a `bot.yaml` or in a tournament's own entry."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sevenup_cli.bots.languages import MANIFEST_NAMES, Recipe, files_in, is_code, recipe_for, without_wrapping
from sevenup_cli.bots.spec import BrokenBot, ClassBot, ExternalBot, ListedBot, ProgramBot
from sevenup_cli.errors import InputError, about
from sevenup_cli.games.game import RuleValue
from sevenup_cli.games.variants import VARIANTS, variant_named
from sevenup_cli.util import values
from sevenup_cli.util.files import (
    is_archive,
    is_ignored_file,
    is_inside,
    located,
    no_such_path,
    read_prefix,
    record_file,
    relative_name,
    shown,
    system_bytes,
    walk,
)
from sevenup_cli.util.text import plain, quote, some_of
from sevenup_cli.util.yaml_files import Node, load_key, load_yaml

WRITTEN_BY_IMPORT = "# Written by 'sevenup import'. Later imports keep your changes."
_NO_MANIFEST = ", which has no bot.yaml"
IMPORT_PROBLEM_FILE = "import-problem.txt"
"""Says why `sevenup import` could not make a bot of an entry."""
MANIFEST_KEYS = ("name", "command", "python", "build", "env", "options", "variants", "plays", "entrant")
LABEL_KEYS = ("entrant", "name")
"""The keys that say whose a bot is, rather than how it plays."""
MAX_NAME = 100
MAX_ENTRANT = 500
ORGANISERS_KEYS = (
    "builtin",
    "cwd",
    "path",
    "bots",
    "players",
    "rules",
    "deals",
    "batch_deals",
    "seed",
    "schedule",
    "max_tables",
    "workers",
    "sandbox",
    "sandbox_paths",
    "pass_env",
    "anchor",
    "ranked",
    "fetch",
    "stages",
    "limits",
    "move_time",
    "startup_time",
    "build_time",
    "memory",
    "processes",
    "time_bank",
)
_REFUSED = dict.fromkeys(
    ORGANISERS_KEYS, "is for the organiser to set, in the tournament's file. Remove it from this one."
)


def find_manifest(folder: Path) -> Path:
    """Return the `bot.yaml` of a folder. Raises `InputError` unless there is exactly one."""
    try:
        names = sorted(os.listdir(folder))
    except PermissionError:
        raise InputError(f"cannot read the folder {shown(folder)}. Check its permissions.") from None
    found = [folder / name for name in names if name.lower() in MANIFEST_NAMES]
    if len(found) > 1:
        raise InputError(f"{shown(folder)} has both {found[0].name} and {found[1].name}. Keep one.")
    if not found:
        raise InputError(f"{shown(folder)} has no bot.yaml.")
    return found[0]


def has_manifest(folder: Path) -> bool:
    return os.access(folder, os.R_OK) and any(name.lower() in MANIFEST_NAMES for name in os.listdir(folder))


def is_written_by_import(folder: Path) -> bool:
    """Whether the folder's bot.yaml began as a guess."""
    return read_prefix(folder / "bot.yaml", folder, len(WRITTEN_BY_IMPORT)) == WRITTEN_BY_IMPORT


def is_guessed(bot: ExternalBot) -> bool:
    """Whether it is sevenup that worked out how to build and run the bot's folder."""
    return bot.owns_folder and (bot.origin.endswith(_NO_MANIFEST) or is_written_by_import(bot.folder))


def holds_only_ignored_files(folder: Path) -> bool:
    """Whether a folder holds nothing but ignored files.

    Such a folder is no entry. Git leaves one behind if a deleted bot had a `__pycache__`.
    """
    with suppress(OSError, InputError):
        kept = walk(folder, lambda entry: not is_ignored_file(entry.name))
        return bool(os.listdir(folder)) and all(entry.is_dir(follow_symlinks=False) for entry in kept)
    return False


def submission(path: Path) -> ListedBot:
    """Return the bot in a folder or a bot file. If anything is wrong with it, it is a `BrokenBot`.

    An imported entry goes by its folder and its recorded label, whatever its bot.yaml says.
    """
    is_folder = os.path.isdir(path)
    folder = path if is_folder else path.parent
    label = _recorded_label(folder) if is_folder or path.name.lower() in MANIFEST_NAMES else ""
    file = None
    bot: ListedBot
    try:
        home = _home_of_bot(path) if is_folder else folder
        if is_folder and not has_manifest(home):
            bot = guessed_bot(
                _recipe_of_folder(home), name_from_path(path), shown(path) + _NO_MANIFEST, home.resolve(), True
            )
        else:
            file = find_manifest(home) if is_folder else path
            bot = read_manifest(file, name_from_path(path), is_imported=bool(label))
    except InputError as error:
        problem = plain(" ".join(read_prefix(folder / IMPORT_PROBLEM_FILE, folder, 1000).split())) or str(error)
        name = _still_readable(file, "name", bot_name) or name_from_path(path)
        bot = BrokenBot(name, problem, folder.resolve(), _still_readable(file, "entrant", entrant_label))
    return replace(bot, name=name_from_path(path), entrant=label) if label else bot


def guessed_bot(recipe: Recipe, name: str, origin: str, folder: Path, owns_folder: bool) -> ExternalBot:
    """Return the bot that a recipe describes."""
    settings: dict[str, Any] = {"folder": folder, "owns_folder": owns_folder, "env": recipe.env}
    if recipe.python_class:
        file, _, class_name = recipe.python_class.rpartition(":")
        return ClassBot(name, origin, file=file, class_name=class_name, **settings)
    _check_size(recipe.build)
    return ProgramBot(name, origin, command=recipe.command, build=recipe.build, **settings)


def read_manifest(file: Path, name: str = "bot", is_imported: bool = False) -> ExternalBot:
    """Return the bot that a file describes, with this `name` if it gives none.

    Raises `InputError` if anything is wrong. A `bot.yaml` stands for its whole folder. A bot file with another name
    runs in place, unless it builds.
    """
    if not _may_be_read(file):
        raise InputError(f"{shown(file)} must be an ordinary file in its folder, not a link to elsewhere.")
    root = load_yaml(file)
    fields = root.fields(MANIFEST_KEYS, refused=_REFUSED)
    if is_imported:
        fields = {key: value for key, value in fields.items() if key not in LABEL_KEYS}
    bot = external_bot(root, fields, name, file.parent.resolve(), confined=True)
    return replace(bot, owns_folder=True) if file.name.lower() in MANIFEST_NAMES else bot


def _recorded_label(folder: Path) -> str:
    """Return the label that `import` recorded for this folder, or an empty text if there is none."""
    try:
        return entrant_label(str(json.loads(record_file(folder).read_bytes()).get("label", "")))
    except OSError:
        return ""
    except (ValueError, AttributeError):
        raise InputError(f"{shown(record_file(folder))} is damaged. Delete it, and import again.") from None


def _home_of_bot(folder: Path) -> Path:
    try:
        os.listdir(folder)
        return folder if has_manifest(folder) else without_wrapping(folder)
    except PermissionError as error:
        raise InputError(f"cannot read the folder {shown(Path(error.filename))}. Check its permissions.") from None


def _may_be_read(file: Path) -> bool:
    leads_outside = file.name.lower() in MANIFEST_NAMES and not is_inside(file, file.parent)
    return os.path.isfile(file) and not leads_outside


def _still_readable(file: Path | None, key: str, parser: Callable[[str], str]) -> str:
    """Return one key of a file in which something else is wrong, or an empty string.

    A broken bot is still somebody's.
    """
    with suppress(InputError):
        if file and _may_be_read(file) and (value := load_key(file, key)) and not value.is_null:
            return value.parse_phrase(parser)
    return ""


def external_bot(
    node: Node, fields: Mapping[str, Node], name: str, folder: Path, confined: bool
) -> ProgramBot | ClassBot:
    """Return the bot that the keys of a `bot.yaml` describe. `name` is used if they give none.

    The Python file of a `confined` bot must lie inside its folder.
    """
    if ("command" in fields) == ("python" in fields):
        raise node.error("give either 'command' (such as 'command: node bot.js') or 'python' (such as bot.py:MyBot).")
    readers: dict[str, Callable[[Node], Any]] = {
        "name": lambda value: value.parse_phrase(bot_name),
        "build": read_command,
        "env": read_environment,
        "options": free_options,
        "variants": _read_variants,
        "plays": _read_plays,
        "entrant": lambda value: value.parse_phrase(entrant_label),
    }
    settings: dict[str, Any] = {
        "name": name,
        "origin": fields.get("name", node).where,
        "folder": folder,
        "owns_folder": "build" in fields,
    }
    for key, read in readers.items():
        if key in fields:
            settings[key] = read(fields[key])
    if "command" in fields:
        return ProgramBot(command=read_command(fields["command"]), **settings)
    file, class_name = fields["python"].parse(lambda text: python_class(text, folder, confined))
    return ClassBot(file=file, class_name=class_name, **settings)


def _read_variants(node: Node) -> tuple[str, ...]:
    """Read a list of variants. One that is written without brackets, as in `holdup, lineup`, is read too."""
    names = []
    for item in node.items():
        words = item.text().lower().replace(",", " ").split()
        names += words if words and set(words) <= VARIANTS.keys() else [item.parse(variant_named).name]
    return tuple(dict.fromkeys(names))


def _read_plays(node: Node) -> dict[str, tuple[RuleValue, ...]]:
    """Read `plays`: the numbers of players, and the values of each rule, that a bot supports."""
    most_players = max(variant.max_players for variant in VARIANTS.values())
    parsers = {name: option.parse for variant in VARIANTS.values() for name, option in variant.options.items()}
    parsers["players"] = lambda text: values.whole(text, 2, most_players)
    misplaced = dict.fromkeys(
        ("variant", "variants"), "goes beside 'plays', not under it. Write it like variants: [holdup]."
    )
    plays = {}
    for name, value in node.fields(parsers, refused=misplaced).items():
        plays[name] = tuple(dict.fromkeys(item.parse(parsers[name]) for item in value.items()))
        if not plays[name]:
            raise value.error("the list is empty. Give the values that the bot supports, or leave this key out.")
    return plays


def entrant_label(text: str) -> str:
    """Read an `entrant` label."""
    if len(text) > MAX_ENTRANT:
        raise InputError(f"this is over {MAX_ENTRANT} characters. Give a short label, such as a student number.")
    return values.label(text)


def bot_name(text: str, whose: str = "bot") -> str:
    """Read a name, which may be in any script. Control characters are spelt out here, for every later use."""
    name = values.composed(text.strip())
    if len(name) > MAX_NAME or not values.visible(name).strip():
        raise InputError(f"{quote(name, 30)} is not a {whose}'s name. Give one of 1 to {MAX_NAME} characters.")
    return values.label(name)


def name_from(text: str) -> str:
    """Return a name for a bot that was given none."""
    name = values.composed(text.strip())[:MAX_NAME]
    return values.label(name) if values.visible(name).strip() else "bot"


def name_from_path(path: Path) -> str:
    """Return the name of a bot that is called after its folder or its file."""
    return name_from(own_name(path))


def own_name(path: Path) -> str:
    """Say what a submission is called on the disk: its folder's name, or its file's unless that is `bot.yaml`."""
    path = Path(os.path.abspath(path))
    if os.path.isdir(path):
        return path.name
    if path.name.lower() in MANIFEST_NAMES:
        return path.parent.name
    return path.stem


def python_class(text: str, folder: Path, confined: bool) -> tuple[str, str]:
    """Read `bot.py:MyBot`. Returns the file, relative to `folder`, and the name of the class."""
    file, _, name = (part.strip() for part in text.rpartition(":"))
    if not file or not name.isidentifier() or len(name) > MAX_NAME:
        raise InputError(f"{quote(text)} does not name a class. Write it like bot.py:MyBot.")
    system_bytes(name)
    path = located(file, folder)
    if confined and not is_inside(path, folder):
        raise InputError(f"{quote(file)} lies outside the bot's folder. Move it inside.")
    if not os.path.exists(path):
        if confined and (deeper := [one for one in files_in(folder) if one.name.lower() == path.name.lower()]):
            inner = plain(str(deeper[0].relative_to(folder)))
            raise InputError(f"{shown(path)} does not exist, but {inner} does. Write 'python: {inner}:{name}'.")
        raise InputError(no_such_path(path))
    if not os.path.isfile(path):
        raise InputError(f"{shown(path)} is not a file.")
    return relative_name(path.resolve(), folder.resolve()), name


def free_options(node: Node | None) -> dict[str, Any]:
    """Read the `options` of an external bot, which may hold any data."""
    return {key.text(): value.data() for key, value in node.pairs()} if node else {}


# Well inside what the system and the sandbox take, so that no submission can make a launch fail.
MAX_BYTES = 32 << 10
MAX_WORDS = 1000
_TOO_LONG = f"this is over {MAX_BYTES >> 10} KiB or {MAX_WORDS:,} entries. Put the rest in a script or a file."
_QUOTED = re.compile(r"""\\\W|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_QUOTED_OR_IN_PATH = re.compile(rf"(?P<in_path>\\(?=\w|\.\.\\))|{_QUOTED.pattern}", re.DOTALL)
# Patterns outside quotes that would not do what their writer meant, each with its message.
_NOT_AS_MEANT = (
    (r"(?<!\S)(\d?[<>]|[|&;])\S*|&&|;(?!\S)", "no shell runs the command, so {} cannot work. Put it in a script."),
    (r"\$[{(]?[A-Za-z_]\w*\}?", "no shell runs the command, so {} is not filled in. Put it in a script."),
    (r"\*\.\w+", "no shell runs the command, so {} is not expanded. List the files, or put it in quotes."),
    (r"^[A-Za-z_]\w*=\S*", "no shell runs the command, so {} sets nothing. Put it under 'env'."),
    (r"\n.*", "the command has a second line, {}. Join the lines, or put several commands in a script."),
    (r"(?<!\w)[“”‘’„]\S*", "{} has curly quotes. Use straight ones."),
    (r"[^\S \t]", "the command has a non-breaking or wide space. Use an ordinary one."),
)


def split_command(text: str) -> tuple[str, ...]:
    """Return the words of a command, split as a POSIX shell would split them."""
    _check_size([text])
    text = text.replace("\\\n", "").strip()
    text = _QUOTED_OR_IN_PATH.sub(_slash_in_path, text)
    try:
        words = shlex.split(text)
    except ValueError:
        raise InputError(f"the command {quote(text)} has an unclosed quote or ends in a backslash.") from None
    if not words or not words[0]:
        raise InputError("the command is empty. Write it like 'python3 bot.py'.")
    unquoted = _QUOTED.sub("''", text)
    for pattern, message in _NOT_AS_MEANT:
        if found := re.search(pattern, unquoted):
            raise InputError(message.format(quote(found[0].strip())))
    return _with_home_expanded(words)


def _slash_in_path(found: re.Match[str]) -> str:
    """Turn a backslash in a Windows path into a slash, where a shell would drop it. Quoted text stays as it is."""
    return "/" if found["in_path"] else found[0]


def read_command(node: Node) -> tuple[str, ...]:
    """Read a command: a string, which is split, or a list of words, which are taken as they are."""
    if not node.is_list:
        return node.parse_phrase(split_command)
    words = [item.phrase() for item in node.items()]
    if not words or not words[0]:
        raise node.error("the command is empty. Write it like [python3, bot.py].")
    with node.blamed():
        return _with_home_expanded(words)


def read_environment(node: Node) -> dict[str, str]:
    """Read `env`: a bot's own environment variables."""
    env = {key.parse(variable_name): value.phrase() for key, value in node.pairs()}
    with node.blamed():
        _check_size([f"{name}={value}" for name, value in env.items()])
    return env


def variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w{0,200}", text, re.ASCII):
        raise InputError(f"{quote(text)} is not the name of an environment variable. Use letters, digits and _.")
    return text


def _with_home_expanded(words: Sequence[str]) -> tuple[str, ...]:
    _check_size(words)
    return tuple(os.path.expanduser(word) if word.startswith("~/") else word for word in words)


def _check_size(words: Sequence[str]) -> None:
    if len(words) > MAX_WORDS or sum(len(system_bytes(word)) for word in words) > MAX_BYTES:
        raise InputError(_TOO_LONG)


_LOOKS_LIKE_A_MANIFEST = re.compile(r"""(^|[{,])\s*["']?(command|python)["']?\s*:""", re.MULTILINE | re.IGNORECASE)


def _recipe_of_folder(folder: Path) -> Recipe:
    """Return how to run a folder that has no `bot.yaml`.

    Otherwise the error says what it holds instead, and the fix.
    """
    files = files_in(folder)

    def listed(paths: Iterable[Path]) -> str:
        return some_of(path.relative_to(folder) for path in paths)

    if inner_bots := [file.parent for file in files if file.name.lower() in MANIFEST_NAMES]:
        advice = f"It holds several bots: {listed(inner_bots)}. Name one of them, or all as {shown(folder)}/*."
    elif misnamed := [file for file in files if file.parent == folder and _is_misnamed_manifest(file)]:
        advice = f"It has {listed(misnamed)}. Rename {'it' if len(misnamed) == 1 else 'one'} to bot.yaml."
    elif not files:
        advice = "It is empty. Put the bot's files in it; 'sevenup new-bot' makes a starter."
    elif (archives := [file for file in files if is_archive(file.name)]) and not any(is_code(f.name) for f in files):
        advice = f"It has {listed(archives)}, still packed. 'sevenup import' unpacks it."
    else:
        with about(shown(folder)):
            return recipe_for(folder, files)
    raise InputError(f"{shown(folder)} has no bot.yaml. {advice}")


def _is_misnamed_manifest(file: Path) -> bool:
    """Whether this is a bot.yaml by another name: `bot.yaml.txt`, as Notepad saves it, or a `config.yaml` with a
    `command`.
    """
    name = file.name.strip().lower()
    if name.startswith(("bot.yaml", "bot.yml")):
        return True
    could_be_one = name.endswith((".yaml", ".yml")) or (name.partition(".")[0] == "bot" and not is_code(name))
    return could_be_one and _LOOKS_LIKE_A_MANIFEST.search(read_prefix(file, file.parent, 1 << 16)) is not None
