"""Rules of thumb for lineup."""

from sevenup_cli.cards import RANK
from sevenup_cli.games.base import State
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK
from sevenup_cli.strategies.base import Strategy


def is_useful(rank: int, state: State, seat: int) -> bool:
    """Whether a card of this rank would join the seat's line-up or flip one of its slots."""
    return rank <= SLOTS and (rank not in state["lineups"][seat] or rank in state["face_down"][seat])


class LineupGreedy(Strategy):
    summary = "takes the discard when its line-up lacks that rank"

    def move(self, legal: tuple[str, ...]) -> str:
        state = self.view.state()
        rank = RANK[state["discard"][-1]]
        return DISCARD if rank <= SLOTS and rank not in state["lineups"][state["seat"]] else STOCK


class LineupTactician(Strategy):
    summary = "also takes a duplicate that flips a slot"

    def move(self, legal: tuple[str, ...]) -> str:
        state = self.view.state()
        return DISCARD if is_useful(RANK[state["discard"][-1]], state, state["seat"]) else STOCK
