"""A Seven Up bot that searches: it guesses the hidden cards many times, and plays each move out on every guess."""

from sevenup_cli import Bot, Estimate, LineupObservation, Observation, evaluate


class SearchBot(Bot[Observation]):
    """Takes a quick look at every move, and a longer one if the best two are close.

    `samples` is the number of guesses in the quick look. Set it in bot.yaml, or try `./mine@samples=400`.
    """

    def __init__(self, samples: int = 100) -> None:
        self.samples = samples

    def choose(self, observation: Observation) -> str:
        # `observation.events` lists all that has happened in this game. `evaluate` reads the passes from it.
        if isinstance(observation, LineupObservation):
            return choose_at_lineup(observation)
        estimates = self.search(observation, self.samples)
        if is_close(estimates):
            estimates = self.search(observation, 4 * self.samples)
        return max(estimates, key=lambda move: estimates[move].value)

    def search(self, observation: Observation, samples: int) -> dict[str, Estimate]:
        """The expected score of each legal move, from 0 to 1."""
        # `self.rng` is seeded for each game, so the bot plays a game the same way every time.
        return evaluate(observation, samples=samples, seed=self.rng.getrandbits(32))


def is_close(estimates: dict[str, Estimate]) -> bool:
    """Whether the best move's lead over the next one could be luck."""
    best, second, *_ = sorted(estimates.values(), key=lambda estimate: estimate.value, reverse=True)
    return best.value - second.value < best.margin


def choose_at_lineup(observation: LineupObservation) -> str:
    """Take the top discard if our line-up lacks it. Lineup is so much luck that a short search does worse."""
    rank = "A23456789TJQK".index(observation.discard[-1][0]) + 1
    if rank <= 7 and rank not in observation.lineups[observation.seat]:
        return "discard"
    return "stock"
