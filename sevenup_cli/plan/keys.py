"""What identifies a table, a batch, a deal and a game, and the key from which a deal is shuffled."""

import hashlib
import json
import re
from collections.abc import Iterable
from itertools import groupby, starmap
from typing import NamedTuple

from sevenup_cli.games.deals import Deal, derive, root_key
from sevenup_cli.referee.records import Record, setup_of

GAME_ID = re.compile(r"(?P<table>\w+)-(?P<deal>[0-9]{1,12})-(?P<rotation>[0-9]{1,2})")
Names = tuple[str, ...]
"""The names of the bots at a table, sorted."""


class BotVersion(NamedTuple):
    """A bot at one of its versions. Versions are numbered from 1."""

    name: str
    version: int = 1


BotVersions = tuple[BotVersion, ...]
"""The bot versions at a table, sorted."""


class StageKey(NamedTuple):
    """The name and the edition under which a stage's games are dealt and stored."""

    name: str
    edition: int


class TableKey(NamedTuple):
    """Who plays at a table, and in which stage. In a run without stages, `stage` is empty.

    Deals and ids follow from this key. So each stage has deals of its own, and neither a new version of a bot
    nor an amended `edition` of a stage meets a deal that was played before.
    """

    bot_versions: BotVersions
    stage: str = ""
    edition: int = 1

    @classmethod
    def of(
        cls, names: Iterable[str], versions: Iterable[int] | None = None, stage: str = "", edition: int = 1
    ) -> "TableKey":
        """Return the table of these bots, in any order. Without `versions`, each is at its first."""
        bot_versions = starmap(BotVersion, zip(names, versions, strict=True)) if versions else map(BotVersion, names)
        return cls(tuple(sorted(bot_versions)), stage, edition)

    @classmethod
    def of_game(cls, record: Record) -> "TableKey":
        return cls.of(record.seats, record.versions, record.stage or "", record.edition or 1)

    @classmethod
    def parse(cls, text: str) -> "TableKey":
        """Return the table whose `text` this is."""
        fields = json.loads(text)
        if isinstance(fields, list):
            return cls.of(fields)
        return cls.of(fields["bots"], fields["versions"], fields["stage"], fields.get("edition", 1))

    @property
    def names(self) -> Names:
        return tuple([bot_version.name for bot_version in self.bot_versions])

    @property
    def versions(self) -> tuple[int, ...]:
        return tuple([bot_version.version for bot_version in self.bot_versions])

    @property
    def text(self) -> str:
        """The key as it is stored and hashed. Any other wording would change the deals of stored runs."""
        fields = {"stage": self.stage, "bots": self.names, "versions": self.versions}
        if self.edition > 1:
            return compact_json(fields | {"edition": self.edition})
        return compact_json(fields if self.stage or max(self.versions) > 1 else self.names)

    @property
    def stage_key(self) -> StageKey:
        return StageKey(self.stage, self.edition)

    @property
    def id(self) -> str:
        """The first part of the id of each of this table's deals and games."""
        return hashlib.sha256(self.text.encode()).hexdigest()[:12]

    def deal_ids(self, deals: Iterable[int]) -> list[str]:
        table_id = self.id
        return [f"{table_id}-{number}" for number in deals]

    def deal_keys(self, seed: str, deals: Iterable[int]) -> tuple[bytes, ...]:
        """Return the keys from which these deals are shuffled.

        They tell nothing about the seed or about other deals.
        """
        key = derive(root_key(seed), self.text)
        return tuple(derive(key, f"deal {number}") for number in deals)


class BatchKey(NamedTuple):
    """One table and some of its deals, which begin in `block`. Deals are numbered from 1, and blocks from 0.

    Games are stored block by block. Only a batch that is being played may go on into later blocks.
    """

    table: TableKey
    block: int
    deals: range

    @property
    def names(self) -> Names:
        return self.table.names

    def after(self, deal: int) -> "BatchKey":
        """Return the part that comes after the deal with this number. It may have no deals."""
        return self._replace(deals=range(max(deal + 1, self.deals.start), self.deals.stop))

    def through(self, later: "BatchKey") -> "BatchKey":
        """Return a batch that begins like this one, and ends like a later one."""
        return self._replace(deals=range(self.deals.start, later.deals.stop))

    def by_block(self, block_deals: int) -> list["BatchKey"]:
        """Split it into one key for each block."""
        blocks = groupby(self.deals, lambda deal: (deal - 1) // block_deals)
        parts = [(block, list(deals)) for block, deals in blocks]
        return [BatchKey(self.table, block, range(deals[0], deals[-1] + 1)) for block, deals in parts]


def seeds_given(record: Record, seed: str) -> list[int] | None:
    """Return the seed that each seat's bot got in a game of a run.

    It is `None` unless the game was dealt from this seed.
    """
    parts = GAME_ID.fullmatch(record.id)
    if parts is None:
        return None
    (key,) = TableKey.of_game(record).deal_keys(seed, [int(parts["deal"])])
    deal = Deal(setup_of(record), key)
    seeds = deal.seeds(int(parts["rotation"]))
    return seeds if seeds and deal.deck == tuple(record.deck) else None


def game_id(deal_id: str, rotation: int) -> str:
    return f"{deal_id}-{rotation}"


def compact_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))
