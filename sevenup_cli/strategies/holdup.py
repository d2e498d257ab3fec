"""Rules of thumb for holdup."""

from sevenup_cli.cards import RANK
from sevenup_cli.strategies.base import Strategy


class HoldupGreedy(Strategy):
    summary = "sheds the card farthest from its 7"

    def move(self, legal: tuple[str, ...]) -> str:
        return max(legal, key=lambda card: abs(RANK[card] - 7))


class HoldupTactician(Strategy):
    summary = "opens the way to its own far cards, and holds up the rest"

    def move(self, legal: tuple[str, ...]) -> str:
        hand = self.view.state()["hand"]
        return max(legal, key=lambda card: _worth(card, hand))


def _worth(card: str, hand: list[str]) -> float:
    """How much laying a card helps its holder, less how much it helps the others."""
    rank = RANK[card]
    own = {RANK[other] for other in hand if other[1] == card[1]}
    worth = 0.0
    for step, end in ((-1, 1), (1, 13)):
        if (rank - 7) * step < 0:
            continue
        beyond = [other in own for other in range(rank + step, end + step, step)]
        reach = max((distance for distance, held in enumerate(beyond, 1) if held), default=0)
        awaited = beyond[:reach].count(False)
        worth += awaited - 0.4 * beyond[reach:].count(False)
    return worth
