"""What hints and reviews say about a move is true of the position. Each claim is checked against the real hands."""

import re
from itertools import permutations, product

import pytest
from support.playing import random_positions, table

from sevenup_cli import position
from sevenup_cli.engine.evaluation import hint
from sevenup_cli.engine.reasons import drawback_of, merit_of, reason_for
from sevenup_cli.games.cards import RANK, card_of

CARD = "[A2-9TJQK][CDHS]"
CARDS = rf"{CARD}(?:(?:, | and )(?:{CARD}|\d+ more))*"
NO_REASON = "is rated best by the computer, for no simple reason"
SUIT_OF = {"club": "C", "diamond": "D", "heart": "H", "spade": "S"}


def beyond(card):
    ranks = [rank for rank in range(1, 14) if rank < RANK[card] <= 7 or 7 <= RANK[card] < rank]
    return {card_of(rank, card[1]) for rank in ranks}


def lists(text, cards):
    """Whether a list such as `2C, 3C, 4C and 2 more` gives exactly these cards."""
    named = set(re.findall(CARD, text))
    more = re.search(r"(\d+) more", text)
    return named <= cards and len(cards) == len(named) + (int(more[1]) if more else 0)


def holdup_claims(game, move, other):
    """Return a check for each thing that may be said of `move`, when it is compared with `other`."""
    seen = game.observe(game.seat)
    theirs = {card for seat in range(game.players) if seat != game.seat for card in game.hand(seat)}

    def own(card):
        return beyond(card) & set(seen.hand)

    def opens(card):
        return {next_card for next_card in beyond(card) if abs(RANK[next_card] - RANK[card]) == 1} & theirs

    def can_be_taken(card):
        rows = [row.cards for row in seen.rows if row.suit == card[1]] + [(), ()]
        inner = card_of(RANK[card] + (1 if RANK[card] < 7 else -1), card[1])
        places = [not row if RANK[card] == 7 else inner in row and card not in row for row in rows[:2]]
        return card in theirs and sum(places) == 1

    def blocks(number, suit):
        blocked = beyond(other)
        return other not in theirs and blocked <= theirs and (int(number), SUIT_OF[suit]) == (len(blocked), other[1])

    has_pips = seen.rules.scoring == "pips"
    return {
        f"takes its place before a rival plays the other {move}": lambda: can_be_taken(move),
        f"leads to your ({CARDS})": lambda cards: lists(cards, own(move)),
        "opens no card for the others": lambda: not opens(move),
        f"while {other} opens ({CARDS})": lambda cards: lists(cards, opens(other)),
        rf"keeps back {other}, and so blocks (\d+) (\w+?)s? that the others have": blocks,
        "gets rid of the most penalty points": lambda: (
            has_pips and [card for card in seen.legal if RANK[card] >= RANK[move]] == [move]
        ),
        f"saves {other} for later, as a move that opens nothing": lambda: not opens(other) and not can_be_taken(other),
        f"avoids opening ({CARDS}) for the others": lambda cards: lists(cards, opens(other)),
        f"opens ({CARDS}) for the others": lambda cards: lists(cards, opens(move)),
        "leads to none of your cards": lambda: not own(move),
        "leads to fewer of your cards": lambda: len(own(move)) < len(own(other)),
        "gets rid of fewer penalty points": lambda: has_pips and RANK[move] < RANK[other],
        "can wait, since no rival can take its place": lambda: not can_be_taken(move),
        f"is less urgent than {other}": lambda: can_be_taken(move),
        NO_REASON: lambda: seen.rules.decks == 2,
    }


def lineup_claims(game, move, other):
    """Return a check for each thing that may be said of `move`. They look at what taking the discard really does."""
    seen = game.observe(game.seat)
    card = seen.discard[-1]
    after = game.copy()
    after.apply("discard")
    draw, *later = after.events[len(game.events) :]
    flipped = [event.slot for event in later if event.type == "flip"][:1]
    takes = move == "discard"
    return {
        "gives you a new card": lambda: not takes,
        f"while {card} is of no use to you": lambda: not draw.placed and not flipped,
        f"while {card} only flips a slot": lambda: not draw.placed and flipped,
        f"completes your line-up with {card}": lambda: takes and draw.placed and not later and not after.legal,
        f"puts {card} in your line-up": lambda: takes and draw.placed,
        r"(?:also )?flips your slot (\d)(?:, to show you a new card)?": lambda slot: takes and flipped == [int(slot)],
        f"works like a pass: {card} goes back, and the next player sees no new discard": lambda: (
            takes and after.observe(0).discard[-1] == card and not draw.placed and not flipped
        ),
        NO_REASON: lambda: not takes and draw.placed,
    }


def check(text, claims):
    """Check that the whole text is made of true claims. Returns the number of each."""
    used = set()
    while text:
        for number, (pattern, is_true) in enumerate(claims.items()):
            if found := re.match(f"{pattern}(?:, and |, |$)", text):
                assert is_true(*found.groups()), text
                used.add(number)
                text = text[found.end() :]
                break
        else:
            raise AssertionError(f"nothing checks {text!r}")
    return used


@pytest.mark.parametrize(
    ("tables", "claims_of"),
    [
        ([table("holdup", 4), table("holdup", 3, scoring="pips"), table("holdup", 5, decks=2)], holdup_claims),
        ([table("lineup", 2, max_turns=200), table("lineup", 3, chain=True, max_turns=200)], lineup_claims),
    ],
    ids=["holdup", "lineup"],
)
def test_every_kind_of_reason_is_true_of_the_position(tables, claims_of):
    used = set()
    for setup, seed in product(tables, range(6)):
        for game in random_positions(setup, seed):
            seen = game.observe(game.seat) if game.legal else None
            for move, other in permutations(game.legal, 2):
                claims = claims_of(game, move, other)
                texts = reason_for(seen, move, other).text, merit_of(seen, move, other), drawback_of(seen, move, other)
                used.update(*(check(text, claims) for text in texts))
    assert used == set(range(len(claims)))


@pytest.mark.parametrize(
    ("setup", "claims_of"), [(table("holdup", 4), holdup_claims), (table("lineup", 2, max_turns=60), lineup_claims)]
)
def test_every_hint_has_a_true_reason_and_judges_each_other_move(setup, claims_of):
    hints = 0
    for game in (game for seed in range(3) for game in random_positions(setup, seed) if len(game.legal) > 1):
        advice = hint(game.observe(game.seat), samples=20)
        hints += 1
        assert advice.reason != NO_REASON
        check(advice.reason, claims_of(game, advice.move, list(advice.prospects)[-1]))
        for move, drawback in advice.drawbacks.items():
            check(drawback, claims_of(game, move, advice.move))
        if claims_of is holdup_claims:
            assert sorted([advice.move, *advice.almost_as_good, *advice.drawbacks]) == sorted(game.legal)
        elif "of no use" in advice.reason:
            assert not advice.almost_as_good
    assert hints >= 60


@pytest.mark.parametrize(
    ("discard", "move", "reason"),
    [
        ("4D", "discard", "puts 4D in your line-up, and also flips your slot 4"),
        ("AD", "discard", "flips your slot 1, to show you a new card"),
        ("AD", "stock", "gives you a new card, while AD only flips a slot"),
        ("KD", "stock", "gives you a new card, while KD is of no use to you"),
        ("4D", "stock", NO_REASON),
    ],
)
def test_reasons_at_lineup(discard, move, reason):
    seen = position("lineup", lineups=["A 2", "3"], face_down=["1 3 4 5 6 7", "1 2 4 5 6 7"], discard=discard)
    assert reason_for(seen, move, *{"stock", "discard"} - {move}).text == reason
