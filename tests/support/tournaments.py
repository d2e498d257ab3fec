"""Plays tournaments in the test's own process, which is much quicker than the command, and reads them back."""

import hashlib
import json
import sqlite3
import struct
from collections import defaultdict
from contextlib import closing, contextmanager
from itertools import combinations
from math import comb
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.plan.keys import TableKey
from sevenup_cli.plan.request import Request
from sevenup_cli.storage.store import checked_store, read_store, write_store
from sevenup_cli.tournament.runs import run_competition
from sevenup_cli.util.hooks import Hooks
from support.command import FIRST_LEGAL, write_config

LAST_LEGAL = FIRST_LEGAL.replace('["legal"][0]', '["legal"][-1]')
CRASHES = "raise SystemExit(1)"


class Outcome(NamedTuple):
    standings: object
    said: str
    """The warnings and notes."""
    games: int
    """How many games the run holds that it did not hold before."""


def field(**strategies):
    """Entries for `bots`. Giving a name another built-in strategy stands for a resubmission."""
    return [{"name": name, "builtin": strategy} for name, strategy in strategies.items()]


def league_file(**settings):
    """A small tournament file. A setting of `None` is left out."""
    usual = {"players": 2, "deals": 5, "batch_deals": 3, "sandbox": "off", "workers": 1, "limits": {"move_time": 30}}
    return write_config(**{key: value for key, value in (usual | settings).items() if value is not None})


def play(file, out="run", **request):
    """Do what `sevenup tournament FILE --out OUT` does. The keywords are fields of `Request`."""
    said, before, stored = [], set(), plan_of(out)
    if stored and stored.has_begun:
        before = {game.id for game in games_in(out)}
    standings = run_competition(
        config_from_file(file),
        Path(out),
        Request(offers=("--update", "--redo", "--amend"), **request),
        Hooks(said.append, said.append),
    )
    return Outcome(standings, "\n".join(said), len({game.id for game in games_in(out)} - before))


def plan_of(run="run"):
    with checked_store(Path(run)) as store:
        return store and store.plan()


@contextmanager
def changing(run="run", warn=print):
    """The run, opened to be changed behind the commands' backs."""
    with checked_store(Path(run)) as checked:
        pass
    with write_store(Path(run), checked, warn) as store:
        yield store


def games_in(run="run"):
    with read_store(Path(run)) as store:
        return list(store.records())


def decks_of(games, name=None):
    return {tuple(game.deck) for game in games if name is None or name in game.seats}


def damage_batch(names, run="run"):
    """Spoil the games of the first block of these bots' first versions."""
    with closing(sqlite3.connect(Path(run, "results.db"))) as db, db:
        db.execute("UPDATE batches SET records = x'00' WHERE block = 0 AND bots = ?", [TableKey.of(names).text])


def deck_of(seed, stage, entries, deal, decks):
    """The deck of a deal, worked out as every release must, with none of the package's code."""
    names, versions = map(list, zip(*entries, strict=True))
    table = {"stage": stage, "bots": names, "versions": versions} if stage or max(versions) > 1 else names
    key = hashlib.blake2b(seed.encode(), digest_size=32).digest()
    for purpose in (json.dumps(table, separators=(",", ":")), f"deal {deal}", "deck"):
        key = hashlib.blake2b(purpose.encode(), key=key, digest_size=32).digest()
    cards = [rank + suit for suit in "CDHS" for rank in "A23456789TJQK"] * decks
    lots = struct.unpack(f"<{len(cards)}Q", hashlib.shake_256(key).digest(8 * len(cards)))
    return [card for _, card in sorted(zip(lots, cards, strict=True))]


def assert_as_scheduled(run="run"):
    """The run holds the games that the manual promises for its settings. The scheduler is not asked."""
    plan, games = plan_of(run), games_in(run)
    assert len({game.id for game in games}) == len(games) == plan.games
    seatings = defaultdict(list)
    for game in games:
        entries = tuple(sorted(zip(game.seats, game.versions, strict=True)))
        number = int(game.deal.rpartition("-")[2])
        assert list(game.deck) == deck_of(plan.seed, game.stage or "", entries, number, len(game.deck) // 52)
        seatings[game.stage or "", entries, number].append(game.seats)
    deals = defaultdict(set)
    for (stage, entries, number), rotations in seatings.items():
        assert all(sorted(seat) == [name for name, _ in entries] for seat in zip(*rotations, strict=True))
        deals[stage, entries].add(number)
    for stage in plan.stages:
        playing = {table for name, table in deals if name == stage.name and set(table) <= set(stage.field)}
        assert all(deals[stage.name, table] == set(range(1, stage.deals + 1)) for table in playing)
        possible = set(combinations(sorted(stage.field), stage.players))
        if str(stage.schedule) == "gauntlet":
            possible = {table for table in possible if stage.field[0] in table}
        assert playing <= possible and {entry for table in playing for entry in table} == set(stage.field)
        if comb(len(plan.bots), stage.players) <= plan.max_tables:
            assert playing == possible
