"""Reads the `bots` list of a tournament file."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from enum import IntEnum
from pathlib import Path

from sevenup_cli.config.bot_words import Entry, bot_from_word, builtin_named, command_name, folder_name, submission
from sevenup_cli.config.manifest import MANIFEST_KEYS, bot_name, external_bot, free_options
from sevenup_cli.config.model import Bot, BrokenBot
from sevenup_cli.config.nodes import Node
from sevenup_cli.errors import InputError
from sevenup_cli.games.base import Game
from sevenup_cli.strategies import strategies_for
from sevenup_cli.text import quote
from sevenup_cli.text_files import no_such_path

MAX_BOTS = 1000
TOO_MANY_BOTS = f"there are more than {MAX_BOTS:,} bots. Split them into several tournaments."
ENTRY_KEYS = (*MANIFEST_KEYS, "builtin", "path", "cwd")


class _Claim(IntEnum):
    """Who chose a name. Where two bots want one, the lower claim keeps it."""

    ORGANISER = 0
    FOLDER = 1
    AUTHOR = 2


def read_bots(node: Node, base: Path, variant: type[Game]) -> list[Entry]:
    claims: list[tuple[_Claim, Node, Entry]] = []
    for item in node.items():
        for claim, entry in _entries(item, base, variant):
            claims.append((claim, item, entry))
            if len(claims) > MAX_BOTS:
                raise item.error(TOO_MANY_BOTS)
    entries = [entry for _, _, entry in claims]
    holders: dict[str, int] = {}
    for index in sorted(range(len(claims)), key=lambda index: claims[index][0]):
        claim, item, entry = claims[index]
        if (first := holders.setdefault(entry.name, index)) == index:
            continue
        taken = f"the name {quote(entry.name)} is already used at {claims[first][1].where}."
        if claim is _Claim.ORGANISER or entry.folder == entries[first].folder:
            raise item.error(f"{taken} Give this bot another, like {{name: other, builtin: random}} or {{name, path}}.")
        if isinstance(entry, Bot):
            fix = "Change 'name'." if claim is _Claim.AUTHOR else "Rename the folder."
            entries[index] = BrokenBot(folder_name(entry.folder), f"{entry.origin}: {taken} {fix}", entry.folder)
    return entries


def _entries(item: Node, base: Path, variant: type[Game]) -> Iterator[tuple[_Claim, Entry]]:
    if item.is_mapping:
        yield _Claim.ORGANISER, _described(item, base, variant)
        return
    word = item.text()
    pattern = os.path.expanduser(word)
    if any(char in word for char in "*?[") and not os.path.exists(base / pattern):
        matches = [base / match for match in sorted(glob.glob(pattern, root_dir=base))]
        folders = [match for match in matches if match.is_dir() and match.name != "__pycache__"]
        if not folders:
            raise item.error(f"no folder matches {quote(word)}. Paths are relative to this file.")
        for folder in folders:
            yield _Claim.FOLDER, replace(submission(folder), name=folder_name(folder))
        return
    with item.blamed():
        entry = bot_from_word(word, base, variant, item.where)
    if isinstance(entry, Bot) and not entry.owns_folder:
        yield _Claim.ORGANISER, entry
    else:
        yield _Claim.FOLDER if entry.name == folder_name(entry.folder or base) else _Claim.AUTHOR, entry


def _described(item: Node, base: Path, variant: type[Game]) -> Entry:
    fields = item.fields(ENTRY_KEYS)
    kinds = [key for key in ("builtin", "path", "command", "python") if key in fields]
    if len(kinds) != 1:
        raise item.error("give a bot exactly one of 'builtin', 'path', 'command' and 'python'.")
    if kinds[0] in ("command", "python"):
        return _in_place(item, fields, base)
    for key in fields.keys() - {"name", "options", kinds[0]}:
        raise fields[key].error(f"this does not go with '{kinds[0]}', which takes only 'name' and 'options'.")
    entry: Entry
    if "builtin" in fields:
        builtin = fields["builtin"].parse(lambda text: builtin_named(text, variant))
        entry = Bot(builtin, item.where, builtin=builtin, options=_builtin_options(fields, builtin, variant))
    else:
        entry = submission(fields["path"].parse(lambda text: existing(text, base)))
        if isinstance(entry, Bot):
            entry = replace(entry, options={**entry.options, **free_options(fields.get("options"))})
    return replace(entry, name=fields["name"].parse(bot_name)) if "name" in fields else entry


def _in_place(item: Node, fields: Mapping[str, Node], base: Path) -> Bot:
    folder = fields["cwd"].parse(lambda text: existing(text, base)) if "cwd" in fields else base
    if not folder.is_dir():
        raise fields["cwd"].error("this is a file. Name the folder that the bot runs in.")
    # A class's file is relative to the tournament's file like every path, and may also be given from `cwd`.
    file = fields["python"].text().rpartition(":")[0] if "python" in fields else ""
    from_base = "build" not in fields and os.path.isfile(base / file)
    bot = external_bot(item, fields, "bot", base if from_base else folder, confined="build" in fields)
    if bot.python and from_base:
        bot = replace(bot, folder=folder, python=(os.path.relpath(base / bot.python[0], folder), bot.python[1]))
    if "name" in fields:
        return bot
    return replace(bot, name=bot.python[1] if bot.python else command_name(bot.command, folder))


def _builtin_options(fields: Mapping[str, Node], builtin: str, variant: type[Game]) -> dict[str, object]:
    accepts = strategies_for(variant.name)[builtin].accepts
    given = fields["options"].fields(accepts, f"option of {builtin}") if "options" in fields else {}
    return {name: value.parse(accepts[name].parse) for name, value in given.items()}


def existing(text: str, base: Path) -> Path:
    path = base / os.path.expanduser(text)
    if not os.path.exists(path):
        raise InputError(no_such_path(path))
    return path.resolve()
