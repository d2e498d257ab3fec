"""A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.

Stdout belongs to the referee, so log with `print(..., file=sys.stderr)`.
"""
# mypy: allow-any-generics

import json
import random
import sys


def rank(card: str) -> int:
    """1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH"."""
    return "A23456789TJQK".index(card[0]) + 1


def choose_holdup(legal: list[str], view: dict) -> str:
    """Lay the card that leads toward the farthest card of our own.

    view: {"seat": 0, "hand": ["2C", "6H"], "rows": [{"suit": "H", "low": 7, "high": 8}], "hand_sizes": [2, 3]}
    """

    def reach(card: str) -> int:
        same_side = [own for own in view["hand"] if own[1] == card[1] and (rank(own) - 7) * (rank(card) - 7) >= 0]
        return max(abs(rank(own) - 7) for own in same_side) - abs(rank(card) - 7)

    return max(legal, key=reach)


def choose_lineup(legal: list[str], view: dict) -> str:
    """Take the top discard if our line-up lacks it.

    view: {"seat": 0, "lineups": [[4, 5], []], "face_down": [[1, 2], [3]], "discard": ["KC"], "stock_size": 36}
    """
    top = rank(view["discard"][-1])
    return "discard" if top <= 7 and top not in view["lineups"][view["seat"]] else "stock"


def send(message: dict) -> None:
    print(json.dumps(message), flush=True)  # Without the flush, the referee never sees the line.


def main() -> None:
    choose, noise = choose_holdup, 0.0
    for line in sys.stdin.buffer:
        if not line.strip():
            continue
        message = json.loads(line)
        kind = message.get("type")
        if kind == "hello":
            choose = choose_lineup if message["variant"] == "lineup" else choose_holdup
            noise = message["options"].get("noise", 0)
            send({"type": "ready"})
        elif kind == "start":
            random.seed(message["seed"])  # So that a game can be played again, move for move.
        elif kind == "turn":
            # message["events"] lists what has happened since our last turn, such as {"type": "pass", "seat": 2}.
            legal = message["legal"]
            move = random.choice(legal) if random.random() < noise else choose(legal, message["view"])
            send({"id": message["id"], "move": move})
        elif kind == "bye":
            break
        # Other messages, such as "end", need no answer.


if __name__ == "__main__":
    main()
