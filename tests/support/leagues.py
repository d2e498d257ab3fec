"""Hand-made plans and simulated batches, for tests of the standings that need to know the truth."""

from itertools import combinations

import numpy as np
from msgspec.structs import replace

from sevenup_cli.analysis.ratings import ELO
from sevenup_cli.bots.spec import Version
from sevenup_cli.plan.keys import BotVersion, TableKey
from sevenup_cli.plan.model import Plan, PlannedBot, Stage
from sevenup_cli.plan.tables import Roster
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.timing import Clock
from sevenup_cli.storage.store import Stored
from sevenup_cli.storage.tally import tally_of


def entries(field):
    """The entries of a text such as `a b2 c`, in which a digit gives a version. A list of entries stays as it is."""
    if not isinstance(field, str):
        return list(field)
    return [BotVersion(word[0], int(word[1:] or 1)) for word in field.split()]


def stage_for(field, name="", players=2, deals=50, **settings):
    """A stage of this field."""
    field = entries(field)
    settings = {"variant": "holdup", "rules": {}} | settings
    rosters = (Roster(bot_versions=tuple(field), max_tables=500),) if field else ()
    return Stage(name=name, players=players, deals=deals, limits={}, rosters=rosters, **settings)


def plan_with(*stages, withdrawn="", disqualified=(), **settings):
    """A plan whose bots are those of its stages, and also the `withdrawn` ones."""
    gone = entries(withdrawn)
    bots = {
        entry.name: PlannedBot(
            versions=[Version(fingerprint="")] * entry.version, status="withdrawn" if entry in gone else "playing"
        )
        for entry in [*(entry for stage in stages for entry in stage.field), *gone]
    }
    bots |= {name: replace(bots[name], status="disqualified") for name in disqualified}
    return Plan(seed="1", stages=list(stages), bots=bots, **settings)


def simulated_batch(rng, table, deals, elo, block=0):
    """Games in which `elo` holds the true ratings, by entry. A bot that it lacks has 0.

    Gumbel luck makes each pair's chances exactly those of the Bradley-Terry model. In half of the deals a seat has the
    same luck in every rotation, so that the games of a deal are far from independent, as real ones are.
    """
    seats = len(table.bot_versions)
    strength = np.array([elo.get(entry, 0) / ELO for entry in table.bot_versions])
    orders = rng.permuted(np.tile(np.arange(seats), (deals, 1)), axis=1)
    seatings = np.stack([np.roll(orders, -turn, axis=1) for turn in range(seats)], axis=1)
    cards_decide = rng.random((deals, 1, 1)) < 0.5
    luck = np.where(cards_decide, rng.gumbel(size=(deals, 1, seats)), rng.gumbel(size=seatings.shape))
    places = 1 + (-(strength[seatings] + luck)).argsort(axis=2).argsort(axis=2)
    seated = np.array(table.names)[seatings].reshape(-1, seats).tolist()
    records = [
        Record(id="", variant="", seats=names, deck=(), moves=[], places=result, ending="win")
        for names, result in zip(seated, places.reshape(-1, seats).tolist(), strict=True)
    ]
    return Stored(table, block, tally_of(records, table.names, deals, [Clock() for _ in table.names]))


def round_robin(field, elo=None, stage="", players=2, deals=50, seed=0):
    """A batch for every table of a field. `elo` gives true ratings by such words as `a` and `b2`."""
    rng = np.random.default_rng(seed)
    truth = {entries(word)[0]: rating for word, rating in (elo or {}).items()}
    tables = [TableKey(table, stage) for table in combinations(sorted(entries(field)), players)]
    return [simulated_batch(rng, table, deals, truth) for table in tables]


def names_of(rows):
    return "".join(row.name for row in rows)
