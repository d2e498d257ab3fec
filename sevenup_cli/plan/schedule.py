"""The batches and games that a plan calls for."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from sevenup_cli.games.deals import Deal
from sevenup_cli.plan.keys import BatchKey, TableKey, game_id
from sevenup_cli.plan.model import Plan, Stage
from sevenup_cli.plan.tables import Spans


class ScheduledGame(NamedTuple):
    """One game as the plan has it, before it is played. `seats` and `versions` are by seat."""

    id: str
    deal_id: str
    deal: Deal
    rotation: int
    seats: list[str]
    versions: list[int]


def batch_keys(plan: Plan) -> Iterator[BatchKey]:
    """Yield every batch that counts once a tournament is finished, as far as its cuts are made."""
    for stage in plan.stages:
        if stage.rosters:
            for bot_versions, spans in stage.tables.retired.items():
                for block, deals in _blocks(plan, stage, spans):
                    yield BatchKey(TableKey(bot_versions, *stage.key), block, deals)
            yield from playing_keys(plan, stage)


def playing_keys(plan: Plan, stage: Stage) -> Iterator[BatchKey]:
    """Yield the batches of a stage's present field.

    Every table plays its first block before any plays its second, so a partial run is balanced.
    """
    for block, deals in _blocks(plan, stage, ((1, stage.deals),)):
        for bot_versions in stage.tables.playing():
            yield BatchKey(TableKey(bot_versions, *stage.key), block, deals)


def series_key(plan: Plan, number: int) -> BatchKey:
    """Return the key of one game of a series.

    A series keeps each game as a batch of its own. `number` counts the run's games from 1.
    """
    return BatchKey(TableKey(tuple(sorted(plan.current))), number - 1, range(number, number + 1))


def scheduled_games(seed: str, stage: Stage, key: BatchKey) -> Iterator[ScheduledGame]:
    """Yield the games of a batch, in the order in which they are stored."""
    table = key.table
    setup = stage.setup
    version_of = dict(key.table.bot_versions)
    listed = [bot_version.name for bot_version in stage.field]
    deals = zip(key.deals, table.deal_ids(key.deals), table.deal_keys(seed, key.deals), strict=True)
    for number, deal_id, deal_key in deals:
        deal = Deal(setup, deal_key)
        for rotation, seats in enumerate(stage.schedule.seatings(deal, number, table.names, listed)):
            versions = [version_of[name] for name in seats]
            yield ScheduledGame(game_id(deal_id, rotation), deal_id, deal, rotation, seats, versions)


def _blocks(plan: Plan, stage: Stage, spans: Spans) -> Iterator[tuple[int, range]]:
    """Cut spans of deals into blocks, as far as the stage's `deals` go. Gives each block's number and its deals."""
    size = plan.block_deals
    for first, last in spans:
        last = min(last, stage.deals)
        for block in range((first - 1) // size, math.ceil(last / size)):
            yield block, range(block * size + 1, min((block + 1) * size, last) + 1)
