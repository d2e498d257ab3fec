"""Reads the `bots` list of a tournament file: its entries, its patterns, and who keeps a name that several want.

An entrant must not be able to stop a tournament, or to take a rival's place, by the choice of a name.
"""

import glob
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.bots.languages import is_code
from sevenup_cli.bots.manifest import (
    MANIFEST_KEYS,
    bot_name,
    entrant_label,
    external_bot,
    free_options,
    holds_only_ignored_files,
    name_from,
    name_from_path,
    own_name,
    submission,
)
from sevenup_cli.bots.spec import BotSpec, BrokenBot, BuiltinBot, ClassBot, ExternalBot, ListedBot
from sevenup_cli.bots.words import (
    MAX_BOTS,
    TOO_MANY_BOTS,
    Unpack,
    bot_from_word,
    builtin_meant,
    builtin_options,
    command_name,
    names_a_commit,
    split_options,
)
from sevenup_cli.config.settings import parse_sandbox
from sevenup_cli.errors import InputError
from sevenup_cli.games.game import Game
from sevenup_cli.strategies.builtins import strategies_for
from sevenup_cli.util import values
from sevenup_cli.util.files import is_archive, is_ignored_file, located, no_such_path, relative_name, shown
from sevenup_cli.util.system import is_installed
from sevenup_cli.util.text import quote
from sevenup_cli.util.yaml_files import Node

ENTRY_KEYS = (*MANIFEST_KEYS, "builtin", "path", "cwd", "sandbox", "ranked")
_KINDS = ("builtin", "path", "command", "python")
_FOR_ALL_BOTS = dict.fromkeys(
    ("limits", "sandbox_paths", "pass_env", "fetch"),
    "is the same for every bot. Move it to the top level of the file.",
)


def read_bots(
    node: Node, base: Path, variant: type[Game], unpack: Unpack | None
) -> tuple[list[ListedBot], list[str], dict[str, bool], list[str]]:
    """Return the bots in order, the names of the trusted ones, any settings of `ranked`, and warnings.

    Paths start from `base`.
    """
    claims: list[Claim] = []
    warnings: list[str] = []
    for item in node.items():
        if item.is_mapping:
            claims.append(_from_keys(item, base, variant))
        else:
            word = _word_of(item, variant)
            with item.blamed():
                if is_pattern(word, base):
                    for folder in match_pattern(word, base, warnings)[: MAX_BOTS + 1]:
                        bot = replace(submission(folder), name=name_from_path(folder))  # Whatever its bot.yaml says.
                        claims.append(Claim.of_submission(bot, item, folder))
                else:
                    claims.append(_from_word(word, item, base, variant, unpack))
        if len(claims) > MAX_BOTS:
            raise item.error(TOO_MANY_BOTS)
    bots = settle_names(claims, base)
    trusted = [bot.name for bot, claim in zip(bots, claims, strict=True) if _is_trusted(claim.item)]
    ranked = {}
    for bot, claim in zip(bots, claims, strict=True):
        if claim.item.is_mapping and (setting := claim.item.fields(ENTRY_KEYS).get("ranked")):
            ranked[bot.name] = setting.parse(values.flag)
    return bots, trusted, ranked, warnings


def _is_trusted(item: Node) -> bool:
    setting = item.fields(ENTRY_KEYS).get("sandbox") if item.is_mapping else None
    if setting and setting.parse(parse_sandbox) != "off":
        raise setting.error("an entry can only say 'off'. Move this to the top level of the file.")
    return setting is not None


def existing(text: str, base: Path) -> Path:
    """Return the path that a setting names. Raises `InputError` if nothing is there."""
    if not text.strip():
        raise InputError("the path is empty. Write . for this file's folder.")
    path = located(text, base)
    if not os.path.exists(path):
        raise InputError(no_such_path(path))
    return path


def _word_of(item: Node, variant: type[Game]) -> str:
    """Return the word of an entry. What follows a built-in's name can only be a comment."""
    if item.is_null:
        return ""
    if item.bare and item.text().startswith("-"):
        raise item.error("put a space after each dash of the list, as in '- random'.")
    return item.text() if builtin_meant(item.text(), variant) else item.phrase()


class NamedBy(IntEnum):
    """Where a bot's name comes from. The first in this list has the best right to it."""

    ORGANISER = 0
    FOLDER = 1
    LOOKALIKE_FOLDER = 2
    """A folder whose name only looks like the bot's, such as ` alice` with a space."""
    AUTHOR = 3
    AUTHOR_OF_A_BROKEN_BOT = 4


class Claim(NamedTuple):
    """A bot's claim to its name. `item` listed the bot, and `source` is a submission's folder or bot file."""

    bot: ListedBot
    item: Node
    named_by: NamedBy = NamedBy.ORGANISER
    source: Path | None = None

    @classmethod
    def of_submission(cls, bot: ListedBot, item: Node, source: Path) -> "Claim":
        """Return the claim of a submission that the organiser gave no name."""
        if bot.name != name_from_path(source):
            author = NamedBy.AUTHOR_OF_A_BROKEN_BOT if isinstance(bot, BrokenBot) else NamedBy.AUTHOR
            return cls(bot, item, author, source)
        if values.composed(own_name(source)) != values.composed(values.visible(bot.name)):
            return cls(bot, item, NamedBy.LOOKALIKE_FOLDER, source)
        return cls(bot, item, NamedBy.FOLDER, source)


def _from_word(word: str, item: Node, base: Path, variant: type[Game], unpack: Unpack | None) -> Claim:
    if split_options(word, base, variant):
        raise InputError(
            "'@' gives options only on the command line. Here, write them like "
            "{builtin: expert, options: {effort: 3}} or {path: mine, options: {depth: 2}}."
        )
    if names_a_commit(word, base):
        return Claim(bot_from_word(word, base, variant, item.where, unpack), item)
    bot = bot_from_word(word, base, variant, item.where)
    has_own_file = isinstance(bot, BrokenBot) or bot.origin != item.where
    return Claim.of_submission(bot, item, located(word, base)) if has_own_file else Claim(bot, item)


def _from_keys(item: Node, base: Path, variant: type[Game]) -> Claim:
    fields = item.fields(ENTRY_KEYS, refused=_FOR_ALL_BOTS)
    kinds = [key for key in _KINDS if key in fields]
    if len(kinds) != 1:
        raise item.error("give a bot exactly one of 'builtin', 'path', 'command' and 'python'.")
    kind = kinds[0]
    if kind in ("command", "python"):
        return Claim(_bot_in_place(item, fields, base), item)
    for key, value in fields.items():
        if key not in ("name", "options", "entrant", "sandbox", "ranked", kind):
            raise value.error(
                f"this does not go with '{kind}', which takes only "
                "'name', 'options', 'entrant', 'ranked' and 'sandbox'."
            )
    if kind == "builtin":
        name = fields[kind].parse(lambda text: values.choice(text, strategies_for(variant.name), "built-in bot"))
        options = builtin_options(fields.get("options"), name, variant)
        return Claim(_labelled(BuiltinBot(name, item.where, strategy=name, options=options), fields), item)
    source = fields["path"].parse_phrase(lambda text: existing(text, base))
    bot = _labelled(submission(source), fields)
    options = free_options(fields.get("options"))
    if isinstance(bot, BotSpec):
        bot = replace(bot, options={**bot.options, **options})
    if "name" in fields:
        return Claim(bot, item)
    return Claim.of_submission(bot, item, source)


def _labelled(bot: ListedBot, fields: Mapping[str, Node]) -> ListedBot:
    """Return the bot with the `name` and the `entrant` that the organiser gave it."""
    if "name" in fields:
        bot = replace(bot, name=fields["name"].parse_phrase(bot_name))
    if "entrant" in fields:
        bot = replace(bot, entrant=fields["entrant"].parse_phrase(entrant_label))
    return bot


def _bot_in_place(item: Node, fields: Mapping[str, Node], base: Path) -> BotSpec:
    """Return a bot that the entry itself describes, with the keys of a `bot.yaml`."""
    folder = base
    if "cwd" in fields:
        folder = fields["cwd"].parse_phrase(lambda text: existing(text, base)).resolve()
        if not folder.is_dir():
            raise fields["cwd"].error("this is a file. Name the folder that the bot runs in.")
    # `python` may name its file from the tournament's folder, like every path, rather than from `cwd`.
    file = None
    if "python" in fields:
        file = fields["python"].parse(lambda text: located(text.rpartition(":")[0].strip(), base))
    if file and os.path.isfile(file) and "build" not in fields:
        bot = external_bot(item, fields, "bot", base, confined=False)
        assert isinstance(bot, ClassBot)
        bot = replace(bot, folder=folder, file=relative_name(base / bot.file, folder))
    else:
        bot = external_bot(item, fields, "bot", folder, confined="build" in fields)
    if "name" in fields:
        return bot
    if isinstance(bot, ClassBot):
        return replace(bot, name=name_from(bot.class_name))
    return replace(bot, name=command_name(bot.command, folder))


_WILDCARD = re.compile(r"[*?\[]")


def is_pattern(word: str, base: Path) -> bool:
    """Whether a word is a pattern. The name of an existing file is not, nor a command such as `node bot.js -w [1]`."""
    if not _WILDCARD.search(word):
        return False
    program, *arguments = word.split()
    if arguments and (is_installed(program) or os.path.isfile(located(program, base))):
        return False
    return not os.path.exists(located(word, base))


def match_pattern(pattern: str, base: Path, warnings: list[str]) -> list[Path]:
    """Return the folders that a pattern matches, of which there must be one. Skipped files add to `warnings`."""
    pattern = pattern.replace("\\", "/")
    paths = matching_paths(pattern.rstrip("/"), base)
    skipped = _warnings_about(pattern, [path for path in paths if not os.path.isdir(path)])
    warnings += skipped
    if folders := [path for path in paths if os.path.isdir(path) and not holds_only_ignored_files(path)]:
        return folders
    home = located(_fixed_folder(pattern), base)
    advice = "Paths are relative to this file." if os.path.exists(home) else no_such_path(home)
    raise InputError(f"no folder matches {quote(pattern)}. {' '.join(skipped) or advice}")


def matching_paths(pattern: str, base: Path) -> list[Path]:
    """List the paths that match a pattern.

    An accent matches however it is stored. An ignored file never matches a wildcard.
    """
    fixed_parts = len(Path(os.path.expanduser(_fixed_folder(pattern))).parts)
    found: dict[tuple[str, int], Path] = {}
    for spelling in dict.fromkeys((pattern, values.composed(pattern), unicodedata.normalize("NFD", pattern))):
        for match in glob.glob(os.path.expanduser(spelling), root_dir=base):
            path = base / match
            if not any(map(is_ignored_file, Path(match).parts[fixed_parts:])):
                # On macOS two spellings find the same file, which its inode number shows.
                found.setdefault((values.composed(match), path.lstat().st_ino), path)
    return [found[key] for key in sorted(found)]


def _warnings_about(pattern: str, files: list[Path]) -> list[str]:
    """Name the skipped files that may be somebody's entry. Nothing is said of others, such as a README."""
    unimported = []
    others = []
    for file in files:
        if is_archive(file.name) or is_code(file.name):
            unimported.append(shown(file))
        elif file.suffix.lower() in (".yaml", ".yml", ".jar") or not os.path.exists(file):
            others.append(shown(file))
    skips = f"{quote(pattern)} takes only folders, so it skips"
    warnings = []
    if unimported:
        warnings.append(f"{skips} {', '.join(unimported)}. 'sevenup import' makes a bot's folder of such a file.")
    if others:
        warnings.append(f"{skips} {', '.join(others)}. To enter such a file, list it by itself.")
    return warnings


def _fixed_folder(pattern: str) -> str:
    """Return the part of a pattern before the first name that has a wildcard."""
    return os.path.dirname(_WILDCARD.split(pattern)[0])


def settle_names(claims: Sequence[Claim], base: Path) -> list[ListedBot]:
    """Return the bots in order, with each submission that loses its name turned into a `BrokenBot` that says why.

    Among equal claims the first listed wins, but of two lookalike folders neither does. Raises `InputError` if the
    organiser has used a name twice.
    """
    indexes_by_name = defaultdict(list)
    for index, claim in enumerate(claims):
        indexes_by_name[values.visible(claim.bot.name).strip()].append(index)
    bots = [claim.bot for claim in claims]
    for indexes in indexes_by_name.values():
        best, *others = sorted(indexes, key=lambda index: claims[index].named_by)
        for other in others:
            bots[other] = _without_its_name(claims[other], claims[best], base)
        if others and claims[best].named_by is claims[others[0]].named_by is NamedBy.LOOKALIKE_FOLDER:
            bots[best] = _without_its_name(claims[best], claims[others[0]], base)
    return bots


def _without_its_name(claim: Claim, rival: Claim, base: Path) -> BrokenBot:
    """Turn a submission whose name is taken into a broken bot, which is named after its path."""
    bot = claim.bot
    source = claim.source
    taken = f"the name {quote(bot.name)} is already used at {rival.item.where}"
    if source is None or (rival.source and os.path.samefile(source, rival.source)):
        raise claim.item.error(taken + ". Give this bot another, like {name: other, builtin: random} or {name, path}.")
    name = values.label(f"./{relative_name(source, base)}")
    if isinstance(bot, BrokenBot):
        return replace(bot, name=name)
    assert isinstance(bot, ExternalBot)
    if rival.source:
        taken += f", by '{shown(rival.source)}'"
    if claim.named_by is NamedBy.AUTHOR:
        return BrokenBot(name, f"{bot.origin}: {taken}. Change 'name'.", bot.folder, bot.entrant)
    return BrokenBot(name, f"'{shown(source)}': {taken}. Rename it.", bot.folder, bot.entrant)
