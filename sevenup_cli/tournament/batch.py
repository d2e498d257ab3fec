"""The unit of work: one table playing some deals in every rotation of the seats. Every worker imports this."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from sevenup_cli.bots.spec import BotSpec, BuiltinBot
from sevenup_cli.errors import MachineError
from sevenup_cli.games.deals import Deal
from sevenup_cli.games.game import Setup
from sevenup_cli.plan.keys import BatchKey, game_id
from sevenup_cli.plan.tables import MAX_GAMES
from sevenup_cli.referee.records import Record
from sevenup_cli.referee.referee import referee_rotation
from sevenup_cli.referee.timing import Clock, MachineNote, Timed
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.runner.player import Log, SeatedBots, seated
from sevenup_cli.runner.skipping import FaultStreak
from sevenup_cli.storage.schema import Block, packed
from sevenup_cli.storage.tally import tally_of
from sevenup_cli.util.hooks import Advance

_TIME_EVERY = 16
"""Reading the clock would slow a built-in bot noticeably, so they are timed on one deal in this many."""


@dataclass(frozen=True)
class Batch:
    """All that a worker needs to play a batch. The run's seed is not here, so no worker has it.

    `bots` are in the order of `key.names`, and `deal_keys` in that of `key.deals`. If they would take longer than about
    `seconds`, only the first of the deals are played, and the result says which.
    `timeouts_in_a_row` counts each bot's latest games that ended in a timeout. The result is split into blocks of
    `block_deals`.
    """

    key: BatchKey
    setup: Setup
    bots: tuple[BotSpec, ...]
    deal_keys: tuple[bytes, ...]
    environment: RunEnvironment
    seconds: float = math.inf
    timeouts_in_a_row: Mapping[str, int] = field(default_factory=dict)
    block_deals: int = MAX_GAMES


def make_batch(
    key: BatchKey, setup: Setup, bots: Mapping[str, BotSpec], seed: str, environment: RunEnvironment
) -> Batch:
    return Batch(key, setup, tuple(bots[name] for name in key.names), key.table.deal_keys(seed, key.deals), environment)


def block_of(key: BatchKey, records: Sequence[Record], clocks: list[Clock], notes: list[MachineNote]) -> Block:
    """Label each record with its table, add them up and pack them. `clocks` follow `key.names`."""
    version_of = dict(key.table.bot_versions)
    for record in records:
        record.stage = key.table.stage or None
        record.edition = key.table.edition if key.table.edition > 1 else None
        record.versions = [version_of[name] for name in record.seats]
    return Block(key, tally_of(records, key.names, len(key.deals), clocks, notes), packed(records))


@dataclass(frozen=True)
class Played:
    """The result of the batch `asked`, ready to be stored. `blocks` may hold only the first of its deals.

    `logs` holds each external bot's stderr and faults, by name. `sandbox` names the one in which those bots played,
    and `timeouts_in_a_row` is for their next batches.
    """

    asked: BatchKey
    blocks: Sequence[Block]
    logs: Mapping[str, Log]
    sandbox: str = ""
    timeouts_in_a_row: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, asked: BatchKey, blocks: Sequence[Block], table: SeatedBots) -> "Played":
        """Raises `MachineError` if the games must not count, because a bot's interpreter has gone."""
        for player in table.externals:
            player.check_still_installed()
        logs = {player.bot.name: player.take_log() for player in table.externals}
        timeouts = {player.bot.name: player.streak.timeouts_in_a_row for player in table.externals}
        return cls(asked, blocks, logs, table.sandbox if table.externals else "", timeouts)

    @property
    def key(self) -> BatchKey:
        """The deals that were played."""
        return self.blocks[0].key.through(self.blocks[-1].key)


class _BlockInPlay:
    """Collects the games of one block, and the time that each bot takes over them."""

    def __init__(self, key: BatchKey, bots: Sequence[BotSpec], table: SeatedBots) -> None:
        self._key = key
        self._timed = [Timed(player) for player in table.players]
        entrants = zip(bots, table.players, self._timed, strict=True)
        self._builtins_untimed = [player if isinstance(bot, BuiltinBot) else timed for bot, player, timed in entrants]
        self._records: dict[str, list[Record]] = {}

    def play(self, number: int, deal: Deal, deal_id: str, rotation: int, names: Sequence[str]) -> None:
        is_timed = (number - self._key.deals.start) % _TIME_EVERY == 0
        players = self._timed if is_timed else self._builtins_untimed
        record = referee_rotation(deal, rotation, players, names, game_id(deal_id, rotation), deal_id)
        self._records.setdefault(deal_id, []).append(record)

    def result(self, notes: list[MachineNote]) -> Block:
        key = self._key._replace(deals=self._key.deals[: len(self._records)])
        records = [record for games in self._records.values() for record in games]
        return block_of(key, records, [player.clock for player in self._timed], notes)


def play_batch(batch: Batch, after_game: Callable[[], object]) -> Played:
    """Play a batch. Bots are restarted between rotations, so that no process is shown a deal twice.

    The old processes end before the new ones start, or they could pass the cards on.
    """
    names = batch.key.names
    with seated(batch.bots, batch.setup, batch.environment) as table:
        block_with: dict[int, _BlockInPlay] = {}
        for key in batch.key.by_block(batch.block_deals):
            block_with |= dict.fromkeys(key.deals, _BlockInPlay(key, batch.bots, table))
        shuffled = [Deal(batch.setup, key) for key in batch.deal_keys]
        deals = list(zip(batch.key.deals, shuffled, batch.key.table.deal_ids(batch.key.deals), strict=True))
        for external in table.externals:
            external.streak = FaultStreak(batch.timeouts_in_a_row.get(external.bot.name, 0))
        for rotation in range(len(names)):
            table.launch()
            # The first rotation shows how many deals fit. A warm-up takes as long in a short batch, so it is left out.
            deadline = time.monotonic() + batch.seconds / len(names) if rotation == 0 else math.inf
            for index, (number, deal, deal_id) in enumerate(deals):
                block_with[number].play(number, deal, deal_id, rotation, names)
                after_game()
                now = time.monotonic()
                if now > deadline and now > deadline + table.warm_up:
                    deals = deals[: index + 1]
                    break
            table.dismiss()
    notes = table.machine_notes()
    blocks = dict.fromkeys(block_with[number] for number, _, _ in deals)
    return Played.of(batch.key, [block.result(notes) for block in blocks], table)


def play_with_progress(batch: Batch, advance: Advance, interval: float = 0.1) -> Played:
    """Play a batch, and tell `advance` of its games every `interval` seconds. If it fails, they are taken back."""
    played = told = 0
    due = time.monotonic() + interval

    def after_game() -> None:
        nonlocal played, told, due
        played += 1
        if time.monotonic() >= due:
            advance(played - told)
            told = played
            due = time.monotonic() + interval

    try:
        result = play_batch(batch, after_game)
    except MachineError:
        advance(-told)
        raise
    advance(played - told)
    return result


class Pool(NamedTuple):
    """Workers that play batches.

    `size` gives how many batches can be played at once now. `spare` more should be queued, so that no worker idles.
    """

    submit: Callable[[Batch], "Future[Played]"]
    size: Callable[[], int]
    spare: int
