"""The cards that `expert` counts at lineup, against the hidden cards of the real game."""

from collections import Counter

import pytest
from support.playing import random_positions, table

from sevenup_cli.engine.lineup.expert import COUNTED_RANK, CardCounter


@pytest.mark.parametrize("setup", [table("lineup", 4), table("lineup", 3, chain=True)], ids=str)
def test_the_count_matches_the_hidden_cards(setup):
    reshuffles = 0
    for seed in range(5):
        counter = CardCounter()
        for game in random_positions(setup, seed):
            count = counter.count(game.observe(0))
            stock = Counter(COUNTED_RANK[card] for card in game._stock)
            slots = Counter(COUNTED_RANK[card] for cards in game._face_down for card in cards.values())
            assert Counter(dict(enumerate(count.unseen))) == stock + slots
            assert Counter(dict(enumerate(count.known_stock))) == (stock if game.reshuffles else Counter())
            assert count.stock_size == stock.total()
            assert count.turns_left == setup.rules.max_turns - len(game.moves)
        reshuffles += len(game.reshuffles)
    assert reshuffles
