"""The unit of work: one table playing one block of deals in every rotation."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from sevenup_cli.config.model import Bot
from sevenup_cli.games.base import Setup
from sevenup_cli.games.deal import Deal
from sevenup_cli.players.external import Log
from sevenup_cli.players.hosting import Hosting
from sevenup_cli.players.table import Table, seated
from sevenup_cli.players.timed import Timed
from sevenup_cli.records import Record, to_lines
from sevenup_cli.referee import referee
from sevenup_cli.tally import Clock, Tally, tally_of
from sevenup_cli.tournament import schedule
from sevenup_cli.tournament.schedule import Slot

_COMPRESSION = 3
_TIME_EVERY = 16
"""Reading the clock would slow a built-in bot noticeably, so they are timed on one deal in this many."""


@dataclass(frozen=True)
class Batch:
    """`bots` follow `slot.names` and `keys` follow `slot.deals`. The run's seed is not here, so no worker has it."""

    slot: Slot
    setup: Setup
    bots: tuple[Bot, ...]
    keys: tuple[bytes, ...]
    hosting: Hosting


def make_batch(slot: Slot, setup: Setup, bots: Mapping[str, Bot], seed: str, hosting: Hosting) -> Batch:
    keys = schedule.deal_keys(seed, slot.names, slot.deals)
    return Batch(slot, setup, tuple(bots[name] for name in slot.names), keys, hosting)


@dataclass(frozen=True)
class Played:
    """`records` is compressed JSON lines, and `logs` holds each external bot's stderr and faults by name."""

    slot: Slot
    tally: Tally
    records: bytes
    logs: Mapping[str, Log]

    @classmethod
    def of(cls, slot: Slot, records: Sequence[Record], clocks: list[Clock], table: Table) -> "Played":
        tally = tally_of(records, slot.names, len(slot.deals), clocks)
        logs = {player.bot.name: player.take_log() for player in table.externals}
        return cls(slot, tally, zlib.compress(to_lines(records), _COMPRESSION), logs)


def play_batch(batch: Batch, after_game: Callable[[], object]) -> Played:
    """The bots are restarted between rotations, so that no process is shown a deal twice."""
    names = batch.slot.names
    deals = [Deal(batch.setup, key) for key in batch.keys]
    deal_ids = [schedule.deal_id(names, number) for number in batch.slot.deals]
    records: list[list[Record]] = [[] for _ in deals]
    with seated(batch.bots, batch.setup, batch.hosting) as table:
        timed = [Timed(player) for player in table.players]
        usual = [
            player if bot.builtin else watch
            for bot, player, watch in zip(batch.bots, table.players, timed, strict=True)
        ]
        for rotation in range(len(names)):
            table.launch()
            for index, (deal, deal_id) in enumerate(zip(deals, deal_ids, strict=True)):
                players = usual if index % _TIME_EVERY else timed
                seating = deal.seating(rotation)
                record = referee(
                    deal.new_game(),
                    [players[bot] for bot in seating],
                    deal.seeds(rotation),
                    [names[bot] for bot in seating],
                    schedule.game_id(deal_id, rotation),
                    deal_id,
                )
                records[index].append(record)
                after_game()
            table.dismiss()
    return Played.of(batch.slot, [record for games in records for record in games], [one.clock for one in timed], table)
