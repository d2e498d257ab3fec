"""What the network is told about a holdup decision: the race as a whole, and then each unfinished arm.

Cards and masks are numbered as in `games.masks`. Arm `2 * suit` runs from the 7 down to the Ace, and the next
arm from the same 7 up to the King. A second deck adds arms 8 to 15. A card's *step* is its distance from the 7, and an
arm's *head* is the card that it takes next.

Training compiles the functions here, as `network` explains.
"""

from dataclasses import dataclass

from sevenup_cli.engine.network import FeatureNumbering, Inputs, add_feature, add_move, bucket, clear, end_group
from sevenup_cli.games.cards import DECK, RANKS, SUITS
from sevenup_cli.games.holdup import ANY_SEVEN, HoldupRules
from sevenup_cli.games.masks import ALL_CARDS, SEVEN, TOGGLED_BY, layers_of

ARMS_PER_DECK = 2 * len(SUITS)
STEPS = 7
SUIT_SIZE = len(RANKS)
NO_CARD = 63
"""The card number that stands for a pass. It is the largest that fits in six bits."""
TOGGLED_BY_NUMBER = tuple(TOGGLED_BY[card] for card in DECK)

_SEVENS_PLACE = SEVEN - 1
"""Where the 7 lies among the numbers of its suit."""
_WHOLE_ARM = (1 << STEPS) - 1
_REVERSED = tuple(int(f"{bits:0{STEPS}b}"[::-1], 2) for bits in range(1 << STEPS))


def has_card(mask: int, card: int) -> int:
    """Return 1 if the mask holds the card of this number, and otherwise 0."""
    return (mask >> card) & 1


def goes_up(arm: int) -> bool:
    return arm % 2 == 1


def arm_of(card: int) -> int:
    """Return the card's arm in the first deck. A 7 counts in the downward arm."""
    return 2 * (card // SUIT_SIZE) + (card % SUIT_SIZE > _SEVENS_PLACE)


def step_of(card: int) -> int:
    return abs(card % SUIT_SIZE - _SEVENS_PLACE)


def card_at(arm: int, step: int) -> int:
    """Return the number of the card at this step of an arm."""
    seven = (arm % ARMS_PER_DECK // 2) * SUIT_SIZE + _SEVENS_PLACE
    return seven + step if arm & 1 else seven - step


def steps_held(hand: int, arm: int) -> int:
    """Return the hand's cards in one arm, with bit N standing for step N."""
    ace = (arm % ARMS_PER_DECK // 2) * SUIT_SIZE
    if arm & 1:
        return (hand >> (ace + _SEVENS_PLACE)) & _WHOLE_ARM
    return _REVERSED[(hand >> ace) & _WHOLE_ARM]


def pips_of(card: int) -> int:
    """Return the rank of the card of this number, from Ace 1 to King 13."""
    return card % SUIT_SIZE + 1


def pips_in(mask: int) -> int:
    """Return the sum of the ranks of a mask's cards."""
    pips = 0
    for card in range(len(TOGGLED_BY_NUMBER)):
        pips += has_card(mask, card) * pips_of(card)
    return pips


def most_points(players: int, rules: HoldupRules) -> int:
    """Return more points than a hand can hold. A network gives the points to expect as a share of this."""
    return 2 * rules.points_of(DECK * rules.decks) // players


@dataclass(slots=True)
class History:
    """The position, and when and how it came about. A seat's *plays* are the cards that it laid, counted from 1."""

    players: int
    arms: int
    to_last: int
    """1 if play goes on until one player is left."""
    counts_pips: int
    """1 under `scoring: pips`."""
    opening_is_forced: int
    """1 unless the rule is `opening: any`."""
    turns: int
    """How many turns have been taken, passes included."""
    pips_left: int
    """The sum of the ranks in all hands."""
    layers: list[int]
    """By deck: the mask of the open cards."""
    head_step: list[int]
    """By arm: the step of its head, or `STEPS` once the arm is complete."""
    opened_at: list[int]
    """By arm: the turn in which its head became open."""
    passed_at: list[int]
    """By seat: the turn of its latest pass. It holds no head that was opened before then."""
    hand_sizes: list[int]
    plays: list[int]
    """By seat: how many plays it has made."""
    plays_before_head: list[list[int]]
    """By arm and seat: how many plays the seat had made when the head became open."""
    latest_play: list[list[int]]
    """By arm and seat: which of the seat's plays was its latest in that arm, or 0 for none."""
    step: list[list[int]]
    """By seat and play: the step of the card."""
    waited: list[list[int]]
    """By seat and play: how many other cards the seat laid while this one was open."""
    preferred: list[list[int]]
    """By seat and play: how many of the cards that the seat laid later were open at the time."""

    @classmethod
    def at_deal(cls, players: int, rules: HoldupRules) -> "History":
        """Return the history of a game in which nobody has moved."""
        arms = ARMS_PER_DECK * rules.decks
        hand_sizes = [len(range(seat, len(DECK) * rules.decks, players)) for seat in range(players)]
        most_plays = max(hand_sizes)
        return cls(
            players=players,
            arms=arms,
            to_last=int(rules.finish == "last"),
            counts_pips=int(rules.scoring == "pips"),
            opening_is_forced=int(rules.opening != ANY_SEVEN),
            turns=0,
            pips_left=_PIPS_IN_DECK * rules.decks,
            layers=list(layers_of((), rules.decks)),
            head_step=[0] * arms,
            opened_at=[0] * arms,
            passed_at=[0] * players,
            hand_sizes=hand_sizes,
            plays=[0] * players,
            plays_before_head=_zeros(arms, players),
            latest_play=_zeros(arms, players),
            step=_zeros(players, most_plays + 1),
            waited=_zeros(players, most_plays + 1),
            preferred=_zeros(players, most_plays + 1),
        )


_PIPS_IN_DECK = pips_in(ALL_CARDS)


def _zeros(rows: int, columns: int) -> list[list[int]]:
    return [[0] * columns for _ in range(rows)]


def open_cards(history: History) -> int:
    """Return the mask of the cards that can be laid."""
    return history.layers[0] | history.layers[1]


def next_move_is_forced_opening(history: History) -> bool:
    """Whether the next move is the opening 7 that the rules name, which says nothing of what its holder prefers."""
    return history.turns == 0 and history.opening_is_forced == 1


def record_pass(history: History, seat: int) -> None:
    history.turns += 1
    history.passed_at[seat] = history.turns


def record_play(history: History, seat: int, card: int, is_choice: bool = True) -> None:
    """Add to the history that a seat laid the card of this number."""
    layer = 0 if has_card(history.layers[0], card) else 1
    arm = layer * ARMS_PER_DECK + arm_of(card)
    step = step_of(card)
    if is_choice and not next_move_is_forced_opening(history):
        _record_preference(history, seat, arm, step)
    history.turns += 1
    history.layers[layer] ^= TOGGLED_BY_NUMBER[card]
    history.hand_sizes[seat] -= 1
    history.pips_left -= pips_of(card)
    _advance_head(history, seat, arm)
    if step == 0:  # A 7 opens the upward arm too.
        _advance_head(history, seat, arm + 1)


def _record_preference(history: History, seat: int, arm: int, step: int) -> None:
    """Note that the seat's plays since this card became open were all preferred to it."""
    waited = history.plays[seat] - history.plays_before_head[arm][seat]
    history.plays[seat] += 1
    play = history.plays[seat]
    history.step[seat][play] = step
    history.waited[seat][play] = waited
    for earlier in range(play - waited, play):
        history.preferred[seat][earlier] += 1


def _advance_head(history: History, seat: int, arm: int) -> None:
    history.head_step[arm] += 1
    history.opened_at[arm] = history.turns
    history.latest_play[arm][seat] = history.plays[seat]
    before_head, plays = history.plays_before_head[arm], history.plays
    for other in range(history.players):
        before_head[other] = plays[other]


_POSITIONS = 3
_PLAYS_NEXT, _PLAYS_BETWEEN, _PLAYS_LAST = range(_POSITIONS)
"""Where a rival sits, counting from our turn."""
_PASSED = 5
"""In place of the number of times that a rival laid another card than some head: it cannot hold that head."""
_PATTERNS = 2 << STEPS

FEATURES = FeatureNumbering()
_TABLE = FEATURES.reserve(12, 2)
_OWN_SIZE = FEATURES.reserve(20)
_CHOICES = FEATURES.reserve(7)
_WORST_DEFICIT = FEATURES.reserve(9, 4)
_DEFICIT = FEATURES.reserve(_POSITIONS, 9)
_RIVAL_SIZE = FEATURES.reserve(_POSITIONS, 8)
_RIVAL_HEADS = FEATURES.reserve(_POSITIONS, 5, 3)
_PATTERN = FEATURES.reserve(_PATTERNS)
_OUTLINE = FEATURES.reserve(8, 8, 2)
_OTHER_LAYER = FEATURES.reserve(2, 8, 8)
_SECOND_COPIES = FEATURES.reserve(8)
_DECLINED = FEATURES.reserve(_POSITIONS, 6, 3)
_LAID = FEATURES.reserve(_POSITIONS, 3, 3, 3)
_LAID_STEP = FEATURES.reserve(_POSITIONS, 6, 2)
# These four are used only under `scoring: pips`.
_OWN_PIPS = FEATURES.reserve(24)
_PIPS_DEFICIT = FEATURES.reserve(_POSITIONS, 13)
_UPWARD_PATTERN = FEATURES.reserve(_PATTERNS)
_UPWARD_OUTLINE = FEATURES.reserve(8, 8, 2)
# Only the networks of `master` have weights for the rest.
_SEATS_OUT = FEATURES.reserve(13, 12)
_RIVALS_PATTERN = FEATURES.reserve(_PATTERNS)
_SECOND_PATTERN = FEATURES.reserve(2, _PATTERNS)


def describe(history: History, seat: int, hand: int, second_copies: int, inputs: Inputs) -> None:
    """Fill the inputs. `hand` is the mask of the seat's cards, and `second_copies` of those that it holds twice."""
    clear(inputs)
    _describe_race(history, seat, hand, inputs)
    if history.counts_pips:
        _describe_pips(history, seat, pips_in(hand) + pips_in(second_copies), inputs)
    end_group(inputs)
    for arm in range(history.arms):
        if history.head_step[arm] < STEPS:
            _describe_arm(history, seat, hand, second_copies, arm, inputs)
            end_group(inputs)
    if not inputs.move_count:
        add_move(inputs, NO_CARD, 0)


def _describe_race(history: History, seat: int, hand: int, inputs: Inputs) -> None:
    """Describe the hand sizes. Our *deficit* against a rival is how many more cards we hold."""
    size = history.hand_sizes[seat]
    arms_held_by_rivals = _arms_held_by_rivals(history, hand)
    rivals = 0
    worst_deficit = -4
    for distance in range(1, history.players):
        rival = (seat + distance) % history.players
        if history.hand_sizes[rival] == 0:
            continue
        position = _position(history, distance)
        deficit = size - history.hand_sizes[rival]
        rivals += 1
        if deficit > worst_deficit:
            worst_deficit = deficit
        possible_heads = arms_held_by_rivals.bit_count()
        if history.passed_at[rival]:
            for arm in range(history.arms):
                if history.passed_at[rival] > history.opened_at[arm]:
                    possible_heads -= (arms_held_by_rivals >> arm) & 1
        add_feature(inputs, _DEFICIT, position, bucket(deficit, -4, 4))
        add_feature(inputs, _RIVAL_SIZE, position, bucket(history.hand_sizes[rival], 1, 8))
        add_feature(inputs, _RIVAL_HEADS, position, bucket(possible_heads, 0, 4), bucket(deficit, -1, 1))
    choices = (hand & open_cards(history)).bit_count()
    add_feature(inputs, _TABLE, rivals, history.to_last)
    add_feature(inputs, _SEATS_OUT, history.players, history.players - 1 - rivals)
    add_feature(inputs, _OWN_SIZE, bucket(size, 1, 20))
    add_feature(inputs, _CHOICES, bucket(choices, 2, 8))
    add_feature(inputs, _WORST_DEFICIT, bucket(worst_deficit, -4, 4), bucket(size // 3, 0, 3))


def _arms_held_by_rivals(history: History, hand: int) -> int:
    """Return a bit for each arm whose head is not in our hand. A 7 counts once, in its downward arm."""
    arms = 0
    for arm in range(history.arms):
        step = history.head_step[arm]
        if step < STEPS and not (hand >> card_at(arm, step)) & 1 and not _waits_for_shared_seven(history, arm):
            arms |= 1 << arm
    return arms


def _describe_pips(history: History, seat: int, own_pips: int, inputs: Inputs) -> None:
    """Describe our pips, and how they compare with those that each rival can be expected to hold."""
    hidden_cards = -history.hand_sizes[seat]
    for other in range(history.players):
        hidden_cards += history.hand_sizes[other]
    hidden_pips = history.pips_left - own_pips
    add_feature(inputs, _OWN_PIPS, bucket(own_pips // 5, 0, 23))
    for distance in range(1, history.players):
        expected_pips = hidden_pips * history.hand_sizes[(seat + distance) % history.players] // hidden_cards
        deficit = (own_pips - expected_pips) // 5
        add_feature(inputs, _PIPS_DEFICIT, _position(history, distance), bucket(deficit, -6, 6))


def _describe_arm(history: History, seat: int, hand: int, second_copies: int, arm: int, inputs: Inputs) -> None:
    """Describe one group: our cards in an arm, from its head outward, and what is known of the rivals' cards there."""
    step = history.head_step[arm]
    ahead = steps_held(hand, arm) >> step
    holds_head = ahead & 1
    if holds_head and not _head_came_earlier(history, arm):
        add_move(inputs, card_at(arm, step), 2 if step == 0 else 1)
    reach = ahead.bit_length()
    end = 1 << (STEPS - step)  # The top bit of a pattern marks where the arm ends.
    pattern = ahead | end
    add_feature(inputs, _PATTERN, pattern)
    add_feature(inputs, _OUTLINE, step, reach, holds_head)
    if history.counts_pips and goes_up(arm):
        add_feature(inputs, _UPWARD_PATTERN, pattern)
        add_feature(inputs, _UPWARD_OUTLINE, step, reach, holds_head)
    if history.arms > ARMS_PER_DECK:
        other_layers_step = history.head_step[(arm + ARMS_PER_DECK) % history.arms]
        add_feature(inputs, _OTHER_LAYER, arm // ARMS_PER_DECK, abs(step - other_layers_step), reach)
        held_twice = steps_held(second_copies, arm) >> step
        add_feature(inputs, _SECOND_COPIES, held_twice.bit_length())
        add_feature(inputs, _SECOND_PATTERN, step > other_layers_step, held_twice | end)
        laid_once = (1 << max(other_layers_step - step, 0)) - 1
        add_feature(inputs, _RIVALS_PATTERN, (end - 1) & ~(held_twice | (ahead & laid_once)) | end)
    _describe_rivals(history, seat, arm, holds_head, inputs)


def _waits_for_shared_seven(history: History, arm: int) -> bool:
    """Whether this is an upward arm whose head is still the 7, which is also the head of the arm before it."""
    return history.head_step[arm] == 0 and goes_up(arm)


def _head_came_earlier(history: History, arm: int) -> bool:
    """Whether an arm with a lower number has the same card as its head."""
    if arm >= ARMS_PER_DECK and history.head_step[arm - ARMS_PER_DECK] == history.head_step[arm]:
        return True
    return _waits_for_shared_seven(history, arm)


def _describe_rivals(history: History, seat: int, arm: int, holds_head: int, inputs: Inputs) -> None:
    """Describe what each rival's play says about its cards in the arm."""
    # This is the inner loop of `expert`, where a comparison takes a fifth of the time of a call to `min` or `bucket`.
    players, sizes = history.players, history.hand_sizes
    own_size = sizes[seat]
    for distance in range(1, players):
        rival = (seat + distance) % players
        size = sizes[rival]
        if size == 0:
            continue
        position = _position(history, distance)
        if not holds_head:
            declined = history.plays[rival] - history.plays_before_head[arm][rival]
            if history.passed_at[rival] > history.opened_at[arm]:
                declined = _PASSED
            elif declined >= _PASSED:
                declined = _PASSED - 1
            deficit = 0 if own_size < size else 1 if own_size == size else 2
            add_feature(inputs, _DECLINED, position, declined, deficit)
        play = history.latest_play[arm][rival]
        if play:
            waited = history.waited[rival][play]
            waited = waited if waited < 2 else 2
            preferred = history.preferred[rival][play]
            preferred = preferred if preferred < 2 else 2
            step = history.step[rival][play]
            add_feature(inputs, _LAID, position, waited, preferred, bucket(history.head_step[arm] - step, 1, 3))
            add_feature(inputs, _LAID_STEP, position, step, waited > preferred)


def _position(history: History, distance: int) -> int:
    if distance == 1:
        return _PLAYS_NEXT
    if distance == history.players - 1:
        return _PLAYS_LAST
    return _PLAYS_BETWEEN
