"""Trains the networks of `expert`, and writes their weights into the package."""

import argparse
import json
import statistics
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from sevenup_cli.games.game import Setup
from sevenup_cli.games.holdup import Holdup
from sevenup_cli.games.lineup import Lineup
from sevenup_cli.strategies.network import WEIGHTS
from sevenup_cli.training import holdup, lineup
from sevenup_cli.training.learning import GAMES_PER_STEP, learn
from sevenup_cli.training.model import Matrix, exported, imported, new_weights

_SEED = 1


class Recipe(NamedTuple):
    """How one network is trained. A table that is listed twice in `setups` gets twice the games."""

    simulator: ModuleType
    steps: int
    setups: list[Setup]
    starts_from: str | None = None
    """The network whose weights it starts from. Without one it starts from nothing."""


def _holdup_tables(seats: tuple[int, ...], **rules: object) -> list[Setup]:
    return [Setup.of(Holdup, players, rules) for players in seats]


def _points_tables(scoring: str) -> list[Setup]:
    return [
        *_holdup_tables((3, 3, 4, 4, 4, 4, 4, 4, 5, 6), scoring=scoring),
        *_holdup_tables((3, 4, 4, 5), scoring=scoring, opening="any"),
        *_holdup_tables((4, 8), scoring=scoring, decks=2),
    ]


_OTHER_TABLES = [
    *_holdup_tables((3, 3, 3, 5, 5, 6, 6)),
    *_holdup_tables((3, 4, 4, 5, 6), finish="last"),
    *_holdup_tables((2, 3, 4, 6, 8, 10, 12), decks=2),
    *_holdup_tables((4, 7, 9, 11), decks=2, finish="last"),
]
_LINEUP_TABLES = [
    Setup.of(Lineup, players, {"chain": chain, "max_turns": max_turns})
    for players in (2, 3, 4)
    for chain, max_turns in [(False, 300), (False, 300), (False, 300), (True, 300), (False, 8 * players)]
]
RECIPES = {
    "holdup_four": Recipe(holdup, 9000, _holdup_tables((4,))),
    "holdup": Recipe(holdup, 900, _OTHER_TABLES, starts_from="holdup_four"),
    "holdup_cards": Recipe(holdup, 600, _points_tables("cards"), starts_from="holdup"),
    "holdup_pips": Recipe(holdup, 600, _points_tables("pips"), starts_from="holdup"),
    "lineup": Recipe(lineup, 1500, _LINEUP_TABLES),
}


def _first_weights(recipe: Recipe, folder: Path) -> Matrix:
    """The network to start from is read from the output folder, or else from the package."""
    if recipe.starts_from is None:
        return new_weights(recipe.simulator.FEATURE_COUNT, np.random.default_rng(_SEED))
    file = folder / f"{recipe.starts_from}.json"
    if not file.exists():
        file = WEIGHTS / file.name
    return imported(json.loads(file.read_bytes()), recipe.simulator.FEATURE_COUNT)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sevenup_cli.training", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES), help="the networks to train")
    parser.add_argument("--share", type=float, default=1.0, help="the share of the games to play (default: all)")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="another folder for the weights")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        recipe = RECIPES[name]
        weights = _first_weights(recipe, arguments.out)
        steps = max(1, round(recipe.steps * arguments.share))
        rewards = list(tqdm(learn(recipe.simulator, recipe.setups, weights, steps, _SEED), name, steps, disable=None))
        file = arguments.out / f"{name}.json"
        file.write_text(json.dumps(exported(weights), separators=(",", ":")) + "\n")
        final_reward = statistics.fmean(rewards[-200:])
        print(f"{file}: about {steps * GAMES_PER_STEP:,} games, mean reward {final_reward:.4f} at the end")


if __name__ == "__main__":
    main()
