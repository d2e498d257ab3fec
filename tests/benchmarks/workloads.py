"""Uses the public library as a program would, and prints how much work it did in a second of processor time.

It runs as a script, so that any version of sevenup can be on the path: `workloads.py NAME VARIANT SEATS AMOUNT`.
Each workload gets ready, and returns the function to time, which returns how much it did.
"""

import random
import sys
import time

import sevenup_cli


def any_action(mask, rng):
    return rng.choice(mask.nonzero()[0])


def pettingzoo(variant, seats, games):
    env = sevenup_cli.rl.aec_env(variant, seats)
    rng = random.Random(0)

    def steps():
        taken = 0
        env.reset(seed=0)
        for _ in range(games):
            for _ in env.agent_iter():
                seen, _, is_over, _, _ = env.last()
                env.step(None if is_over else any_action(seen["action_mask"], rng))
                taken += 1
            env.reset()
        return taken

    return steps


def gymnasium(variant, seats, games):
    env = sevenup_cli.rl.gym_env(variant, players=seats)
    rng = random.Random(0)

    def play():
        for number in range(games):
            _, info = env.reset(seed=None if number else 0)
            is_over = False
            while not is_over:
                _, _, is_over, _, info = env.step(any_action(info["action_mask"], rng))
        return games

    return play


def random_game(variant, seats, seed):
    """Yields one game before each of its moves."""
    rng = random.Random(seed)
    game = sevenup_cli.new_game(variant, seats, seed=seed)
    while game.legal:
        yield game
        game.apply(rng.choice(game.legal))


def moves(variant, seats, games):
    return lambda: sum(1 for seed in range(games) for _ in random_game(variant, seats, seed))


def at_decisions(call, every=1):
    """Makes a workload that calls this with the observations of random games."""

    def workload(variant, seats, games):
        turns = (game for seed in range(games) for game in random_game(variant, seats, seed))
        seen = [game.observe(game.seat) for game in turns if len(game.legal) > 1][::every]
        call(seen[0])  # It loads what it needs.
        return lambda: sum(1 for _ in map(call, seen))

    return workload


class FirstMove(sevenup_cli.Bot):
    def choose(self, observation):
        return observation.legal[0]


def bot_class(variant, seats, games):
    deals = max(1, games // seats)
    run_match = sevenup_cli.run_match

    def play():
        run_match([FirstMove, *["random"] * (seats - 1)], variant=variant, deals=deals, seed="bench", workers=1)
        return deals * seats

    return play


WORKLOADS = {
    "pettingzoo": pettingzoo,
    "gymnasium": gymnasium,
    "moves": moves,
    "sample": at_decisions(lambda seen: seen.sample(random.Random(0)), every=5),
    "encode": at_decisions(lambda seen: sevenup_cli.rl.encode(seen), every=2),
    "evaluate": at_decisions(lambda seen: sevenup_cli.evaluate(seen), every=200),
    "bot_class": bot_class,
}

if __name__ == "__main__":
    name, variant, seats, amount = sys.argv[1:]
    work = WORKLOADS[name](variant, int(seats), int(amount))
    started = time.process_time()
    done = work()
    print(done / (time.process_time() - started))
