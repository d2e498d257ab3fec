"""Seeded and stacked games for the tests of the rules and the drawings."""

import random

from sevenup_cli.games.cards import DECK
from sevenup_cli.games.deals import Deal, root_key
from sevenup_cli.games.game import Setup
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.players import BotFault
from sevenup_cli.referee.referee import referee
from sevenup_cli.strategies.builtins import new_strategy
from sevenup_cli.strategies.heuristics import RandomStrategy


def table(variant, players, **rules):
    return Setup.of(VARIANTS[variant], players, rules)


EVERY_TABLE = [
    *(
        table("holdup", players, decks=decks, finish=finish, opening="7" + "HCDS"[(players + (finish == "last")) % 4])
        for decks in (1, 2)
        for players in range(2, 6 * decks + 1)
        for finish in ("first", "last")
    ),
    table("holdup", 2, opening="any"),
    table("holdup", 3, scoring="cards"),
    table("holdup", 4, scoring="pips", opening="any"),
    table("holdup", 5, finish="last", opening="any"),
    table("holdup", 6, scoring="cards", opening="any"),
    table("holdup", 8, scoring="pips"),
    table("holdup", 12, scoring="cards", opening="any"),
    *(
        table("lineup", players, chain=chain, max_turns=max_turns)
        for players in (2, 3, 4)
        for chain in (False, True)
        for max_turns in (1, 25, 1000)
    ),
]


def unshuffled(cards, number):
    """A reshuffle that leaves the cards in their order."""
    return cards


def deal(setup, seed):
    return Deal(setup, root_key(f"{setup} {seed}"))


def random_positions(setup, seed):
    """The same game before each random move, and once more at its end."""
    game, rng = deal(setup, seed).new_game(), random.Random(seed)
    while game.legal:
        yield game
        game.apply(game.legal[int(rng.random() * len(game.legal))])
    yield game


def refereed(setup, seed, players=None, names=None, bot="random"):
    """The record of one game. `players` fills some seats, by number, and the built-in `bot` takes the rest."""
    dealt, seats = deal(setup, seed), range(setup.players)
    seated = [(players or {}).get(seat) or new_strategy(bot, setup, {}) for seat in seats]
    return referee(dealt.new_game(), seated, dealt.seeds(0), names or [f"bot-{seat}" for seat in seats], "1", "1")


def stacked_lineup(slots, stock, **rules):
    """A lineup game from each seat's first slots and the top of the stock. High cards fill in the rest first."""
    slots, stock = [cards.split() for cards in slots], stock.split()
    used = {card for cards in (*slots, stock) for card in cards}
    spare = sorted((card for card in DECK if card not in used), key=lambda card: card[0] in "A234567")
    full = [cards + [spare.pop(0) for _ in range(7 - len(cards))] for cards in slots]
    deck = [cards[slot] for slot in range(7) for cards in full] + stock + spare
    assert sorted(deck) == sorted(DECK)
    return table("lineup", len(slots), **rules).new_game(deck, unshuffled)


def stacked_holdup(hands, **rules):
    """A holdup game in which each seat holds at least these cards. The rest are dealt in sorted order."""
    setup, hands = table("holdup", len(hands), **rules), [cards.split() for cards in hands]
    spare = list(setup.variant.cards(setup.rules))
    size = len(spare)
    for card in (card for hand in hands for card in hand):
        spare.remove(card)
    return setup.new_game([(hands[index % len(hands)] or spare).pop(0) for index in range(size)], unshuffled)


def play(game, moves):
    for move in moves.split():
        game.apply(move)
    return game


class Crasher(RandomStrategy):
    """Forfeits before its first move, or else when it is first asked for one."""

    def __init__(self, at_start=True):
        self.at_start = at_start

    def start(self, view, seed):
        if self.at_start:
            raise BotFault("startup", "it did not start")

    def move(self, legal):
        raise BotFault("crash", "it exited")
