"""`expert` at lineup: count the cards, and let the network weigh the top discard against the stock.

Ranks above 7 are all alike in lineup, so they are counted together as rank 0. A *set of ranks* is an integer in which
bit N stands for rank N, or for slot N.

The features must not change, since the weights and the games of `expert` depend on them.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from sevenup_cli.engine.network import (
    FeatureNumbering,
    Inputs,
    add_feature,
    add_move,
    bucket,
    clear,
    end_group,
    expert_scores,
)
from sevenup_cli.games.cards import DECK, RANK
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, Draw, Flip, LineupObservation, Reshuffled

HIGH = 0
COUNTED_RANK = {card: rank if rank <= SLOTS else HIGH for card, rank in RANK.items()}


@dataclass(slots=True)
class CardCount:
    """Where the cards are, as far as anyone knows."""

    players: int
    chain: int
    """1 under the rule `chain`."""
    turns_left: int
    missing: list[int]
    """By seat: the set of ranks that its line-up lacks."""
    face_down: list[int]
    """By seat: the set of slots that it has not turned over."""
    top_discard: int
    second_discard: int
    """The rank below the top discard. Where there is none, it is `HIGH`, which is of no use either."""
    discarded: list[int]
    """By rank: the cards in the discard pile."""
    unseen: list[int]
    """By rank: the cards in the stock or in a slot."""
    known_stock: list[int]
    """By rank: the cards known to be in the stock. That is all of them after a reshuffle, and none before."""
    reshuffled: int
    """1 once the stock has been reshuffled."""
    stock_size: int


class CardCounter:
    """Follows one game, and remembers what its observations no longer show."""

    def __init__(self) -> None:
        self._events_read = 0
        self._turns = 0
        self._reshuffled = False
        self._never_shown = _WHOLE_DECK.copy()

    def count(self, seen: LineupObservation) -> CardCount:
        """Return the count at this observation, which must come no earlier in the game than the last one."""
        self._read_new_events(seen)
        discarded = _tally(seen.discard)
        unseen = [total - in_pile for total, in_pile in zip(_WHOLE_DECK, discarded, strict=True)]
        for lineup in seen.lineups:
            for rank in lineup:
                unseen[rank] -= 1
        top_first = [COUNTED_RANK[card] for card in reversed(seen.discard[-2:])] + [HIGH, HIGH]
        return CardCount(
            players=seen.players,
            chain=int(seen.rules.chain),
            turns_left=seen.rules.max_turns - self._turns,
            missing=[_ALL_RANKS - _set_of(lineup) for lineup in seen.lineups],
            face_down=[_set_of(slots) for slots in seen.face_down],
            top_discard=top_first[0],
            second_discard=top_first[1],
            discarded=discarded,
            unseen=unseen,
            # A card that was shown and is now hidden can only have been reshuffled into the stock.
            known_stock=[max(hidden - never, 0) for hidden, never in zip(unseen, self._never_shown, strict=True)],
            reshuffled=int(self._reshuffled),
            stock_size=seen.stock_size,
        )

    def _read_new_events(self, seen: LineupObservation) -> None:
        for event in seen.events[self._events_read :]:
            if isinstance(event, Draw):
                self._turns += 1
                if event.source == STOCK and not self._reshuffled:
                    self._never_shown[COUNTED_RANK[event.card]] -= 1
            elif isinstance(event, Flip):
                self._never_shown[COUNTED_RANK[event.card]] -= 1
            elif isinstance(event, Reshuffled):
                self._reshuffled = True
        self._events_read = len(seen.events)


def _tally(cards: Iterable[str]) -> list[int]:
    """Return, by rank, how many of these cards have it."""
    tally = [0] * (SLOTS + 1)
    for card in cards:
        tally[COUNTED_RANK[card]] += 1
    return tally


def _set_of(ranks: Iterable[int]) -> int:
    return sum([1 << rank for rank in ranks])


_WHOLE_DECK = _tally(DECK)
_ALL_RANKS = _set_of(range(1, SLOTS + 1))


FROM_STOCK, FROM_DISCARD = 0, 1
"""The two moves."""
_ELSEWHERE, _ON_TOP, _SECOND = range(3)
"""Where in the discard pile a described rank lies."""
_USELESS, _FLIPS, _FILLS_GAP = range(3)
"""What a rank would do for a seat."""
_ODDS_STEPS = 12

FEATURES = FeatureNumbering()
_RULES = FEATURES.reserve(3, 2, 2)
_OWN_PROGRESS = FEATURES.reserve(8, 8)
_RIVAL_PROGRESS = FEATURES.reserve(2, 8, 3)
_LEAD = FEATURES.reserve(5, 8)
_STOCK_SIZE = FEATURES.reserve(8)
_ROUNDS_LEFT = FEATURES.reserve(4, 3)
_DRAW_IS_PLACED = FEATURES.reserve(_ODDS_STEPS)
_DRAW_ONLY_FLIPS = FEATURES.reserve(_ODDS_STEPS)
_DRAW_IS_A_GIFT = FEATURES.reserve(_ODDS_STEPS)
_FLIP_IS_PLACED = FEATURES.reserve(_ODDS_STEPS)
_FLIP_IS_A_GIFT = FEATURES.reserve(_ODDS_STEPS)
_STOCK_MOVE = FEATURES.reserve(1)
_RANK_USES = FEATURES.reserve(3, 3, 3, 3)
_RANK_IN_PILES = FEATURES.reserve(3, 3, 5, 4)
_RANK_IN_SLOTS = FEATURES.reserve(3, 3, 4, 4)


def describe(count: CardCount, seat: int, inputs: Inputs) -> None:
    """Fill the inputs for a seat that may draw from either pile."""
    clear(inputs)
    _describe_race(count, seat, inputs)
    _describe_odds(count, seat, inputs)
    end_group(inputs)

    add_move(inputs, FROM_STOCK, 1)
    add_feature(inputs, _STOCK_MOVE, 0)
    end_group(inputs)

    add_move(inputs, FROM_DISCARD, 2)
    _describe_rank(count, seat, count.top_discard, _ON_TOP, inputs)
    _describe_rank(count, seat, count.second_discard, _SECOND, inputs)

    for rank in range(1, SLOTS + 1):
        if _use(count, seat, rank) != _USELESS:
            _describe_rank(count, seat, rank, _ELSEWHERE, inputs)


def _describe_race(count: CardCount, seat: int, inputs: Inputs) -> None:
    """Describe how near each seat is to winning, and how long the game can last."""
    own_gaps = count.missing[seat].bit_count()
    fewest_rival_gaps = SLOTS
    wanted = 0
    for other in range(count.players):
        wanted |= count.missing[other] | count.face_down[other]
        if other != seat:
            gaps = count.missing[other].bit_count()
            fewest_rival_gaps = min(fewest_rival_gaps, gaps)
            spare_flips = bucket(count.face_down[other].bit_count() - gaps, 0, 2)
            add_feature(inputs, _RIVAL_PROGRESS, other == _next_seat(count, seat), gaps, spare_flips)

    # The game is a stalemate when the piles run out of cards that anyone wants.
    wanted_in_piles = 0
    for rank in range(1, SLOTS + 1):
        wanted_in_piles += has_rank(wanted, rank) * (count.discarded[rank] + _drawable(count, rank))

    lead = fewest_rival_gaps - own_gaps
    rounds_left = (count.turns_left - 1) // count.players
    stock_level = min(count.stock_size, 4) + count.stock_size // 6  # Exact for a short stock, and then in sixes.
    add_feature(inputs, _RULES, count.players - 2, count.chain, count.reshuffled)
    add_feature(inputs, _OWN_PROGRESS, own_gaps, count.face_down[seat].bit_count())
    add_feature(inputs, _LEAD, bucket(lead, -2, 2), bucket(wanted_in_piles, 0, 7))
    add_feature(inputs, _STOCK_SIZE, bucket(stock_level, 1, 8))
    add_feature(inputs, _ROUNDS_LEFT, bucket(rounds_left, 0, 3), bucket(lead, -1, 1))


def _describe_odds(count: CardCount, seat: int, inputs: Inputs) -> None:
    """Describe what a draw or a flip is likely to bring.

    A *gift* is a card that we discard and the next seat can use.
    """
    missing = count.missing[seat]
    face_down = count.face_down[seat]
    following = _next_seat(count, seat)
    gifts = (count.missing[following] | count.face_down[following]) & ~missing
    draws = draws_placed = draws_flipping = draws_given = 0
    flips = flips_placed = flips_given = 0
    for rank in range(SLOTS + 1):
        drawable = _drawable(count, rank)
        draws += drawable
        draws_placed += drawable * has_rank(missing, rank)
        draws_flipping += drawable * has_rank(face_down & ~missing, rank)
        draws_given += drawable * has_rank(gifts & ~face_down, rank)
        flippable = _flippable(count, rank)
        flips += flippable
        flips_placed += flippable * has_rank(missing, rank)
        flips_given += flippable * has_rank(gifts, rank)
    add_feature(inputs, _DRAW_IS_PLACED, _odds(draws_placed, draws))
    add_feature(inputs, _DRAW_ONLY_FLIPS, _odds(draws_flipping, draws))
    add_feature(inputs, _DRAW_IS_A_GIFT, _odds(draws_given, draws))
    add_feature(inputs, _FLIP_IS_PLACED, _odds(flips_placed, flips))
    add_feature(inputs, _FLIP_IS_A_GIFT, _odds(flips_given, flips))


def _describe_rank(count: CardCount, seat: int, rank: int, where: int, inputs: Inputs) -> None:
    """Describe one group: who could use this rank, and where its cards may be."""
    following = _next_seat(count, seat)
    use_to_later_rivals = _USELESS
    rivals_lacking = 0
    for other in range(count.players):
        if other != seat:
            rivals_lacking += has_rank(count.missing[other], rank)
            if other != following:
                use_to_later_rivals = max(use_to_later_rivals, _use(count, other, rank))
    use = _use(count, seat, rank)
    add_feature(inputs, _RANK_USES, where, use, _use(count, following, rank), use_to_later_rivals)
    if rank != HIGH:
        add_feature(inputs, _RANK_IN_PILES, where, use, _drawable(count, rank), min(count.discarded[rank], 3))
        add_feature(inputs, _RANK_IN_SLOTS, where, use, min(_flippable(count, rank), 3), rivals_lacking)
    end_group(inputs)


def has_rank(ranks: int, rank: int) -> int:
    """Return 1 if the set of ranks holds this one, and otherwise 0."""
    return (ranks >> rank) & 1


def _use(count: CardCount, seat: int, rank: int) -> int:
    if has_rank(count.missing[seat], rank):
        return _FILLS_GAP
    if has_rank(count.face_down[seat], rank):
        return _FLIPS
    return _USELESS


def _drawable(count: CardCount, rank: int) -> int:
    """Return how many cards of this rank could be in the stock."""
    if count.reshuffled:
        return count.known_stock[rank]
    return count.unseen[rank]


def _flippable(count: CardCount, rank: int) -> int:
    """Return how many cards of this rank could be in the slots."""
    return count.unseen[rank] - count.known_stock[rank]


def _odds(good: int, among: int) -> int:
    """Return a chance in twentieths, rounded up so that only the impossible is 0."""
    if not good:
        return 0
    return min((20 * good + among - 1) // among, _ODDS_STEPS - 1)


def _next_seat(count: CardCount, seat: int) -> int:
    return (seat + 1) % count.players


class LineupPolicy:
    """Chooses the moves of one seat in one game."""

    def __init__(self) -> None:
        self._counter = CardCounter()
        self._inputs = Inputs()

    def choose(self, seen: LineupObservation) -> str:
        """Return the better pile to draw from, when both are legal."""
        scores = self.network_scores(seen)
        return max(scores, key=scores.__getitem__)

    def network_scores(self, seen: LineupObservation) -> dict[str, float]:
        """Return what the network thinks of each pile, in the order of the legal moves."""
        describe(self._counter.count(seen), seen.seat, self._inputs)
        scores = expert_scores("lineup", self._inputs)
        return {STOCK: scores[FROM_STOCK], DISCARD: scores[FROM_DISCARD]}
