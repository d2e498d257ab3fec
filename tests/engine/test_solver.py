"""Two-seat holdup with one deck, against a search that shares no code with the solver."""

import pytest
from support.built_in import exhaustive_search
from support.playing import deal, random_positions, table

from sevenup_cli.engine.holdup.solver import Solution
from sevenup_cli.games.game import View
from sevenup_cli.strategies.builtins import new_strategy

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("seed", range(6))
def test_the_solver_judges_every_move_as_exhaustive_search_does(seed):
    setup = table("holdup", 2)
    dealt = deal(setup, seed).new_game()
    winning_cards = exhaustive_search(dealt.deck)
    solutions = [Solution(dealt.hand(seat)) for seat in (0, 1)]
    for game in random_positions(setup, seed):
        if len(game.moves) < 14 or not game.legal:
            continue
        rows = game.observe(game.seat).rows
        winning = {move for move in game.legal if solutions[game.seat].wins(rows, move)}
        if game.legal == ("pass",):
            after = game.copy()
            after.apply("pass")
            assert bool(winning) == (not winning_cards(after))
        else:
            assert winning == winning_cards(game)


@pytest.mark.parametrize(
    ("seed", "rules"),
    [
        *((seed, {"finish": ("first", "last")[seed % 2]}) for seed in range(3)),
        (0, {"opening": "any", "scoring": "pips"}),
    ],
    ids=str,
)
def test_expert_never_lets_a_won_deal_slip(seed, rules):
    setup = table("holdup", 2, **rules)
    game = deal(setup, seed).new_game()
    winning_cards = exhaustive_search(game.deck)
    champion = game.seat if winning_cards(game) else 1 - game.seat
    experts = [new_strategy("expert", setup, {"effort": seed % 6}) for _ in range(2)]
    for seat, expert in enumerate(experts):
        expert.start(View(game, seat), seed)
    while game.legal:
        move = experts[game.seat].move(game.legal) if len(game.legal) > 1 else game.legal[0]
        assert game.seat != champion or move == "pass" or move in winning_cards(game)
        game.apply(move)
    assert game.places[champion] == 1
