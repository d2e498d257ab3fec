"""Worked examples and rulings, including the tables in docs/concepts/rules.md.

Run as a script, it measures that page's stalemate table.
"""

import random
import re

import pytest
from support.manual import text_of
from support.playing import Crasher, play, random_positions, refereed, stacked_holdup, stacked_lineup, table

from sevenup_cli import CheckFailed, position
from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import RANK
from sevenup_cli.games.game import places_by, winner
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.records import positions, verify
from sevenup_cli.referee.referee import referee
from sevenup_cli.strategies.heuristics import RandomStrategy, Strategy

PAGE = text_of("rules.md") + text_of("statistics.md")


def page_table(heading):
    """The rows of the page's table whose heading row starts like this."""
    _, _, *rows = PAGE[PAGE.index(heading) :].split("\n\n")[0].splitlines()
    assert rows
    return [[cell.strip(" `").replace("none", "") for cell in row.strip("|").split("|")] for row in rows]


class TakesUsefulDiscards(Strategy):
    def move(self, legal):
        seen = self.view.observe()
        rank = RANK[seen.discard[-1]]
        useful = rank <= 7 and (rank not in seen.lineups[seen.seat] or rank in seen.face_down[seen.seat])
        return "discard" if useful else "stock"


def stalemates(players, chain, deals):
    setup = table("lineup", players, chain=chain)
    seated = {seat: TakesUsefulDiscards(setup, {}) for seat in range(players)}
    return sum(refereed(setup, seed, seated).ending == "stalemate" for seed in range(deals))


@pytest.mark.parametrize(("decks", "laid", "hand", "legal"), page_table("| Decks |"))
def test_the_pages_holdup_examples(decks, laid, hand, legal):
    # The other seats lay the table. Cards that cannot be played yet fill up the hand of the seat after them.
    filler = "AC 2C 3C 4C JC QC KC AD 2D 3D 4D JD QD KD AS 2S 3S 4S JS QS KS AH 2H 3H QH KH"
    hands = [*laid.split(), f"{hand} {filler}"]
    hands[-1] = " ".join(hands[-1].split()[: 52 * int(decks) // len(hands)])
    game = play(stacked_holdup(hands, decks=int(decks)), laid)
    assert game.legal == tuple(legal.split())


@pytest.mark.parametrize(("chain", "drawn", "lineup", "discards"), page_table("| `chain` | Draws"))
def test_the_pages_lineup_examples(chain, drawn, lineup, discards):
    slots = re.search(r"slots hide `(.*?)`", PAGE)[1]
    state = play(stacked_lineup([slots, ""], drawn, chain=chain == "true"), "stock").observe(0).to_view()
    assert (state["lineups"][0], state["discard"]) == ([int(rank) for rank in lineup.split()], discards.split())


def test_the_pages_stalemate_rates_hold_on_a_smaller_sample():
    players, *cells = page_table("| Players |")[-1]
    for chain, cell, margin in zip((False, True), cells, (6, 2), strict=True):
        assert stalemates(int(players), chain, 300) / 3 == pytest.approx(
            float(re.search(r"\((.*)%", cell)[1]), abs=margin
        )


def test_the_page_names_every_rule():
    assert all(f"| `{name}` |" in PAGE for variant in VARIANTS.values() for name in variant.options)


def test_places_count_the_seats_ahead_and_only_a_sole_first_place_wins():
    assert places_by([0, 1, 0, 0]) == (2, 1, 2, 2)
    assert places_by([6, 4, 6, 5]) == (1, 4, 1, 3)
    assert winner("win", [2, 1, 2, 2]) == 1
    assert winner("win", [4, 1, 1, 1]) is None
    assert winner("stalemate", [2, 1, 2, 2]) is None


@pytest.mark.parametrize(
    ("variant", "players", "rules"),
    [("holdup", 1, {}), ("holdup", 13, {}), ("holdup", 7, {"decks": 1}), ("lineup", 1, {}), ("lineup", 5, {})],
)
def test_a_table_that_the_rules_cannot_seat_is_refused(variant, players, rules):
    with pytest.raises(InputError, match="seats 2 to"):
        table(variant, players, **rules)


def test_defaults():
    assert table("holdup", 6).rules.to_dict() == {"decks": 1, "finish": "first", "opening": "7H"}
    assert table("holdup", 7).rules.decks == 2
    assert table("lineup", 2).rules.to_dict() == {"chain": False, "max_turns": 1000}


def test_early_seats_hold_the_spare_cards():
    assert stacked_holdup([""] * 5).observe(0).to_view()["hand_sizes"] == [11, 11, 10, 10, 10]


@pytest.mark.parametrize(("opening", "seat"), [("7H", 2), ("7D", 1)])
def test_the_holder_of_the_opening_card_must_start_with_it(opening, seat):
    game = stacked_holdup(["", "7D 7C", "7H 7S"], opening=opening)
    assert (game.seat, game.legal) == (seat, (opening,))


def test_only_a_seven_can_be_the_opening_card():
    assert VARIANTS["holdup"].parse_rule("opening", "7♠") == ("opening", "7S")
    with pytest.raises(InputError, match="not a seven"):
        VARIANTS["holdup"].parse_rule("opening", "8H")


def test_with_two_decks_the_first_holder_starts_and_a_card_joins_the_first_row_that_takes_it():
    game = stacked_holdup(["8H", "7H 8H", "7H"], decks=2)
    assert game.seat == 1
    assert [row["high"] for row in play(game, "7H 7H 8H").observe(0).to_view()["rows"]] == [8, 7]
    assert [row["high"] for row in play(game, "8H").observe(0).to_view()["rows"]] == [8, 8]


def test_the_ace_does_not_follow_the_king():
    game = play(stacked_holdup(["7H 9H JH KH", "8H TH QH AH"]), "7H 8H 9H TH JH QH KH")
    assert "AH" in game.observe(game.seat).to_view()["hand"]
    assert "AH" not in game.legal


def test_a_five_flips_slot_five_and_the_four_under_it_flips_nothing():
    state = play(stacked_lineup(["KC KD KH KS 4C", ""], "5D"), "stock").observe(0).to_view()
    assert (state["lineups"][0], state["face_down"][0], state["discard"]) == ([4, 5], [1, 2, 3, 4, 6, 7], [])


def test_a_needed_card_is_placed_and_the_king_it_reveals_is_discarded():
    state = play(stacked_lineup(["KC", ""], "AD"), "stock").observe(0).to_view()
    assert (state["lineups"][0], state["discard"]) == ([1], ["KC"])


def test_the_next_player_may_take_a_discarded_three_and_flip_with_it():
    game = play(stacked_lineup(["KC KD KH", "QC QD 6H"], "3C QS 3D"), "stock stock stock")
    assert game.observe(1).to_view()["discard"][-1] == "3D"
    state = play(game, "discard").observe(1).to_view()
    assert (state["lineups"], state["face_down"][1]) == ([[3], [3, 6]], [1, 2, 4, 5, 6, 7])


@pytest.mark.parametrize("rank", "A234567")
def test_which_draws_reveal_a_card_for_the_lineup(rank):
    game = play(stacked_lineup(["7D KC 6S 3H QD 2C QH", ""], rank + ("C" if rank == "6" else "S")), "stock")
    assert game.events[-1].type == "flip"
    assert game.events[-1].placed == (rank in "A346")


def test_a_duplicate_flips_its_slot_and_the_revealed_card_is_discarded_on_top():
    game = play(stacked_lineup(["2C KC", ""], "AD QS 2D"), "stock stock stock")
    assert game.observe(0).to_view()["discard"] == ["QS", "2D", "KC"]


def test_a_chain_stops_at_a_slot_that_is_already_flipped():
    state = play(stacked_lineup(["KC 3C 2C", ""], "2D", chain=True), "stock").observe(0).to_view()
    assert (state["lineups"][0], state["face_down"][0], state["discard"]) == ([2, 3], [1, 4, 5, 6, 7], ["2C"])


def test_nothing_is_flipped_once_the_lineup_is_complete():
    game = play(stacked_lineup(["2C 3C 4C 5C 6C 7C KC", "", ""], "AD", chain=True), "stock")
    assert (game.ending, game.places, game.observe(0).to_view()["face_down"][0]) == ("win", (1, 2, 2), [7])


def test_the_empty_discard_pile_cannot_be_chosen():
    game = stacked_lineup(["", ""], "KS")
    assert game.legal == ("stock",)
    assert play(game, "stock").legal == ("stock", "discard")


def test_the_turn_limit_places_by_the_size_of_the_lineups():
    game = play(stacked_lineup(["KC", "KD 3C", ""], "AD 2D", max_turns=2), "stock stock")
    assert (game.ending, game.places) == ("turn_limit", (2, 1, 3))


def replayed_with_limit(game, turns):
    again = table("lineup", game.players, max_turns=turns).new_game(
        game.deck, lambda cards, number: game.reshuffles[number]
    )
    return play(again, " ".join(game.moves[:turns]))


def test_a_stalemate_is_checked_before_the_turn_limit():
    games = (list(random_positions(table("lineup", 4), seed))[-1] for seed in range(50))
    game = next(game for game in games if game.ending == "stalemate")
    assert replayed_with_limit(game, len(game.moves)).ending == "stalemate"
    assert replayed_with_limit(game, len(game.moves) - 1).ending == "turn_limit"


def test_a_reshuffle_leaves_the_top_discard_and_comes_after_the_check_for_the_end():
    game = next(game for seed in range(50) for game in random_positions(table("lineup", 4), seed) if game.reshuffles)
    before = replayed_with_limit(game, len(game.moves))
    assert (before.ending, before.reshuffles, before.observe(0).to_view()["stock_size"]) == ("turn_limit", (), 0)
    *under, top = before.observe(0).to_view()["discard"]
    assert (game.observe(0).to_view()["discard"], sorted(game.reshuffles[0])) == ([top], sorted(under))


def seat_zero_wins_at_once(*forfeiters):
    game = stacked_lineup(["2C 3C 4C 5C 6C 7C KC", "", "", ""], "AD", chain=True)
    players = [Crasher() if seat in forfeiters else RandomStrategy(table("lineup", 4), {}) for seat in range(4)]
    return referee(game, players, [1, 2, 3, 4], list("abcd"), "1", "1")


@pytest.mark.parametrize(
    ("forfeiters", "places", "won"),
    [
        ((), [1, 2, 2, 2], 0),
        ((0,), [4, 1, 1, 1], None),
        ((2,), [1, 2, 4, 2], 0),
        ((0, 2), [3, 1, 3, 1], None),
        ((0, 1, 2), [2, 2, 2, 1], 3),
        ((0, 1, 2, 3), [1, 1, 1, 1], None),
    ],
)
def test_forfeiters_share_the_last_place(forfeiters, places, won):
    record = seat_zero_wins_at_once(*forfeiters)
    assert (record.places, winner(record.ending, record.places)) == (places, won)
    assert tuple(fault.seat for fault in record.faults) == forfeiters


def test_after_a_forfeit_in_play_the_rest_keep_their_order():
    for seed in range(5):
        record = refereed(table("holdup", 4, finish="last"), seed, {1: Crasher(at_start=False)})
        *_, game = positions(record)
        assert [(fault.seat, fault.kind) for fault in record.faults] == [(1, "crash")]
        assert record.places == [
            4 if seat == 1 else place - (place > game.places[1]) for seat, place in enumerate(game.places)
        ]


def test_the_pages_example_of_points():
    rows = page_table("| Seat | Cards left")
    left = [row[1].split() for row in rows]
    for scoring, column in (("cards", 2), ("pips", 4)):
        # Seat 0 is about to lay the King of spades, which is its last card.
        rest = {card for cards in left for card in cards} | {"KS"}
        sizes = [1, *map(len, left[1:])]
        seen = position(rules={"scoring": scoring}, hand="KS", table=sorted(set(RANK) - rest), hand_sizes=sizes)
        samples = (seen.sample(random.Random(seed)) for seed in range(5000))
        game = next(game for game in samples if all(set(game.hand(seat)) == set(left[seat]) for seat in (1, 2, 3)))
        game.apply("KS")
        assert game.points == tuple(int(row[column]) for row in rows)
        assert game.places == tuple(int(row[column + 1]) for row in rows)


def test_with_any_opening_seat_0_begins_and_may_have_to_pass():
    game = stacked_holdup(["", "7C 7S", "7D", "7H"], opening="any")
    assert (game.seat, game.legal) == (0, ("pass",))
    assert (play(game, "pass").seat, game.legal) == (1, ("7C", "7S"))


@pytest.mark.parametrize("scoring", ["cards", "pips"])
def test_a_forfeit_costs_the_points_of_the_whole_hand_and_the_last_place(scoring):
    for seed in range(8):
        record = refereed(table("holdup", 4, scoring=scoring), seed, {1: Crasher()})
        *_, game = positions(record)
        whole_hand = 13 if scoring == "cards" else sum(RANK[card] for card in record.deck[1::4])
        assert record.points == [game.points[0], whole_hand, *game.points[2:]]
        assert record.places[1] == 4


def test_a_record_with_other_points_does_not_verify():
    record = refereed(table("holdup", 4, scoring="pips"), 1)
    record.points[0] += 1
    with pytest.raises(CheckFailed, match="the points are"):
        verify(record)


def test_points_cannot_go_with_playing_to_the_last():
    with pytest.raises(InputError, match="cannot go with finish=last"):
        table("holdup", 4, scoring="pips", finish="last")


if __name__ == "__main__":
    for players in (2, 3, 4):
        counts = [stalemates(players, chain, 5000) for chain in (False, True)]
        print(f"| {players} |", *(f"{count:,} ({count / 5000:.1%}) |" for count in counts))
