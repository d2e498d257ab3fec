"""Converts a run of format 1, which sevenup 1.0 wrote. It has no checksums, versions, stages or commitment."""

import sqlite3
import zlib
from typing import Any

import msgspec
from msgspec.structs import replace

from sevenup_cli.plan.keys import TableKey
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.records import from_lines
from sevenup_cli.referee.series import Series
from sevenup_cli.storage.older import format_2
from sevenup_cli.storage.schema import Damage, Schema, damaged_games, damaged_sums, decoded_tally, packed
from sevenup_cli.storage.tally import recounted

COLUMNS = {"plan": "json", "batches": "block bots deals games tally records"}
_BATCHES = "SELECT block, bots, tally, records FROM batches"
_DIGITS_OF_A_SECRET_SEED = 30
"""A seed that sevenup drew itself has at least this many, in all but one run in a billion."""


class _OldPlan(msgspec.Struct, frozen=True, kw_only=True):
    """The plan as format 1 stored it. `bots` maps names to fingerprints."""

    name: str
    variant: str
    players: int
    rules: dict[str, Any]
    deals: int
    batch_deals: int
    seed: str
    schedule: str
    max_tables: int
    limits: dict[str, float]
    pass_env: list[str]
    bots: dict[str, str]
    series: Series | None = None
    redoing: list[str] = []
    left_out: list[str] = []


def convert(old: sqlite3.Connection, new: Schema) -> list[Damage]:
    """Write the run into an empty database of today's format. Returns the damage that was met.

    Raises `msgspec.DecodeError` if its plan cannot be read.
    """
    new.create()
    plans = [
        _upgraded(msgspec.json.decode(str(text), type=_OldPlan)) for (text,) in old.execute("SELECT json FROM plan")
    ]
    for plan in plans:
        new.put_plan(plan)
    damage: list[Damage] = []
    for (rowid,) in old.execute("SELECT rowid FROM batches ORDER BY block, bots"):
        name = f"in row {rowid}"
        try:
            block, bots, sums, data = old.execute(f"{_BATCHES} WHERE rowid = ?", (rowid,)).fetchone()
            name = f"{bots}, block {block},"
            table = TableKey.parse(bots)
            records = from_lines(zlib.decompress(data))
            if table != TableKey.of(records[0].seats):
                raise ValueError("the games are another table's")
        except sqlite3.OperationalError:
            raise
        except (sqlite3.DatabaseError, ValueError, TypeError, LookupError, zlib.error, msgspec.DecodeError):
            damage.append(damaged_games(name))
            continue
        for record in records:
            record.versions = [1] * len(record.seats)
        # Only the games can vouch for the sums, which did not yet note the game of each fault.
        stored = decoded_tally(sums)
        tally = recounted(records, table.names, *filter(None, [stored]))
        if replace(tally, examples=[]) != stored:
            damage.append(damaged_sums(name))
        new.put_batch(table, block, tally, packed(records))
    return damage


def _upgraded(old: _OldPlan) -> Plan:
    """Convert the plan by way of format 2, whose plan had these settings in a stage."""
    fields = msgspec.to_builtins(old)
    roster = {"entries": [(name, 1) for name in old.bots], "max_tables": old.max_tables}
    unknown_cause = {"problem": "it could not play when the run began. 'sevenup validate BOT' says why."}
    added = {
        "seed_is_chosen": not (old.seed.isdigit() and len(old.seed) >= _DIGITS_OF_A_SECRET_SEED),
        "stages": [fields | {"name": "", "rosters": [roster]}],
        "bots": {name: {"versions": [{"fingerprint": found, "method": 1}]} for name, found in old.bots.items()},
        "broken": dict.fromkeys(old.left_out, unknown_cause),
        "series_starts": [0],
    }
    return format_2.upgraded(fields | added)
