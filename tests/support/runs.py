"""Plans and tallies made without the command line, and simulated games for the statistics."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from sevenup_cli.bots.spec import BuiltinBot, ReadyBot, Version
from sevenup_cli.config.settings import Config
from sevenup_cli.plan.found_bots import FoundBots
from sevenup_cli.plan.keys import BotVersion
from sevenup_cli.plan.planner import Planner, blank_plan
from sevenup_cli.plan.request import Request
from sevenup_cli.plan.schedule import batch_keys
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.timing import Clock
from sevenup_cli.storage.store import Stored
from sevenup_cli.storage.tally import tally_of


def plan_for(names, **settings):
    """The plan of a new run. `settings` are fields of `Config`."""
    return _planned(blank_plan(settings.get("seed", "1")), dict.fromkeys(names, "1"), Request(), [], settings)


def updated_plan(plan, names, changed=(), played=None, disqualify=(), **settings):
    """The plan after `--update`, with these bots listed and some of them `changed`.

    `played` holds the keys of the batches that were played, which by default are all. Give the same `settings` as for
    `plan_for`.
    """
    fingerprints = {}
    for name in names:
        version = plan.bot_version(name).version if name in plan.bots else 1
        fingerprints[name] = str(version + (name in changed))
    played = batch_keys(plan) if played is None else played
    return _planned(plan, fingerprints, Request(update=True, disqualify=disqualify), list(played), settings)


def _planned(stored, fingerprints, request, played, settings):
    bots = [BuiltinBot(name, strategy="random") for name in fingerprints]
    found = FoundBots({bot.name: ReadyBot(bot, Version(fingerprints[bot.name])) for bot in bots}, failed={})
    planner = Planner(Config(**settings).with_bots(bots), request, stored, "the run", played)
    planner.draft(found)
    return planner.revise(found).plan


def builtins(builtin, amount):
    """Entries for the `bots` of a tournament file."""
    return [{"name": f"{builtin}-{number}", "builtin": builtin} for number in range(amount)]


def stored_batches(run):
    """Row ids by batch. A batch that is played again gets a new one. Empty while the run is being created."""
    uri = f"{Path(run, 'results.db').absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(uri, uri=True)) as db:
        return {(block, bots): row for row, block, bots in db.execute("SELECT rowid, block, bots FROM batches")}
    return {}


def simulated_tally(rng, names, deals, skill, forfeiter=None):
    """Games with one winner, in which the cards favour the same seat in every rotation of a deal, as real ones do."""
    seats = len(names)
    strength = np.array([skill.get(name, 0.0) for name in names])
    orders = rng.permuted(np.tile(np.arange(seats), (deals, 1)), axis=1)
    seatings = np.stack([np.roll(orders, -turn, axis=1) for turn in range(seats)], axis=1)
    merit = strength[seatings] + rng.normal(size=(deals, 1, seats)) * 2 + rng.gumbel(size=seatings.shape)
    places = np.where(merit == merit.max(axis=2, keepdims=True), 1, 2)
    if forfeiter in names:
        out = seatings == names.index(forfeiter)
        stand_in_won = ((places == 1) & out).any(axis=2, keepdims=True)
        places = np.where(out, seats, np.where(stand_in_won, 1, places))
    records = [
        Record(id="", variant="", seats=seating, deck=(), moves=[], places=result, ending="win")
        for seating, result in zip(
            np.array(names)[seatings].reshape(-1, seats).tolist(), places.reshape(-1, seats).tolist(), strict=True
        )
    ]
    return tally_of(records, names, deals, [Clock() for _ in names]), records


def simulated_run(rng, plan, skill=None, forfeiter=None):
    """The stored batches of a finished run, those of old versions included, and its games.

    `skill` is by name, or by `Entry` to give one version a skill of its own. It is 0 by default.
    """
    skill = skill or {}
    batches, games = [], []
    for key in batch_keys(plan):
        at_table = {
            name: skill.get(BotVersion(name, version), skill.get(name, 0.0)) for name, version in key.table.bot_versions
        }
        tally, records = simulated_tally(rng, key.names, len(key.deals), at_table, forfeiter)
        batches.append(Stored(key.table, key.block, tally))
        games += records
    return batches, games
