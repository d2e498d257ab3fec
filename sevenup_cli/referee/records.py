"""The game record, which is one line of JSON: writing it, reading it, and refereeing it again."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

import msgspec

from sevenup_cli.errors import CheckFailed, IllegalMove, InputError, about
from sevenup_cli.games.cards import DECK, RANK, check_cards, parse_card
from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Game, Observation, Outcome, RuleValue, Setup, places_by, rule_text
from sevenup_cli.games.variants import VARIANTS, variant_named
from sevenup_cli.referee.players import FaultKind
from sevenup_cli.util import values
from sevenup_cli.util.files import shown, text_lines
from sevenup_cli.util.text import count, plain, quote, shorten

FORMAT = 1


def _always_written(default: Any) -> Any:
    """Return a default that is written out all the same. msgspec leaves out only the defaults that it can see."""
    return msgspec.field(default_factory=lambda: type(default)(default))


class Fault(msgspec.Struct, frozen=True):
    """A forfeit. `turn` is the number of moves that were made before it."""

    seat: int
    kind: FaultKind
    turn: int = 0
    detail: str = ""


@dataclass(frozen=True)
class Decision:
    """One choice: what the `bot` in `seat` could know, and the `move` that it made. `number` counts moves from 1."""

    number: int
    seat: int
    bot: str
    observation: Observation
    move: str


class Record(msgspec.Struct, kw_only=True, gc=False, omit_defaults=True):
    """One finished game. See docs/reference/records.md for the fields. The last five are written only if set."""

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
    edition: int | None = None
    versions: list[int] | None = None
    seeds: list[int] | None = None

    def decisions(self) -> Iterator[Decision]:
        """Yield each move that a bot chose. A forced move is no decision, and neither is one that a stand-in made.

        Raises `CheckFailed` if the record breaks the rules.
        """
        forfeited_at = {fault.seat: fault.turn for fault in self.faults}
        for turn, game in enumerate(positions(self)):
            seat = game.seat
            is_stand_in = seat in forfeited_at and turn >= forfeited_at[seat]
            if len(game.legal) > 1 and not is_stand_in:
                yield Decision(turn + 1, seat, self.seats[seat], game.observe(seat), self.moves[turn])


_Word: Any = Literal[DECK + tuple(move for variant in VARIANTS.values() for move in variant.all_moves)]


class _StrictRecord(Record, kw_only=True):
    """A record with nothing to forgive: its format is known, no rule is null, and each card and move is spelt right."""

    format: Literal[1]
    rules: dict[str, RuleValue]
    deck: list[_Word]
    reshuffles: list[list[_Word]]
    moves: list[_Word]


_ENCODER = msgspec.json.Encoder()
_DECODER = msgspec.json.Decoder(Record)
UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
"""What decoding a stranger's JSON can raise."""


def to_lines(records: Iterable[Record]) -> bytes:
    """Return the records as JSON lines."""
    return _ENCODER.encode_lines(records)


def from_lines(lines: bytes) -> list[Record]:
    """Read what `to_lines` wrote. Files from elsewhere go through `record_lines` instead."""
    return _DECODER.decode_lines(lines)


MAX_LINE = 4 * values.MEGABYTE
_ONE_A_LINE = "Each game is one whole object on one line, as 'sevenup export' writes it."
_MOST_SPELLINGS = 1000
"""No real game has so many different words. In a hostile one, the rest are left as they are."""


class Versioned(msgspec.Struct):
    """The one field of a stored file that is read first, since it says how to read the others."""

    format: int = 1


class RecordLine(msgspec.Struct, frozen=True, gc=False):
    """One line of a file, not yet understood, so that a damaged one need not hide the rest."""

    where: str
    text: str

    def record(self) -> Record:
        """Read the line as a game.

        Raises `CheckFailed` for a damaged line, and `InputError` for one from a newer version.
        """
        record = self._read_strictly() or self._read_forgivingly()
        # Replaying a game checks its other fields, but the rules know nothing of formats and versions.
        if record.format < 1:
            raise CheckFailed("this is not a game record: formats are numbered from 1.")
        versions = record.versions
        if versions is not None and (len(versions) != len(record.seats) or any(version < 1 for version in versions)):
            raise CheckFailed("'versions' must hold a number from 1 for each seat.")
        record.ending = _spelling(record.ending).replace(" ", "_").replace("-", "_")
        return record

    def _read_strictly(self) -> Record | None:
        """Return the record, if the line is just as sevenup wrote it. Nearly every line is, and this is far quicker."""
        with suppress(*UNREADABLE):
            record = Record(**msgspec.structs.asdict(msgspec.json.decode(self.text, type=_StrictRecord)))
            if to_lines([record]) == self.text.encode():  # The decoder alone would overlook a field given twice.
                return record
        return None

    def _read_forgivingly(self) -> Record:
        """Return the record as another program may have written it, with its cards and moves respelt as in the
        protocol.
        """
        try:
            fields = json.loads(self.text, object_pairs_hook=without_nulls)
        except json.JSONDecodeError as error:
            problem = f"{error.msg.removesuffix(' at')}, column {error.pos + 1}"
            raise CheckFailed(f"this is not JSON ({problem}). {_ONE_A_LINE}") from None
        except (RecursionError, ValueError):
            raise CheckFailed("this is nested too deeply, or holds a number too long, to be a game.") from None
        if not isinstance(fields, dict):
            raise CheckFailed(f"this is not a JSON object. {_ONE_A_LINE}")
        fields |= {name: str(fields[name]) for name in ("id", "deal", "stage") if type(fields.get(name)) is int}
        try:
            if (version := msgspec.convert(fields, Versioned, strict=False).format) > FORMAT:
                newer = shorten(str(version), 20)
                raise InputError(f"{self.where}: the record has format {newer}. Upgrade sevenup to read it.")
            record = msgspec.convert(fields, Record, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise CheckFailed(f"this is not a game record: {plain(shorten(str(error), 120))}.") from None
        words = {*record.deck, *record.moves, *chain(*record.reshuffles)} - RANK.keys()
        spelt = {word: _spelling(word) for word in islice(words, _MOST_SPELLINGS)}
        record.deck = [spelt.get(word, word) for word in record.deck]
        record.moves = [spelt.get(word, word) for word in record.moves]
        record.reshuffles = [[spelt.get(word, word) for word in stock] for stock in record.reshuffles]
        return record


_CSV_HEADING = re.compile(r'"?\w+"?([,;\t]"?\w+"?){2,}')


def record_lines(path: Path) -> Iterator[RecordLine]:
    """Yield the lines of a file that are not blank, one at a time. Raises `InputError` if it cannot be read as text."""
    name = shown(path)
    for number, text in enumerate(text_lines(path, MAX_LINE), 1):
        if len(text.rstrip("\n").encode()) > MAX_LINE:
            raise InputError(f"{name}:{number}: the line is over 4 MiB. {_ONE_A_LINE}")
        if number == 1 and _CSV_HEADING.fullmatch(text.strip()):
            raise InputError(f"{name}:1: this is a CSV file. Name the run's folder, or use 'sevenup export RUN'.")
        if text.strip().strip("\x1a"):  # Some Windows programs end a file with this mark.
            yield RecordLine(f"{name}:{number}", text)


def without_nulls(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object, in which a null stands for a field that is left out."""
    if len(dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise CheckFailed(f"the field {quote(key)} is given twice. Keep one.")
    return {key: value for key, value in pairs if value is not None}


@lru_cache(maxsize=16)
def _spelling(word: str) -> str:
    word = values.visible(word).strip()
    return parse_card(word) or word.lower()


def recorded_stock(stocks: list[list[str]], deal: Deal | None, cards: Sequence[str], number: int) -> Sequence[str]:
    """Reshuffle as a record's `stocks` say. Raises `CheckFailed` if those are not the cards to reshuffle.

    If the `deal` is known, they must also be in the order that its seed gives.
    """
    if number >= len(stocks):
        raise CheckFailed("the stock runs out, but 'reshuffles' has no new one.")
    check_cards(f"reshuffle {number + 1}", stocks[number], cards)
    if deal and list(deal.reshuffle(cards, number)) != stocks[number]:
        raise CheckFailed("its reshuffles do not follow from the seed.")
    return tuple(stocks[number])


def outcome_after_forfeits(game: Game, faults: Sequence[Fault]) -> Outcome:
    """Return the outcome of a finished game as it counts. A seat that forfeited comes last, with all its points."""
    outcome = game.outcome
    assert outcome is not None
    if not faults:
        return outcome
    merits = [-place for place in outcome.places]
    below_everyone = -game.players - 1
    for fault in faults:
        merits[fault.seat] = below_everyone
    if outcome.points is None:
        return Outcome(outcome.ending, places_by(merits))
    points = list(outcome.points)
    for fault in faults:
        points[fault.seat] = game.points_as_dealt(fault.seat)
    return Outcome(outcome.ending, places_by(merits), tuple(points))


def setup_of(record: Record) -> Setup:
    """Return what was played in a recorded game. A rule that the record lacks has its default."""
    rules = tuple((name, rule_text(value)) for name, value in record.rules.items())
    return _setup(record.variant, len(record.seats), rules)


@lru_cache(maxsize=16)
def _setup(variant: str, players: int, rules: tuple[tuple[str, str], ...]) -> Setup:
    with about(as_kind=CheckFailed):
        return Setup.parse(variant_named(variant), players, dict(rules))


def positions(record: Record, asked: int | None = None) -> Iterator[Game]:
    """Yield the game before each move, and once more at its end. It is the same object each time.

    Raises `CheckFailed` at the first thing that the rules do not allow. The seat `asked` is to see its turns as it
    saw them in play, so its own forfeit is left out of the events.
    """
    game = _dealt_game(record, None)
    for turn, move in enumerate(record.moves):
        if move not in game.legal:
            raise _illegal_move(game, move)
        for fault in record.faults:
            if fault.turn == turn and fault.seat != asked:
                game.announce_forfeit(fault.seat)
        yield game
        game.apply(move)
    _check_result(record, game)
    yield game


def verify(record: Record, deal: Deal | None = None) -> None:
    """Raise `CheckFailed` unless the record is a legal game, of this `deal` if one is given, with its true result."""
    game = _dealt_game(record, deal)
    try:
        for move in record.moves:  # This is quicker than `positions`, which must also announce the forfeits.
            game.apply(move)
    except IllegalMove:
        raise _illegal_move(game, move) from None
    _check_result(record, game)


def _dealt_game(record: Record, deal: Deal | None) -> Game:
    setup = setup_of(record)
    if deal is None:
        check_cards("the deck", record.deck, setup.variant.cards(setup.rules))
    elif setup != deal.setup:
        raise CheckFailed(f"its rules are those of {setup}, but the plan says {deal.setup}.")
    elif tuple(record.deck) != deal.deck:
        raise CheckFailed("its deck does not follow from the seed.")
    _check_faults(record)
    return setup.new_game(record.deck, partial(recorded_stock, record.reshuffles, deal))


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
