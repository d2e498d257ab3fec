"""Writes the public events of a game as short words, reads them back, and finds a game in which they happened.

A word is `SEAT:WHAT`. docs/reference/review.md lists the words.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import TypeVar

from sevenup_cli.errors import InputError
from sevenup_cli.games.cards import RANK, parse_card
from sevenup_cli.games.game import Event, Forfeit, Game, Observation
from sevenup_cli.games.holdup import PASS, HoldupObservation, Pass, Play
from sevenup_cli.games.lineup import DISCARD, SLOTS, STOCK, Draw, Flip, Reshuffled
from sevenup_cli.games.variants import VARIANTS
from sevenup_cli.util.text import quote

AnyObservation = TypeVar("AnyObservation", bound=Observation)
_NO_SUCH_GAME = "these events do not lead to this position. Give every event from the start, or remove 'history'."


def history_text(events: Sequence[Event]) -> str:
    return " ".join(map(_word_for, events))


def _word_for(event: Event) -> str:
    match event:
        case Play() | Pass():
            return f"{event.seat}:{event.move}"
        case Draw():
            return f"{event.seat}:{event.source}:{event.card}"
        case Flip():
            return f"{event.seat}:flip{event.slot}:{event.card}"
        case Forfeit():
            return f"{event.seat}:{event.type}"
    return event.type


def with_history(seen: AnyObservation, text: str) -> AnyObservation:
    """Return a position that was written by hand, with the events that led to it.

    Raises `InputError` if they cannot be read, or if no game with these events reaches the position.
    """
    collected: list[set[int]] = [set() for _ in range(seen.players)]
    events: list[Event] = []
    for word in text.replace(",", " ").split():
        event = _read_event(word.lower(), collected)
        if event is None or not isinstance(event, (*VARIANTS[seen.variant].event_types, Forfeit)):
            examples = "0:7H or 1:pass" if isinstance(seen, HoldupObservation) else "0:stock:4D or 0:flip4:KS"
            raise InputError(f"{quote(word)} is not an event at this table. Write events like {examples}.")
        events.append(event)
    seen = replace(seen, events=tuple(events))
    replayed(seen)
    return seen


def _read_event(word: str, collected: list[set[int]]) -> Event | None:
    """Return the event that a word stands for, if any. `collected` follows the ranks in each seat's line-up."""
    if word == Reshuffled.type:
        return Reshuffled()
    parts = re.fullmatch(r"([0-9]{1,2}):(\w+)(?::(\w+))?", word)
    if parts is None or int(parts[1]) >= len(collected):
        return None
    seat = int(parts[1])
    action = parts[2]
    card = parse_card(parts[3] or action)
    if not parts[3]:
        return Play(seat, card) if card else {PASS: Pass(seat), Forfeit.type: Forfeit(seat)}.get(action)
    if card is None:
        return None
    placed = RANK[card] <= SLOTS and RANK[card] not in collected[seat]
    collected[seat].add(RANK[card])
    if slot := re.fullmatch(r"flip([1-7])", action):
        return Flip(seat, int(slot[1]), card, placed)
    return Draw(seat, action, card, placed) if action in (STOCK, DISCARD) else None


def replayed(seen: Observation) -> Game:
    """Return a game that was played from its deal, with just the events of `seen`, and is now in that position.

    Raises `InputError` if there is none.
    """
    try:
        game = _replay(seen.sample(Random(0)), seen.events)
    except (InputError, LookupError, ValueError, StopIteration):  # The games take their own history on trust.
        raise InputError(_NO_SUCH_GAME) from None
    reached = game.observe(seen.seat)
    if (reached.events, reached.legal, reached.to_view()) != (seen.events, seen.legal, seen.to_view()):
        raise InputError(_NO_SUCH_GAME)
    return game


def _replay(sample: Game, events: Sequence[Event]) -> Game:
    """Deal the cards of a sample again, and make its moves."""
    game = type(sample)(sample.players, sample.rules, sample.deck, lambda _, number: sample.reshuffles[number])
    moves = iter(sample.moves)
    while len(game.events) < len(events):
        event = events[len(game.events)]
        if isinstance(event, Forfeit):
            game.announce_forfeit(event.seat)
        else:
            game.apply(next(moves))
    return game
