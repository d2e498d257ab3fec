"""Plays tournaments in the test's own process, which is much quicker than the command, and reads them back."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sevenup_cli.config.tournament_file import config_from_file
from sevenup_cli.storage.keys import TableKey
from sevenup_cli.storage.store import read_store, stored_plan
from sevenup_cli.tournament.changes import Request
from sevenup_cli.tournament.runs import run_competition
from sevenup_cli.tournament.schedule import batch_keys, scheduled_games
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
        Request(offers=("--update", "--redo"), **request),
        Hooks(said.append, said.append),
    )
    return Outcome(standings, "\n".join(said), len({game.id for game in games_in(out)} - before))


def plan_of(run="run"):
    return stored_plan(Path(run))


def games_in(run="run"):
    with read_store(Path(run)) as store:
        return list(store.records())


def decks_of(games, name=None):
    return {tuple(game.deck) for game in games if name is None or name in game.seats}


def damage_batch(names, run="run"):
    """Spoil the games of the first block of these bots' first versions."""
    with closing(sqlite3.connect(Path(run, "results.db"))) as db, db:
        db.execute("UPDATE batches SET records = x'00' WHERE block = 0 AND bots = ?", [TableKey.of(names).text])


def assert_as_scheduled(run="run"):
    """The run holds just the games that follow from the public part of its plan."""
    plan = plan_of(run).for_proof()
    scheduled = [game for key in batch_keys(plan) for game in scheduled_games(plan, key)]
    expected = sorted((game.id, game.seats, game.versions, game.deal.deck) for game in scheduled)
    assert sorted((game.id, game.seats, game.versions, tuple(game.deck)) for game in games_in(run)) == expected
    assert len({game.id for game in scheduled}) == len(scheduled) == plan.games
