"""Values the moves of lineup: the network of `expert` compares the two piles, and playouts judge the position."""

import random

import numpy as np

from sevenup_cli.engine.evaluator import Evaluator
from sevenup_cli.engine.lineup.expert import LineupPolicy
from sevenup_cli.engine.rules_of_thumb import discard_fills_gap
from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import Game
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, Lineup, LineupObservation


class LineupEvaluator(Evaluator):
    def __init__(self, seen: LineupObservation) -> None:
        super().__init__(seen)
        if len(seen.legal) > 1:
            merits = np.array([[merit] for merit in LineupPolicy().network_scores(seen).values()])
            self.prior = self.prior._replace(gaps=merits - merits.max())
            # Playouts are too noisy to tell the two piles apart, unless the discard wins at once.
            self.compares_by_playouts = len(seen.lineups[seen.seat]) == SLOTS - 1 and discard_fills_gap(seen)

    def playout_move(self, game: Game, rng: random.Random) -> str:
        """Choose the move of `tactician`."""
        assert isinstance(game, Lineup)
        card = game.top_discard
        return DISCARD if card and game.lacks(game.seat, RANK[card]) else STOCK
