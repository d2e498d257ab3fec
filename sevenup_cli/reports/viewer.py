"""Chooses the games that a page shows, and packs them as ready-drawn frames for its viewer, which knows no rules.

The tallies say where to look, so only a few batches are read.
"""

import base64
import hashlib
import json
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain
from typing import Any, NamedTuple

from sevenup_cli.analysis.standings import Standings
from sevenup_cli.drawing.looks import frames
from sevenup_cli.drawing.pictures import Picture, Span, text_of, width_of
from sevenup_cli.games.game import winner
from sevenup_cli.plan.keys import BotVersion, TableKey
from sevenup_cli.referee.records import Record
from sevenup_cli.reports import wording
from sevenup_cli.reports.earlier_games import EarlierGame
from sevenup_cli.storage.schema import Damage
from sevenup_cli.storage.store import Store, Stored
from sevenup_cli.util.text import plain

SPREAD = 8
"""A small field also gets this many games, at even steps through the run."""
MOST_OWN_GAMES = 200
"""In a larger field, bots that sat together share a game."""
_MOST_MOVES_READ = 5_000_000
"""Once this many have been read, no batch is opened just for the spread."""


@dataclass
class Sample:
    """A game for the viewer. It is the own game of the bots in `owners`, and may also stand for a bot's fault."""

    record: Record
    owners: list[str] = field(default_factory=list)
    shows_fault: bool = False


_Place = tuple[TableKey, int]
"""Where a batch is stored: its table and its block."""


class _Wish(NamedTuple):
    """A game to be found in a batch. `merit` scores the batch's games, and the first with the best score is taken."""

    place: _Place
    merit: Callable[[Record], int]
    owners: Sequence[str] = ()
    shows_fault: bool = False


class _Survey:
    """Notes, from the tallies alone, which batches hold the games that are wanted."""

    def __init__(self, standings: Standings) -> None:
        self._rows = standings.rows
        self._must_share = len(standings.rows) > MOST_OWN_GAMES
        self._stage_number = {stage.stage.key: number for number, stage in enumerate(standings.stages)}
        self._fault_games = {example.game for row in standings.rows for example in row.examples.values()}
        self._best_batch: dict[BotVersion, tuple[tuple[bool, int], _Place]] = {}
        self._faults: dict[str, _Place] = {}
        self._unwon: dict[str, _Place] = {}
        self.sizes: dict[_Place, int] = {}

    def add(self, stored: Stored) -> None:
        table, block, tally = stored
        place = (table, block)
        self.sizes[place] = tally.games
        for entry, wins in zip(table.bot_versions, tally.seat_wins, strict=True):
            # A bot would most like to see a win, and one from the last stage that it reached.
            appeal = (any(wins) and not self._must_share, self._stage_number[table.stage_key])
            if entry not in self._best_batch or appeal > self._best_batch[entry][0]:
                self._best_batch[entry] = (appeal, place)
        for examples in tally.examples:
            for example in examples.values():
                if example.game in self._fault_games:
                    self._faults[example.game] = place
        for ending in tally.endings.keys() - {"win"}:
            self._unwon.setdefault(ending, place)

    def wishes(self) -> Iterator[_Wish]:
        """Yield each bot's own game, each way of ending without a win, and each bot's every kind of fault."""
        yield from self._own_games()
        for ending, place in sorted(self._unwon.items()):
            yield _Wish(place, partial(_has, "ending", ending))
        for game_id, place in self._faults.items():
            yield _Wish(place, partial(_has, "id", game_id), shows_fault=True)

    def _own_games(self) -> Iterator[_Wish]:
        waiting = {row.bot_version for row in self._rows} & self._best_batch.keys()
        for row in self._rows:
            if row.bot_version not in waiting:
                continue
            _, place = self._best_batch[row.bot_version]
            owners = waiting.intersection(place[0].bot_versions) if self._must_share else {row.bot_version}
            waiting -= owners
            yield _Wish(place, partial(_worth_to, row.name), sorted(entry.name for entry in owners))


def sample_games(store: Store, standings: Standings) -> list[Sample]:
    """Return the games of the viewer, in the order of its list. A batch whose games are damaged is passed over."""
    damage_known = len(store.damaged)
    samples = _chosen_games(store, standings)
    if len(store.damaged) > damage_known:
        # The store no longer lists the batches that it could not read, so others can now take their place.
        samples = _chosen_games(store, standings)
    for sample in samples:
        sample.record = wording.with_public_causes(sample.record, standings.plan)
    return samples


def _chosen_games(store: Store, standings: Standings) -> list[Sample]:
    survey = _Survey(standings)
    for stored in store.counted():
        if set(standings.without).isdisjoint(stored.table.names):
            survey.add(stored)
    wishes = list(survey.wishes())
    wishes_at = defaultdict(list)
    for number, wish in enumerate(wishes):
        wishes_at[wish.place].append(number)
    spread = _spread(survey.sizes) if len(standings.rows) < 2 * SPREAD else {}

    found: dict[int, Record] = {}
    others: list[Record] = []
    moves_read = 0
    for place in dict.fromkeys([*wishes_at, *spread]):
        if place not in wishes_at and moves_read > _MOST_MOVES_READ:
            continue
        with suppress(Damage):
            records = store.records_of(*place)
            moves_read += sum(len(record.moves) for record in records)
            found |= {number: max(records, key=wishes[number].merit) for number in wishes_at.get(place, ())}
            others += [records[index] for index in spread.get(place, ())]

    samples: dict[str, Sample] = {}
    for number, record in sorted(found.items()):
        sample = samples.setdefault(record.id, Sample(record))
        sample.owners += wishes[number].owners
        sample.shows_fault |= wishes[number].shows_fault
    for record in others:
        samples.setdefault(record.id, Sample(record))
    return list(samples.values())


def _worth_to(name: str, record: Record) -> int:
    """Rate how well a game shows a bot.

    Best is a win that nobody forfeited, then any win, and then a game that the bot at least played through.
    """
    seat = record.seats.index(name)
    if winner(record.ending, record.places) == seat:
        return 2 if record.faults else 3
    return int(all(fault.seat != seat for fault in record.faults))


def _has(name: str, value: str, record: Record) -> bool:
    return bool(getattr(record, name) == value)


def _spread(sizes: dict[_Place, int]) -> dict[_Place, list[int]]:
    """Return positions within batches, at even steps from the first game of the first table to the last game of the
    last.
    """
    if not sizes:
        return {}
    places = sorted(sizes)
    starts = [0, *accumulate(sizes[place] for place in places)]
    last_game = starts[-1] - 1
    chosen = defaultdict(list)
    for step in range(SPREAD):
        game = step * last_game // (SPREAD - 1)
        index = bisect_right(starts, game) - 1
        chosen[places[index]].append(game - starts[index])
    return chosen


LONG_GAME = 300
"""Of a game with more moves than this, only the start, the end and the forfeits are shown."""
COLUMNS = 42
"""The width of a drawing. Cards can still be read when this many columns fill a phone."""
_AROUND_A_FORFEIT = 5
_MOST_WHOLE_FAULT_GAMES = 60
"""If there are more, each is shown only around its forfeits."""
_BYTES_TO_LIST_A_GAME = 150


class ListedGame(NamedTuple):
    """A game in the viewer's list. It is the own game of the bots in `owners`.

    A link names it by its `id`. If a game was played again and went another way, its id ends in a dot and its `digest`.
    A game from an `earlier` page is opened only by a link.
    """

    id: str
    title: str
    owners: list[str]
    digest: str
    earlier: bool = False


class PackedGames(NamedTuple):
    """The viewer's games. `frames` has a line of JSON for each, compressed with zlib and then encoded as Base64."""

    listed: list[ListedGame]
    frames: str

    @property
    def link_ids(self) -> dict[str, str]:
        """The id by which a link names each game of the present list, by the id of its record."""
        return {game.id.partition(".")[0]: game.id for game in self.listed if not game.earlier}


def room_for_games(bots: int) -> int:
    """Return how many bytes the compressed frames may take, for the page to stay under 5 MB.

    Base64 adds a third to them.
    """
    return 2_200_000 - 1000 * min(bots, 1000)


def packed_games(
    samples: Sequence[Sample], short: Mapping[str, str], earlier: Mapping[str, EarlierGame]
) -> PackedGames:
    """Pack as many games as there is room for: first the samples, and then those of `earlier` pages.

    `short` maps each bot's name to the label of its seat.
    """
    compressor = zlib.compressobj(zlib.Z_BEST_COMPRESSION)
    packed = bytearray()
    listed: dict[str, ListedGame] = {}
    room = room_for_games(len(short))
    kept = ((ListedGame(name, game.title, [], game.digest, earlier=True), game.drawn) for name, game in earlier.items())
    for game, drawn in chain(_drawn_samples(samples, short, earlier), kept):
        if len(packed) > room:
            break
        if game.id in listed:
            continue
        line = json.dumps(drawn, separators=(",", ":"), ensure_ascii=False) + "\n"
        packed += compressor.compress(line.encode())
        listed[game.id] = game
        if game.earlier:
            room -= _BYTES_TO_LIST_A_GAME
    packed += compressor.flush()
    return PackedGames(list(listed.values()), base64.b64encode(packed).decode())


def _drawn_samples(
    samples: Sequence[Sample], short: Mapping[str, str], earlier: Mapping[str, EarlierGame]
) -> Iterator[tuple[ListedGame, dict[str, Any]]]:
    """Yield each sample with its frames. None takes away a position to which an earlier page could link."""
    cut_fault_games = sum(sample.shows_fault for sample in samples) > _MOST_WHOLE_FAULT_GAMES
    for sample in samples:
        record = sample.record
        digest = _digest(record)
        is_played_again = record.id in earlier and earlier[record.id].digest not in ("", digest)
        link_id = f"{record.id}.{digest}" if is_played_again else record.id
        is_excerpt = cut_fault_games and sample.shows_fault and not sample.owners
        moves = _shown_moves(record, is_excerpt)
        if link_id in earlier:
            moves.update(number for number, _, _ in earlier[link_id].drawn["frames"])
        where = f" ({plain(record.stage)}, {record.variant})" if record.stage else ""
        title = _game_title(sample, short) + where
        yield ListedGame(link_id, title, sample.owners, digest), _drawn_game(record, short, moves)


def _digest(record: Record) -> str:
    """Return a short hash of how a game went."""
    forfeits = [(fault.seat, fault.turn) for fault in record.faults]
    return hashlib.sha256(json.dumps([record.deck, record.moves, forfeits]).encode()).hexdigest()[:8]


def _drawn_game(record: Record, short: Mapping[str, str], moves: set[int]) -> dict[str, Any]:
    """Return a game's frames, as the viewer reads them.

    A move changes few lines of a drawing, so each line is stored once and the frames give its number.
    """
    lines: dict[tuple[Span, ...], int] = {}

    def numbered(picture: Picture) -> list[int]:
        return [lines.setdefault(tuple(row), len(lines)) for row in picture]

    labels = [short[name] for name in record.seats]
    # The causes are given apart from the frames.
    shown = list(frames(record, only=moves, width=COLUMNS, names=labels, causes=False))
    pictured = {tuple(row) for frame in shown for row in frame.picture}
    forfeits = []
    for fault in record.faults:
        who = plain(record.seats[fault.seat])
        cause = f": {fault.detail}" if fault.detail else ""
        forfeits.append(
            {"move": fault.turn, "text": f"{who} forfeited at move {fault.turn + 1:,} ({fault.kind}){cause}."}
        )
    return {
        "stage": record.stage,
        "seats": record.seats,
        "versions": record.versions,
        "forfeits": forfeits,
        "frames": [[frame.moves, numbered(frame.narration), numbered(frame.picture)] for frame in shown],
        "columns": max(width_of(text_of(list(row)).rstrip()) for row in pictured),
        "lines": list(lines),
    }


def _shown_moves(record: Record, is_excerpt: bool) -> set[int]:
    """Return the numbers of moves after which the position is drawn."""
    last = len(record.moves)
    at_each_end = 0 if is_excerpt else LONG_GAME // 2
    moves = {*range(at_each_end + 1), *range(last - at_each_end, last + 1)}
    for fault in record.faults:
        moves.update(range(fault.turn - _AROUND_A_FORFEIT, fault.turn + _AROUND_A_FORFEIT + 1))
    return moves


def _game_title(sample: Sample, short: Mapping[str, str]) -> str:
    """Return a few words, which fit the viewer's list on a phone."""
    record = sample.record
    seat = winner(record.ending, record.places)
    is_owners_win = seat is not None and record.seats[seat] in sample.owners
    if record.faults and not is_owners_win:
        fault = next((fault for fault in record.faults if fault.kind != "skipped"), record.faults[0])
        return f"{short[record.seats[fault.seat]]}: {fault.kind}"
    if seat is not None:
        return f"{short[record.seats[seat]]} wins"
    if record.ending == "win":
        return "Nobody wins"
    return record.ending.replace("_", " ").capitalize()
