"""One suite for every variant, table size and rule, against a slow and literal reading of the rules."""

import copy
import dataclasses
import pickle
import random
from collections import Counter

import pytest
from support.naive import NAIVE, rank
from support.playing import EVERY_TABLE, Crasher, deal, random_positions, refereed, table

from sevenup_cli.errors import IllegalMove
from sevenup_cli.games.cards import DECK
from sevenup_cli.games.game import View
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.referee.records import from_lines, positions, to_lines

ANY_MOVE = [*DECK, "pass", "stock", "discard", "", "7h", "1"]
every_table = pytest.mark.parametrize("setup", EVERY_TABLE, ids=str)


def side_by_side(setup, seed):
    """Each position of a random game, with the naive game that has been given the same moves."""
    naive = None
    for game in random_positions(setup, seed):
        if naive is None:
            naive = NAIVE[game.name](game)
        else:
            naive.apply(game.moves[-1])
        yield game, naive


def test_every_variant_and_option_is_covered():
    for variant in VARIANTS.values():
        tables = [setup for setup in EVERY_TABLE if setup.variant is variant]
        assert {setup.players for setup in tables} == set(range(2, variant.max_players + 1))
        assert all(len({getattr(setup.rules, name) for setup in tables}) > 1 for name in variant.options)


def test_the_games_reach_every_ending_and_a_reshuffle():
    games = [list(random_positions(setup, seed))[-1] for setup in EVERY_TABLE for seed in range(4)]
    assert {game.ending for game in games} == {"win", "stalemate", "turn_limit"}
    assert any(game.reshuffles for game in games)


@every_table
def test_games_follow_the_naive_rules_to_the_same_end(setup):
    for seed in range(4):
        for game, naive in side_by_side(setup, seed):
            assert len(game.moves) <= naive.longest()
            assert game.observe(game.seat).to_view() == naive.state(game.seat)
            if naive.result is None:
                assert (game.seat, list(game.legal)) == (naive.seat, naive.legal())
        assert (game.ending, list(game.places)) == naive.result
        assert game.points == naive.points
        assert [event.to_dict() for event in game.events] == naive.events


@every_table
def test_cards_are_conserved(setup):
    for game, naive in side_by_side(setup, 0):
        states = [game.observe(seat).to_view() for seat in range(setup.players)]
        assert Counter(naive.cards_in(states)) == Counter(DECK * setup.rules.to_dict().get("decks", 1))


@every_table
def test_exactly_the_legal_moves_are_accepted(setup):
    def snapshot(game):
        return copy.deepcopy([game.seat, game.legal, game.moves, len(game.events), game.observe(game.seat).to_view()])

    for game in random_positions(setup, 1):
        if len(game.moves) % 7 and game.legal:
            continue
        before = snapshot(game)
        for move in ANY_MOVE:
            if move in game.legal:
                twin = deal(setup, 1).new_game()
                for made in [*game.moves, move]:
                    twin.apply(made)
            else:
                with pytest.raises(IllegalMove):
                    game.apply(move)
        assert snapshot(game) == before


@every_table
@pytest.mark.parametrize("players", [{}, {0: Crasher(), 1: Crasher(at_start=False)}], ids=["clean", "forfeits"])
def test_a_record_replays_to_the_same_result(setup, players):
    record = refereed(setup, 2, players)
    assert to_lines([record]) == to_lines([refereed(setup, 2, players)])
    *_, game = positions(*from_lines(to_lines([record])))
    assert (game.moves, game.ending, list(map(list, game.reshuffles))) == (
        record.moves,
        record.ending,
        record.reshuffles,
    )
    assert players or list(game.places) == record.places


def everything_about(game):
    seen = [game.observe(seat) for seat in range(game.players)]
    return seen, game.seat, game.legal, game.moves[:], game.deck, game.reshuffles, game.outcome


def play_out(game, seed):
    rng = random.Random(seed)
    while game.legal:
        game.apply(rng.choice(game.legal))
    return game


@every_table
@pytest.mark.parametrize(
    "duplicate",
    [lambda game: game.copy(), copy.copy, copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))],
    ids=["copy", "shallow", "deep", "pickle"],
)
def test_a_copy_plays_on_as_its_original_would_and_leaves_it_alone(setup, duplicate):
    game = deal(setup, 5).new_game()
    while game.legal and len(game.moves) < 9:
        game.apply(game.legal[0])
    before = everything_about(game)
    twin = play_out(duplicate(game), 1)
    assert everything_about(game) == before
    assert everything_about(play_out(game, 1)) == everything_about(twin)


@every_table
def test_what_a_seat_is_given_cannot_be_used_to_change_a_game(setup):
    game = play_out(deal(setup, 6).new_game(), 6)
    seen = game.observe(0)
    assert hash(seen) == hash(game.observe(0))  # Only a value that is immutable all the way down has a hash.
    for frozen, field in ((seen, "seat"), (seen.events[0], "seat"), (seen.rules, next(iter(game.options)))):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(frozen, field, 1)
    untouched = copy.deepcopy(seen.to_view())
    for value in seen.to_view().values():
        for part in value if isinstance(value, list) else []:
            if isinstance(part, list | dict):
                part.clear()
    assert game.observe(0).to_view() == untouched


@every_table
def test_the_protocols_form_of_an_observation_reads_back_the_same(setup):
    for game in random_positions(setup, 7):
        if game.legal and len(game.moves) in (0, 5, 24):
            game.announce_forfeit(1)
            seen = game.observe(game.seat)
            events = setup.read_events([{"type": "novelty"}, *(event.to_dict() | {"new": 1} for event in seen.events)])
            assert setup.read_view(seen.to_view(), list(seen.legal), events) == seen


def shown_to(seat, game, moves):
    """All that a seat is shown up to these moves, or None if they are not possible with this deck."""
    view, shown = View(game, seat), []
    for move in [*moves, None]:
        if not game.legal or (move and move not in game.legal):
            return None
        shown.append(
            copy.deepcopy([view.observe().to_view(), view.new_events(), game.legal if game.seat == seat else None])
        )
        if move:
            game.apply(move)
    return shown


@every_table
def test_hidden_cards_change_nothing_that_a_seat_is_shown(setup):
    rng, dealt, compared = random.Random(0), deal(setup, 3), 0
    for game, naive in side_by_side(setup, 3):
        if len(game.moves) not in (0, 1, 9, 30) or not game.legal:
            continue
        seat = game.seat
        known = naive.seen_by(seat) | {setup.rules.to_dict().get("opening")}
        hidden = [index for index, card in enumerate(dealt.deck) if card not in known]
        expected = shown_to(seat, dealt.new_game(), game.moves)
        # A full shuffle soon contradicts a pass or a stalemate check, so single swaps are tried as well.
        for moved in (hidden, *(rng.sample(hidden, 2) for _ in range(3) if len(hidden) > 1)):
            other = copy.copy(dealt)
            other.deck = list(dealt.deck)
            for source, target in zip(moved, moved[1:] + moved[:1], strict=True):
                other.deck[target] = dealt.deck[source]
            if shown := shown_to(seat, other.new_game(), game.moves):
                assert shown == expected
                compared += other.deck != dealt.deck
    assert compared >= 3


def only_flips_are_left(naive):
    """Whether the piles hold nothing that a line-up lacks, so that the game goes on for duplicates alone."""
    ranks = {rank(card) for card in naive.stock + naive.discard if rank(card) <= 7}
    return naive.result is None and all(ranks <= set(lineup) for lineup in naive.lineups)


def test_a_duplicate_that_can_flip_a_slot_puts_off_the_stalemate():
    rare = [bool(game.legal) for game, naive in side_by_side(table("lineup", 3), 1688) if only_flips_are_left(naive)]
    assert rare
    assert all(rare)
