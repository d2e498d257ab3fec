"""Run folders made from chosen games, for results that would take long to play or could not be counted on."""

from pathlib import Path

from msgspec.structs import replace

from sevenup_cli.plan.keys import BatchKey, TableKey
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.timing import Clock
from sevenup_cli.storage.schema import packed
from sevenup_cli.storage.tally import tally_of
from sevenup_cli.strategies.heuristics import RandomStrategy
from support.tournaments import changing


class Faulty(RandomStrategy):
    """Plays at random, and faults on one of its decisions."""

    def __init__(self, setup, kind, detail, decision=3):
        super().__init__(setup, {})
        self.fault = BotFault(kind, detail)
        self.decisions_left = decision

    def move(self, legal):
        self.decisions_left -= 1
        if self.decisions_left == 0:
            raise self.fault
        return super().move(legal)


def _multiplied(tally, times):
    def scaled(sums):
        if isinstance(sums, dict):
            return {key: amount * times for key, amount in sums.items()}
        return list(map(scaled, sums)) if isinstance(sums, list) else sums and sums * times

    sums = set(tally.__struct_fields__) - {"clocks", "examples", "machine", "when"}
    return replace(tally, **{name: scaled(getattr(tally, name)) for name in sums})


def forge_run(folder, plan, batches, times=1, machine=()):
    """Store each list of records as a batch, with an id for each game. Its sums count every game this many `times`."""
    Path(folder).mkdir()
    with changing(Path(folder)) as store:
        deals = len(batches) + times * max(map(len, batches), default=0)
        stages = [replace(stage, deals=max(stage.deals, deals)) for stage in plan.stages]
        store.save_plan(replace(plan, block_deals=1, stages=stages))
        for block, games in enumerate(batches):
            table = TableKey.of_game(games[0])
            deal_ids = table.deal_ids(range(1000 * block + 1, 1000 * block + len(games) + 1))
            records = [replace(game, id=f"{deal}-0", deal=deal) for game, deal in zip(games, deal_ids, strict=True)]
            clocks = [Clock(1, 0.01, 0.01) for _ in table.names]
            tally = _multiplied(tally_of(records, table.names, len(records), clocks, machine), times)
            store.add([(BatchKey(table, block, range(1, tally.deals + 1)), tally, packed(records))])
    return Path(folder)
