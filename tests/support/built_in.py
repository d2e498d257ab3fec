"""Games between built-in bots, and a separate solver, for the tests of `expert`, `evaluate` and `review`."""

from functools import cache

from sevenup_cli.games.cards import RANK, SUITS
from sevenup_cli.games.game import Setup, View, score_of
from sevenup_cli.strategies.builtins import new_strategy
from support.playing import deal


def move_of(name, game, **options):
    """The move that a built-in bot makes for the seat to move."""
    if len(game.legal) == 1:
        return game.legal[0]
    bot = new_strategy(name, Setup(type(game), game.players, game.rules), options)
    bot.start(View(game, game.seat), 0)
    return bot.move(game.legal)


def endgame(setup, seed, cards):
    """A holdup game between tacticians, at its first choice with at most this many cards in hand, or at its end."""
    game = deal(setup, seed).new_game()
    while game.legal and (len(game.legal) == 1 or sum(game.observe(0).hand_sizes) > cards):
        game.apply(move_of("tactician", game))
    return game


def score_among_tacticians(game, move):
    """What the seat to move scores with this move, if everyone then plays like `tactician`."""
    line = game.copy()
    line.apply(move)
    while line.legal:
        line.apply(move_of("tactician", line))
    return score_of(line.places, game.seat)


def exhaustive_search(deck):
    """For two-seat holdup with this deck, a function that gives the cards with which the mover can force a win.

    It shares no code with the package's solver.
    """
    owner = {(SUITS.index(card[1]), RANK[card]): index % 2 for index, card in enumerate(deck)}

    @cache
    def lays_in_suit(suit, row, seat):
        options = [(7, (7, 7))]
        if row:
            low, high = row
            options = [(low - 1, (low - 1, high)), (high + 1, (low, high + 1))]
        return [((rank, SUITS[suit]), longer) for rank, longer in options if owner.get((suit, rank)) == seat]

    def lays(rows, seat):
        for suit, row in enumerate(rows):
            for card, longer in lays_in_suit(suit, row, seat):
                yield card, (*rows[:suit], longer, *rows[suit + 1 :])

    @cache
    def wins(rows, seat, own_size, other_size):
        if not other_size:
            return False
        must_pass = True
        for _, after in lays(rows, seat):
            if not wins(after, 1 - seat, other_size, own_size - 1):
                return True
            must_pass = False
        return must_pass and not wins(rows, 1 - seat, other_size, own_size)

    def winning_cards(game):
        seat, seen = game.seat, game.observe(game.seat)
        ends = {row.suit: (row.low, row.high) for row in seen.rows}
        own_size, other_size = seen.hand_sizes[seat], seen.hand_sizes[1 - seat]
        options = lays(tuple(map(ends.get, SUITS)), seat)
        good = {card for card, after in options if not wins(after, 1 - seat, other_size, own_size - 1)}
        return {card for card in game.legal if (RANK[card], card[1]) in good}

    return winning_cards
