"""The least that Python needs for the same work, with none of sevenup's code."""

import json
import random
import subprocess
import sys
import time

ECHO_BOT = """\
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "turn":
        print(json.dumps({"id": message["id"], "move": message["legal"][0]}), flush=True)
    elif message["type"] == "hello":
        print('{"type":"ready"}', flush=True)
"""


def bare_pipe_rate(exchanges):
    """A turn-sized line to each of four Python children in turn, and its answer: no rules, deadline or storage."""
    rows = [{"suit": suit, "low": 5, "high": 9} for suit in "CHS"]
    view = {"seat": 1, "hand": ["3C", "TC", "7D", "QD", "4H", "KH", "AS", "TS"], "rows": rows, "hand_sizes": [8] * 4}
    events = [{"type": "play", "seat": number % 4, "card": "5S"} for number in range(6)]
    turn = {"type": "turn", "legal": ["TC", "7D", "4H"], "view": view, "events": events}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    children = [subprocess.Popen([sys.executable, "-c", ECHO_BOT], **pipes) for _ in range(4)]
    for number in range(-4, exchanges):
        if number == 0:
            started = time.perf_counter()
        child = children[number % 4]
        child.stdin.write(json.dumps(turn | {"id": number}).encode() + b"\n")
        child.stdin.flush()
        json.loads(child.stdout.readline())
    seconds = time.perf_counter() - started
    for child in children:
        child.communicate()
    return exchanges / seconds


def plain_loop_rate(games):
    """Four random players at holdup, with lists and a set: no referee, views or storage."""
    rng = random.Random(0)
    started = time.perf_counter()
    for _ in range(games):
        cards = [(suit, rank) for suit in range(4) for rank in range(1, 14)]
        rng.shuffle(cards)
        hands = [cards[first::4] for first in range(4)]
        turn = cards.index((2, 7)) % 4
        hands[turn].remove((2, 7))
        laid = {(2, 7)}
        while hands[turn]:
            turn = (turn + 1) % 4
            fits = [(s, r) for s, r in hands[turn] if r == 7 or (s, r - 1 if r > 7 else r + 1) in laid]
            if fits:
                laid.add(card := rng.choice(fits))
                hands[turn].remove(card)
    return games / (time.perf_counter() - started)
