"""Trains the networks of `master`, and writes their weights into the package."""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import trange

from sevenup_cli.engine.holdup.features import FEATURES
from sevenup_cli.engine.network import WEIGHTS
from sevenup_cli.games.game import Setup
from sevenup_cli.games.holdup import Holdup
from sevenup_cli.training.float_network import exported, imported, new_weights
from sevenup_cli.training.learning import learn


class Recipe(NamedTuple):
    """How one network is trained. A table that is listed twice in `setups` gets twice the games."""

    steps: int
    setups: list[Setup]
    starts_from: str | None = None


def _tables(seats: tuple[int, ...], **rules: object) -> list[Setup]:
    return [Setup.of(Holdup, players, rules) for players in seats]


def _points_tables(scoring: str) -> list[Setup]:
    return _tables((3, 3, 4, 4, 4, 4, 4, 4, 4, 5, 6), scoring=scoring) + _tables(
        (2, 4, 6, 8, 11), scoring=scoring, decks=2
    )


_ONE_DECK = _tables((3, 3, 4, 4, 4, 4, 4, 5, 6)) + _tables((3, 4, 5, 6), finish="last") + _tables((4,), opening="any")
_TWO_DECKS = _tables((2, 3, 4, 4, 4, 4, 4, 4, 4, 4, *range(5, 13)), decks=2) + _tables(
    (3, 4, 6, 8, 11), decks=2, finish="last"
)
RECIPES = {
    "master_one_deck": Recipe(32_000, _ONE_DECK),
    "master_two_decks": Recipe(30_000, _TWO_DECKS),
    "master_cards": Recipe(9000, _points_tables("cards"), starts_from="master_one_deck"),
    "master_pips": Recipe(9000, _points_tables("pips"), starts_from="master_cards"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sevenup_cli.training", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RECIPES, default=list(RECIPES), help="the networks to train")
    parser.add_argument("--share", type=float, default=1.0, help="the share of the games to play (default: all)")
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="another folder for the weights")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        steps, setups, starts_from = RECIPES[name]
        weights = new_weights(FEATURES.size, np.random.default_rng(1))
        if starts_from:
            layers = imported(json.loads((arguments.out / f"{starts_from}.json").read_bytes()))
            np.copyto(weights, layers, where=layers.any(axis=1, keepdims=True))
        learn(setups, weights, trange(1, 2 + round(steps * arguments.share), desc=name))
        (arguments.out / f"{name}.json").write_text(json.dumps(exported(weights), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
