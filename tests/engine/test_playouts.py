"""The numpy playouts, against the game model."""

import numpy as np
import pytest
from support.built_in import endgame, move_of
from support.playing import table

from sevenup_cli.engine.holdup.features import NO_CARD
from sevenup_cli.engine.holdup.playouts import ALL_NOISE, Playouts
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import score_of

TABLES = [
    table("holdup", 4),
    table("holdup", 3, opening="any"),
    table("holdup", 6, finish="last"),
    table("holdup", 4, scoring="cards"),
    table("holdup", 5, scoring="pips"),
    table("holdup", 2, decks=2),
    table("holdup", 7, finish="last"),
    table("holdup", 4, decks=2, scoring="pips"),
]


def playouts_of_true_deal(game, copies=1):
    hands, second_copies = (np.repeat(np.array(masks)[:, None], copies, axis=1) for masks in game.masks())
    return Playouts(game.observe(game.seat), hands, second_copies)


def played_carefully(game):
    return playouts_of_true_deal(game).play(np.zeros((game.players, 1), int), np.random.PCG64(0))


@pytest.mark.parametrize("setup", TABLES, ids=str)
def test_playouts_match_the_model_move_by_move(setup):
    all_scores = set()
    for seed in range(10):
        game = endgame(setup, seed, 52 * setup.rules.decks - 5 * seed)
        if not game.legal:
            continue
        playouts, lines = playouts_of_true_deal(game), [game.copy() for _ in game.legal]
        cards, is_first_move = playouts.first_moves(), True
        while not playouts.are_over():
            for line, (card,) in zip(lines, cards, strict=True):
                if line.legal and line.seat == playouts.seat:
                    move = "pass" if card == NO_CARD else DECK[card]
                    if setup.rules.decks == 1 and not is_first_move:
                        assert move == move_of("tactician", line)
                    line.apply(move)
                elif line.legal:
                    assert card == NO_CARD and not line.hand(playouts.seat)
            playouts.lay(cards)
            cards, is_first_move = playouts.best_cards(), False
        expected = [[score_of(line.places, game.seat)] for line in lines]
        assert playouts.scores().tolist() == played_carefully(game).tolist() == expected
        all_scores.update(score for (score,) in expected)
    assert len(all_scores) > 1


def test_only_the_seats_that_are_not_careful_play_at_random():
    game = endgame(table("holdup", 4, scoring="pips"), 0, 48)
    careful = np.ones((4, 60), bool)
    careful[np.arange(4) != game.seat, 10:] = False
    scores = playouts_of_true_deal(game, 60).play(~careful * ALL_NOISE, np.random.PCG64(0))
    assert (scores[:, :10] == played_carefully(game)).all()
    assert len(set(scores[0, 10:])) > 1
