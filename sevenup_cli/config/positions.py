"""Positions written by hand: the flags of `sevenup ask`, and the positions files that it and `review` share."""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sevenup_cli.config.settings import Config
from sevenup_cli.config.tournament_file import read_rules
from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import parse_card
from sevenup_cli.games.game import Observation
from sevenup_cli.games.histories import history_text, with_history
from sevenup_cli.games.variants import position, variant_named
from sevenup_cli.util import values
from sevenup_cli.util.text import quote
from sevenup_cli.util.yaml_files import Node, load_yaml

_KEYWORDS = ("seat", "hand", "table", "hand_sizes", "lacks", "lineups", "face_down", "discard")


class Question(NamedTuple):
    """A position, and the moves that a bot may make there. With none `expected`, any will do."""

    seen: Observation
    expected: tuple[str, ...] = ()


def position_from(texts: Mapping[str, Sequence[str]], config: Config) -> Observation:
    """Return the position at the table of `config`. Each keyword has a text for each time that its flag was given."""
    keywords = {name: _read(name, given) for name, given in texts.items() if given}
    return position(config.variant.name, config.players, config.rules, **keywords)


def _read(keyword: str, texts: Sequence[str]) -> Any:
    text = " ".join(texts)
    if keyword == "seat":
        return values.whole(text, 0)
    if keyword == "hand_sizes":
        return [values.whole(word, 0) for word in text.replace(",", " ").split()]
    if keyword in ("lineups", "face_down"):
        return texts[0].split(",") if len(texts) == 1 else [by_seat.replace(",", " ") for by_seat in texts]
    if keyword == "lacks":
        lacks: dict[int, str] = {}
        for entry in texts:
            number, colon, cards = entry.partition(":")
            if not colon:
                raise InputError(f"lacks: {quote(entry)} names no seat. Write SEAT:CARDS, as in 2:4S.")
            seat = values.whole(number, 0)
            lacks[seat] = f"{lacks.get(seat, '')} {cards}"
        return lacks
    return text


def read_questions(file: Path, config: Config) -> list[Question]:
    """Return the positions of a file. One that names no variant, seats or rules has those of `config`."""
    root = load_yaml(file)
    if not root.is_list or not root.items():
        raise root.error("expected a list of positions. Start each with '- ', as in '- hand: 7H 9C'.")
    return [_question(item, config) for item in root.items()]


def _question(item: Node, config: Config) -> Question:
    fields = item.fields(("variant", "players", "rules", *_KEYWORDS, "history", "expect"))
    variant = fields["variant"].parse(variant_named) if "variant" in fields else config.variant
    usual = config if variant is config.variant else Config()
    players = fields["players"].parse(values.whole) if "players" in fields else usual.players
    rules = read_rules(fields["rules"], variant) if "rules" in fields else usual.rules
    texts = {name: _texts(node) for name, node in fields.items()}
    with item.blamed():
        table = Config(variant=variant, players=players, rules=rules)
        seen = position_from({name: texts.get(name, ()) for name in _KEYWORDS}, table)
    if "history" in fields:
        with fields["history"].blamed():
            seen = with_history(seen, " ".join(texts["history"]))
    words = " ".join(texts.get("expect", ())).replace(",", " ").split()
    expected = tuple(parse_card(word) or word.lower() for word in words)
    for move in expected:
        if move not in seen.legal:
            raise fields["expect"].error(f"{quote(move)} is not legal here. Choose from: {', '.join(seen.legal)}.")
    return Question(seen, expected)


def _texts(node: Node) -> list[str]:
    """Return a value as it would be typed after its flag: one text for each entry of a list or a mapping."""
    if node.is_mapping:
        return [f"{key.text()}:{' '.join(_texts(value))}" for key, value in node.pairs()]
    if node.is_list:
        return [" ".join(_texts(item)) for item in node.items()]
    return [node.text()]


def questions_text(questions: Sequence[Question]) -> str:
    """Return a positions file that holds these."""
    return "".join(map(_entry_text, questions))


def _entry_text(question: Question) -> str:
    seen = question.seen
    entry = {"variant": seen.variant, "players": seen.players, "rules": vars(seen.rules).copy(), "seat": seen.seat}
    entry |= seen.to_keywords()
    entry["expect"] = list(question.expected)
    history = ""
    if seen.events:
        entry.pop("lacks", None)  # The passes in the history say the same.
        history = "  history: >-\n" + textwrap.indent(textwrap.fill(history_text(seen.events), 116), "    ") + "\n"
    return yaml.safe_dump([entry], sort_keys=False, default_flow_style=None, width=120) + history
