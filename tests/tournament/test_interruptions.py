"""An update and a staged run survive being killed, and end with the same games as if left alone."""

import random
import shutil
import signal
import subprocess
import time

import pytest
from support.cluster import Cluster
from support.command import SEVENUP, sevenup, wait_until
from support.runs import stored_batches
from support.tournaments import assert_as_scheduled, field, games_in, league_file, play

pytestmark = pytest.mark.slow
WEEK_1 = field(a="random", b="greedy", c="tactician", d="random", e="greedy", f="random")
WEEK_2 = field(a="tactician", b="greedy", c="tactician", d="random", e="random", g="greedy")
SAMPLED = {"players": 3, "max_tables": 8, "batch_deals": 5}
LEAGUE = {"name": "League", "deals": 10}
LATER = [
    {"name": "Lineup", "variant": "lineup", "deals": 10},
    {"name": "Semi", "top": 4, "deals": 20},
    {"name": "Final", "top": 3, "deals": 100},
]


@pytest.mark.parametrize("workers", ["1", "2", "dask"])
def test_an_update_that_goes_on_to_a_final_is_killed_at_ten_random_moments(workers, start):
    flags = ["--workers", workers]
    if workers == "dask":
        cluster = Cluster(start)
        cluster.worker("first")
        flags = ["--scheduler", cluster.address]
    play(league_file(bots=WEEK_1, stages=[LEAGUE], **SAMPLED))
    shutil.copytree("run", "unbroken")
    file = league_file(bots=WEEK_2, stages=[LEAGUE, *LATER], **SAMPLED)
    play(file, "unbroken", update=True)
    words = ["tournament", file, "--out", "run", "--update", *flags]

    rng = random.Random(workers)
    batches = range(len(stored_batches("run")) + 1, len(stored_batches("unbroken")) - 10)
    endings = []
    for target in [0, 0, *sorted(rng.sample(batches, 8))]:
        runner = start(*SEVENUP, *words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if target:
            wait_until(lambda: len(stored_batches("run")) >= target)  # noqa: B023
        else:
            time.sleep(rng.uniform(0, 0.05))  # While it starts, or saves the new plan.
        runner.kill()
        endings.append(runner.wait())
    assert -signal.SIGKILL in endings and set(endings) <= {-signal.SIGKILL, 0}
    sevenup(*words)
    assert games_in("run") == games_in("unbroken")
    assert_as_scheduled()
