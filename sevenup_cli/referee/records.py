"""The game record, which is one line of JSON: writing it, reading it, and refereeing it again."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.games.cards import RANK, check_cards, parse_card
from sevenup_cli.games.game import Game, Observation, Setup
from sevenup_cli.games.variants import variant_named
from sevenup_cli.referee.players import FaultKind
from sevenup_cli.referee.referee import outcome_after_forfeits
from sevenup_cli.util import values
from sevenup_cli.util.files import NOT_UTF8, UNDECODED, open_text, shown
from sevenup_cli.util.text import count, plain, quote, shorten

FORMAT = 1


def _always_written(default: Any) -> Any:
    """A default that is written out all the same. msgspec leaves out only the defaults that it can see."""
    return msgspec.field(default_factory=lambda: type(default)(default))


class Fault(msgspec.Struct, frozen=True):
    """A forfeit. `turn` is the number of moves that were made before it."""

    seat: int
    kind: FaultKind
    turn: int = 0
    detail: str = ""


class Record(msgspec.Struct, kw_only=True, gc=False, omit_defaults=True):
    """One finished game. docs/records.md describes each field. The last four are written only if they are set."""

    format: int = _always_written(FORMAT)
    id: str
    deal: str = _always_written("")
    variant: str
    rules: dict[str, Any] = _always_written({})
    seats: list[str]
    deck: Sequence[str]
    reshuffles: list[list[str]] = _always_written([])
    moves: list[str]
    places: list[int]
    ending: str
    faults: list[Fault] = _always_written([])
    points: list[int] | None = None
    stage: str | None = None
    versions: list[int] | None = None
    seeds: list[int] | None = None

    def decisions(self) -> "Iterator[Decision]":
        """Each move that a bot chose, with what it could know. Raises `CheckFailed` if the game breaks the rules."""

        return decisions_of(self)


_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder(Record)


def to_lines(records: Iterable[Record]) -> bytes:
    """The records as JSON lines."""
    return _ENCODER.encode_lines(records)


def from_lines(lines: bytes) -> list[Record]:
    """Read what `to_lines` wrote. Files from elsewhere go through `record_files` instead."""
    return _DECODER.decode_lines(lines)


MAX_LINE = 4 * values.MEGABYTE
_MOST_SPELLINGS = 1000
"""No real game has so many different words. In a hostile one, the rest are left as they are."""
_BLANK = "\x1a\u00a0 \t\n"
"""White space, and the mark that some Windows programs put at the end of a file."""
_OTHER_FORMATS = (
    (r"\s*\[\s*(\{|$)", "this is a JSON list, not one game a line. Convert it with jq -c '.[]'."),
    (r"\s*\{\s*$", "this is indented JSON, not one game a line. Convert it with jq -c ."),
    (r"id,deal,", "this is a CSV export, which holds no moves. Export with --format jsonl."),
    (f"\x1f{UNDECODED}|PK\x03\x04", "this is a compressed file. Unpack it first."),
)
"""How the first line of another kind of file begins, and what to say about it."""
_LIKELY_CAUSES = (
    (r"^\s*(#|//|```)", "A file of games holds no comments or ``` lines. Remove this one."),
    (r",\s*[}\]]|\}\s*,\s*$", "Remove the comma after the last value."),
    (r"^\s*\{\s*['“”]", "JSON has straight double quotes."),
    (r"\}\s*\{", "Put each game on a line of its own."),
)
"""What may stand near the place where a line stops being JSON, and the advice for it."""
_NEAR = 20


@dataclass(slots=True)
class _Object:
    """A JSON object that still has its repeated keys. They are refused only in the parts that are read."""

    pairs: list[tuple[str, Any]]


class _Versioned(msgspec.Struct):
    format: int = FORMAT


class RecordLine(NamedTuple):
    """One line of a file, not yet understood, so that a damaged one need not hide the rest."""

    where: str
    text: str

    def record(self) -> Record:
        """Raises `CheckFailed` for a damaged line, and `InputError` for one from a newer version."""
        fields = _fields(_parsed(self.text), Record.__struct_fields__)
        try:
            version = msgspec.convert(fields, _Versioned, strict=False).format
            if version > FORMAT:
                newer = shorten(str(version), 20)
                raise InputError(f"{self.where}: the record has format {newer}. Upgrade sevenup to read it.")
            if version < 1:
                raise CheckFailed("this is not a game record: formats are numbered from 1.")
            record = msgspec.convert(_loosened(fields), Record, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            problem = re.sub(r"got `[\w.]*_Object`", "got `object`", str(error))
            raise CheckFailed(f"this is not a game record: {plain(shorten(problem, 120))}.") from None
        _check_versions(record)
        return _respelt(record)


def record_lines(path: Path) -> Iterator[RecordLine]:
    """The lines of a file that are not blank, one at a time. Raises `InputError` for another kind of file."""
    name, is_first = shown(path), True
    with open_text(path) as stream:
        number = 0
        while text := stream.readline(MAX_LINE + 1):
            number += 1
            line = RecordLine(f"{name}:{number}", text.lstrip("\ufeff"))  # Joined files keep their byte order marks.
            if len(text.rstrip("\n").encode(errors="replace")) > MAX_LINE:
                raise InputError(f"{line.where}: the line is over 4 MiB. Put each game on a line of its own.")
            if not line.text.strip(_BLANK):
                continue
            if is_first:
                _refuse_other_formats(line)
                is_first = False
            yield line


def _refuse_other_formats(first: RecordLine) -> None:
    for pattern, message in _OTHER_FORMATS:
        if re.match(pattern, first.text[:100]):
            raise InputError(f"{first.where}: {message}")


def _parsed(text: str) -> _Object:
    if UNDECODED in text:
        raise CheckFailed(NOT_UTF8)
    try:
        value = json.loads(text, object_pairs_hook=_Object)
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')}, column {error.pos + 1}"
        raise CheckFailed(f"this is not JSON ({problem}). {_advice_on_json(text, error.pos)}") from None
    except (RecursionError, ValueError):
        raise CheckFailed("this is nested too deeply, or holds a number too long, to be a game.") from None
    if not isinstance(value, _Object):
        raise CheckFailed("this is not a JSON object. Each game is one object on one line, with no list around.")
    return value


def _advice_on_json(text: str, position: int) -> str:
    """What to do about a line that stops being JSON at this position."""
    if text.lstrip().startswith("{") and not text.rstrip().endswith(("}", "},")):
        return "The line seems to be cut short."
    start_and_near = text[:_NEAR] + text[max(_NEAR, position - _NEAR) : position + _NEAR]
    for pattern, advice in _LIKELY_CAUSES:
        if re.search(pattern, start_and_near):
            return advice
    return "Each game is one whole object on one line."


def _fields(given: _Object, known: Iterable[str]) -> dict[str, Any]:
    """The known fields that are not null, under their proper names, however their keys were capitalised."""
    proper_names = {values.fold(name): name for name in known}
    fields = {}
    for key, value in given.pairs:
        name = proper_names.get(values.fold(key))
        if name in fields:
            raise CheckFailed(f"the field {quote(key)} is given twice. Keep one.")
        if name is not None:
            fields[name] = value
    return {name: value for name, value in fields.items() if value is not None}


def _loosened(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a record as we write them, where another program might well have written them otherwise."""
    for name in ("id", "deal", "stage"):
        if type(fields.get(name)) is int:
            fields[name] = str(fields[name])
    if isinstance(fields.get("rules"), _Object):
        fields["rules"] = _rules(fields["rules"])
    if isinstance(fields.get("faults"), list):
        fields["faults"] = [_fault(fault) if isinstance(fault, _Object) else fault for fault in fields["faults"]]
    return fields


def _rules(given: _Object) -> dict[str, Any]:
    """Every rule that is given. Whether the variant has such a rule is checked when the game is replayed."""
    rules = _fields(given, [key for key, _ in given.pairs])
    for name, value in rules.items():
        if isinstance(value, list | _Object):
            raise CheckFailed(f"the rule {quote(name)} holds a list or an object, not one value.")
    return rules


def _fault(given: _Object) -> dict[str, Any]:
    fault = _fields(given, Fault.__struct_fields__)
    if isinstance(fault.get("kind"), str):
        fault["kind"] = values.fold(fault["kind"])
    return fault


def _check_versions(record: Record) -> None:
    """Replaying a game checks its other fields, but the rules know nothing of versions."""
    if record.versions is None:
        return
    if len(record.versions) != len(record.seats) or any(version < 1 for version in record.versions):
        raise CheckFailed("'versions' must hold a number from 1 for each seat.")


def _respelt(record: Record) -> Record:
    """The record with its cards, moves and ending spelt as in the protocol."""
    words = dict.fromkeys(chain(record.deck, record.moves, *record.reshuffles))
    spelt = {word: _spelling(word) for word in islice(words, _MOST_SPELLINGS) if word not in RANK}
    record.deck = [spelt.get(word, word) for word in record.deck]
    record.moves = [spelt.get(word, word) for word in record.moves]
    record.reshuffles = [[spelt.get(word, word) for word in stock] for stock in record.reshuffles]
    record.ending = re.sub("[ -]", "_", _spelling(record.ending))
    return record


def _spelling(word: str) -> str:
    word = values.visible(word).strip()
    return parse_card(word) or word.lower()


class _NoRecordedStock(CheckFailed):
    """A game needs more reshuffles than its record lists."""


@dataclass(frozen=True)
class RecordedReshuffle:
    """Reshuffles as a record says that it happened. Raises `CheckFailed` if those are not the cards to reshuffle."""

    stocks: tuple[tuple[str, ...], ...]

    def __call__(self, cards: Sequence[str], number: int) -> Sequence[str]:
        if number >= len(self.stocks):
            raise _NoRecordedStock("the stock has run out, and the record has no new one.")
        check_cards(f"reshuffle {number + 1}", self.stocks[number], cards)
        return self.stocks[number]


def setup_of(record: Record) -> Setup:
    """What was played in a recorded game. A rule that the record lacks has its default."""
    try:
        return Setup.parse(variant_named(record.variant), len(record.seats), record.rules)
    except InputError as error:
        raise CheckFailed(str(error)) from None


def positions(record: Record, asked: int | None = None) -> Iterator[Game]:
    """Yield the game before each move, and once more at its end. It is the same object each time.

    Raises `CheckFailed` at the first thing that the rules do not allow. The seat `asked` is to see its turns as it
    saw them in play, so its own forfeit is left out of the events.
    """
    game = _dealt_game(record)
    for turn, move in enumerate(record.moves):
        if move not in game.legal:
            raise _illegal_move(game, move)
        for fault in record.faults:
            if fault.turn == turn and fault.seat != asked:
                game.announce_forfeit(fault.seat)
        yield game
        try:
            game.apply(move)
        except _NoRecordedStock:
            raise CheckFailed(f"the stock runs out after move {turn + 1}, but 'reshuffles' has no new one.") from None
    _check_result(record, game)
    yield game


def verify(record: Record) -> None:
    """Raise `CheckFailed` unless the record is a legal game with the result that it claims."""
    for _ in positions(record):
        pass


def _dealt_game(record: Record) -> Game:
    setup = setup_of(record)
    check_cards("the deck", record.deck, setup.variant.cards(setup.rules))
    _check_faults(record)
    return setup.new_game(record.deck, RecordedReshuffle(tuple(map(tuple, record.reshuffles))))


def _illegal_move(game: Game, move: str) -> CheckFailed:
    which = f"move {len(game.moves) + 1} ({quote(move)})"
    if not game.legal:
        return CheckFailed(f"{which} comes after the end of the game.")
    return CheckFailed(f"{which} is not legal: seat {game.seat} could play {', '.join(game.legal)}.")


def _check_faults(record: Record) -> None:
    seats = list(range(len(record.seats)))
    for fault in record.faults:
        if fault.seat not in seats:
            raise CheckFailed(f"a fault names seat {fault.seat}, which is not at the table or has already forfeited.")
        if not 0 <= fault.turn <= len(record.moves):
            raise CheckFailed(f"a fault names turn {fault.turn}, but the game has {count(len(record.moves), 'move')}.")
        seats.remove(fault.seat)


def _check_result(record: Record, game: Game) -> None:
    if game.legal:
        raise CheckFailed(f"the game is not over after its {count(len(record.moves), 'move')}.")
    if len(record.reshuffles) != len(game.reshuffles):
        raise CheckFailed(f"it lists {count(len(record.reshuffles), 'reshuffle')}, but had {len(game.reshuffles)}.")
    outcome = outcome_after_forfeits(game, record.faults)
    if record.ending != outcome.ending:
        raise CheckFailed(f"the ending is {quote(record.ending)}, but the moves lead to '{outcome.ending}'.")
    places = list(outcome.places)
    if record.places != places:
        raise CheckFailed(f"the places are {shorten(str(record.places), 60)}, but the moves lead to {places}.")
    points = None if outcome.points is None else list(outcome.points)
    if record.points is not None and record.points != points:
        right = "the rules count none" if points is None else f"the moves lead to {points}"
        raise CheckFailed(f"the points are {shorten(str(record.points), 60)}, but {right}.")


@dataclass(frozen=True)
class Decision:
    """One choice: what the `bot` in `seat` could know, and the `move` that it made. `number` counts moves from 1."""

    number: int
    seat: int
    bot: str
    observation: Observation
    move: str


def decisions_of(record: Record) -> Iterator[Decision]:
    """Each move that a bot chose. A forced move is no decision, and neither is one that a stand-in made.

    Raises `CheckFailed` if the record breaks the rules.
    """
    forfeited_at = {fault.seat: fault.turn for fault in record.faults}
    for turn, game in enumerate(positions(record)):
        seat = game.seat
        is_stand_in = seat in forfeited_at and turn >= forfeited_at[seat]
        if len(game.legal) > 1 and not is_stand_in:
            yield Decision(turn + 1, seat, record.seats[seat], game.observe(seat), record.moves[turn])
