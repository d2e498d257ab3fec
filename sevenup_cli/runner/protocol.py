"""The bot protocol of docs/reference/protocol.md: the referee's messages, and what it makes of a bot's replies."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from sevenup_cli.config.settings import Limits
from sevenup_cli.games.cards import parse_card
from sevenup_cli.games.game import Event, Outcome, Setup, View
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.diagnosis import BREAKPOINT_ADVICE
from sevenup_cli.runner.process.interface import MAX_LINE
from sevenup_cli.util.text import plain, quote, shorten

Message = dict[str, Any]
PROTOCOL = 1
_encode_json = msgspec.json.Encoder().encode
_MOST_EVENTS_KEPT = 20_000
_events_by_id: dict[int, tuple[Event, Message]] = {}
"""Games share their events, so each is converted once. Holding the event keeps its id from being used again."""


def encode(message: Message) -> bytes:
    """Return one line of compact ASCII.

    Only `hello` can hold other text, in the bot's options, so only it is escaped.
    """
    if message["type"] == "hello":
        return json.dumps(message, separators=(",", ":")).encode() + b"\n"
    return _encode_json(message) + b"\n"


def hello(setup: Setup, limits: Limits, options: Mapping[str, Any]) -> Message:
    return {
        "type": "hello",
        "protocol": PROTOCOL,
        "variant": setup.variant.name,
        "players": setup.players,
        "rules": setup.rules.to_dict(),
        "move_time": limits.move_time,
        "time_bank": limits.time_bank,
        "options": options,
    }


def start(view: View, seed: int) -> Message:
    return {"type": "start", "seat": view.seat, "seed": seed}


def turn(number: int, legal: tuple[str, ...], view: View) -> Message:
    return {"type": "turn", "id": number, "legal": legal, "view": view.fields(), "events": _new_events(view)}


def end(outcome: Outcome, view: View) -> Message:
    message: Message = {"type": "end", "ending": outcome.ending, "places": outcome.places}
    if outcome.points is not None:
        message["points"] = outcome.points
    message["events"] = _new_events(view)
    return message


def _new_events(view: View) -> list[Message]:
    """Return the events that this seat has not been told yet. Their dicts are shared, and must not be changed."""
    events = view.new_events()
    try:
        return [_events_by_id[id(event)][1] for event in events]
    except KeyError:
        if len(_events_by_id) >= _MOST_EVENTS_KEPT:
            _events_by_id.clear()
        _events_by_id.update((id(event), (event, event.to_dict())) for event in events)
        return [_events_by_id[id(event)][1] for event in events]


READY = '{"type":"ready"}'
_LOG_TO_STDERR = "Stdout is for the protocol alone: log to stderr."


class _Answer(msgspec.Struct):
    id: int
    move: str


_decode_answer = msgspec.json.Decoder(_Answer).decode


def check_ready(line: bytes) -> None:
    """Raise a `malformed` fault unless this line is a proper answer to `hello`."""
    if _json_object(line, READY).get("type") != "ready":
        raise BotFault(
            "malformed", f"it answered hello with {_quoted(line)}", f"Answer hello with {READY}. {_LOG_TO_STDERR}"
        )


def read_move(line: bytes, turn: int, legal: Sequence[str]) -> str:
    """Return the move in the answer to the turn with this id. Raises a `malformed` or `illegal` fault."""
    try:
        answer = _decode_answer(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return _read_unusual_move(line, turn, legal)
    # That decoder does not look inside the fields that it skips, so other text than ASCII needs a closer look.
    if answer.id == turn and answer.move in legal and len(line) <= MAX_LINE and line.isascii():
        return legal[legal.index(answer.move)]
    return _read_unusual_move(line, turn, legal)


def _read_unusual_move(line: bytes, turn: int, legal: Sequence[str]) -> str:
    """Read a move the slow way, which says what is wrong. A spare field may hold NaN or a lone surrogate."""
    reply = _json_object(line, '{"id":1,"move":"7H"}')
    if "move" not in reply:
        advice = f"Answer a turn with {_example(turn, legal)}, and start, end and unknown messages with nothing."
        if reply.keys() == {"id"}:
            advice = f"Its code may have chosen no move: JavaScript leaves out a value that is undefined. {advice}"
        raise BotFault("malformed", f"its answer has no 'move': {_quoted(line)}", f"{advice} {_LOG_TO_STDERR}")
    if reply.get("id") != turn or reply["id"] is True:  # Python takes True for 1.
        advice = f"Repeat the turn's id as a number, like {_example(turn, legal)}, and answer each turn once."
        raise BotFault("malformed", f"its answer to turn id {turn} has the wrong 'id': {_quoted(line)}", advice)
    move = reply["move"]
    if move not in legal:
        detail = f"it played {_described(move)}, but the legal moves were {', '.join(legal)}"
        raise BotFault("illegal", detail, _advice_on_illegal(move, legal))
    return legal[legal.index(move)]


def _json_object(line: bytes, example: str) -> dict[str, Any]:
    if len(line) > MAX_LINE:
        raise BotFault(
            "malformed", "it wrote a line of over 64 KiB", f"End each answer with a newline. {_LOG_TO_STDERR}"
        )
    try:
        reply = json.loads(line.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise BotFault("malformed", f"it wrote {_quoted(line)}, which is not UTF-8", "Write UTF-8.") from None
    except (ValueError, RecursionError):
        raise _not_json(line) from None
    if not isinstance(reply, dict):
        advice = f"Answer with an object, like {example}. {_LOG_TO_STDERR}"
        raise BotFault("malformed", f"it wrote {_quoted(line)}, which is not a JSON object", advice)
    return reply


def _not_json(line: bytes) -> BotFault:
    text = line.strip()
    if re.match(rb"> .*\(\d+\).*\(\)|\(Pdb\)|--(Return|Call)--", text):
        what = "not JSON"
        advice = BREAKPOINT_ADVICE
    elif re.match(rb"\{\s*'", text):
        what = "a Python dict rather than JSON"
        advice = "Print json.dumps(reply): JSON has double quotes."
    elif re.match(rb"\{\s*\w+\s*:", text):
        what = "an object with bare keys rather than JSON"
        advice = "Print JSON.stringify(reply): keys need quotes."
    elif text.startswith(b"{") and text.count(b"{") > text.count(b"}"):
        what = "the start of pretty-printed JSON"
        advice = "Write each answer on one line, with no indent."
    elif re.search(rb"\}\s*\{", text):
        what = "two objects on one line"
        advice = "End each answer with a newline."
    else:
        what = "not JSON"
        advice = f"If this is a banner or debug text, move it. {_LOG_TO_STDERR}"
    return BotFault("malformed", f"it wrote {_quoted(line)}, which is {what}", advice)


def _advice_on_illegal(move: object, legal: Sequence[str]) -> str:
    if move == {}:
        return "Answer with one of the strings in 'legal'. In JavaScript, {} is often a Promise that lacks an 'await'."
    if isinstance(move, str):
        meant = parse_card(move) or move.strip().lower()
        if meant in legal:
            return f"It probably meant '{meant}': answer with a string exactly as it stands in 'legal'."
        if meant == "pass":
            return "A bot that can play must. The referee passes for one that cannot."
        if parse_card(move):
            return "That card is not in its hand, or does not fit on the table yet. Choose from 'legal'."
    if isinstance(move, str | int) and re.fullmatch(r"\d\d?", str(move)):
        index = int(move)
        meant = f", so it probably meant '{legal[index]}'" if index < len(legal) else ""
        return f"That looks like an index{meant}. Answer with the string itself, legal[index]."
    if move is None:
        return "The code that chooses a move probably returned nothing on this path."
    return "Answer with one of the strings in 'legal'."


def _described(move: object) -> str:
    if isinstance(move, str):
        return quote(move, 40)
    if isinstance(move, list):
        return "a list"
    if isinstance(move, dict):
        return "an object"
    return plain(shorten(json.dumps(move), 40))


def _example(turn: int, legal: Sequence[str]) -> str:
    return f'{{"id":{turn},"move":"{legal[0]}"}}'


def _quoted(line: bytes) -> str:
    return quote(line[:400].decode(errors="replace").strip())
