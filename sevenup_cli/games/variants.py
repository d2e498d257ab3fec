"""The variants by name, and the calls that start a game or write down a position from plain values."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, overload

from sevenup_cli.errors import CheckFailed, InputError
from sevenup_cli.games.cards import check_cards, read_cards
from sevenup_cli.games.deals import Deal, KeyedReshuffle, root_key, secret_seed
from sevenup_cli.games.game import ChosenRules, Game, Observation, Rules, Setup
from sevenup_cli.games.holdup import Holdup, HoldupObservation
from sevenup_cli.games.lineup import Lineup, LineupObservation
from sevenup_cli.util import values

VARIANTS: dict[str, type[Game]] = {game.name: game for game in (Holdup, Lineup)}
DEFAULT_VARIANT = Holdup
_OTHER_NAMES_OF_HOLDUP = ("sevens", "fantan", "badamsatti")


def variant_named(name: str) -> type[Game]:
    """Return the variant that a user means by this name. Raises `InputError` if there is none."""
    if values.fold(name) in _OTHER_NAMES_OF_HOLDUP:
        return Holdup
    return VARIANTS[values.choice(name, VARIANTS, "variant")]


GivenRules = ChosenRules | Rules | None
Seed = int | str | None
Cards = str | Sequence[str] | None


def setup_from(variant: str, players: int | None, rules: GivenRules) -> Setup:
    """Check what a caller asks to play. By default there are as many seats as in a tournament."""
    game_type = variant_named(str(variant))
    seats = game_type.tournament_seats if players is None else values.whole(str(players), 0)
    return Setup.parse(game_type, seats, rules_from(rules))


def rules_from(given: GivenRules) -> ChosenRules:
    """Return the rules that a caller gave, as a dict or as another game's `rules`. Their values are not checked yet."""
    if given is None:
        return {}
    if isinstance(given, Rules):
        return given.to_dict()
    if not isinstance(given, Mapping):
        raise InputError("rules must be a dict, such as {'finish': 'last'}.")
    return given


@overload
def new_game(
    variant: Literal["holdup"] = ...,
    players: int | None = ...,
    rules: GivenRules = ...,
    seed: Seed = ...,
    deck: Cards = ...,
) -> Holdup: ...
@overload
def new_game(
    variant: Literal["lineup"], players: int | None = ..., rules: GivenRules = ..., seed: Seed = ..., deck: Cards = ...
) -> Lineup: ...
@overload
def new_game(
    variant: str, players: int | None = ..., rules: GivenRules = ..., seed: Seed = ..., deck: Cards = ...
) -> Game: ...
def new_game(
    variant: str = "holdup", players: int | None = None, rules: GivenRules = None, seed: Seed = None, deck: Cards = None
) -> Game:
    """Deal a game. Raises `InputError` if the variant, the seats, the rules or the deck are wrong.

    The same `seed` gives the same game, and no seed gives a new one each time. `deck` fixes the order of the cards
    instead, as in a record. The seed then decides only lineup's reshuffles.
    """
    setup = setup_from(variant, players, rules)
    if deck is None:
        return Deal(setup, root_key(secret_seed() if seed is None else str(seed))).new_game()
    cards = read_cards(deck)
    try:
        check_cards("the deck", cards, setup.variant.cards(setup.rules))
    except CheckFailed as error:
        raise InputError(f"{error} Give every card, in the order of dealing.") from None
    return setup.new_game(cards, KeyedReshuffle(root_key(str(seed))))


@overload
def position(
    variant: Literal["holdup"] = ..., players: int | None = ..., rules: GivenRules = ..., seat: int = ..., **cards: Any
) -> HoldupObservation: ...
@overload
def position(
    variant: Literal["lineup"], players: int | None = ..., rules: GivenRules = ..., seat: int = ..., **cards: Any
) -> LineupObservation: ...
@overload
def position(
    variant: str, players: int | None = ..., rules: GivenRules = ..., seat: int = ..., **cards: Any
) -> Observation: ...
def position(
    variant: str = "holdup", players: int | None = None, rules: GivenRules = None, seat: int = 0, **cards: Any
) -> Observation:
    """Return an observation written by hand, with `seat` to move and no events.

    Raises `InputError` if it is impossible. For example:

    position("holdup", hand="6H 9H 7C", table="7H-8H 5S-TS")
    position("lineup", lineups=["A 2 5", "3"], discard="KS 4D")
    """
    for by_seat in ("hand_sizes", "lineups"):
        if players is None and isinstance(cards.get(by_seat), list | tuple):
            players = len(cards[by_seat])
    setup = setup_from(variant, players, rules)
    if seat not in range(setup.players):
        raise InputError(f"there is no seat {seat}. This game has seats 0 to {setup.players - 1}.")
    return setup.variant.position(setup.players, setup.rules, seat, **cards)
