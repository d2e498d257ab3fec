"""The one loop that plays every competition, and the pool of workers on this machine."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager

from sevenup_cli.plan.keys import BatchKey
from sevenup_cli.referee.timing import StarvedError
from sevenup_cli.runner.process.choice import SystemProcess
from sevenup_cli.tournament.batch import Batch, Played, Pool, play_with_progress
from sevenup_cli.tournament.competitions import Competition
from sevenup_cli.util.hooks import Advance, Hooks
from sevenup_cli.util.process_pool import process_pool, report_progress


@contextmanager
def local_pool(
    workers: int, advance: Advance, play: Callable[[Batch, Advance], Played] | None = None
) -> Iterator[Pool]:
    """Play on this machine. One worker is this process itself, which plays each batch as it is submitted."""
    with process_pool(workers, advance, before_exit=SystemProcess.kill_every_bot) as executor:
        is_here = workers == 1
        tell = advance if is_here else report_progress

        def submit(batch: Batch) -> "Future[Played]":
            return executor.submit(play or play_with_progress, batch, tell)

        yield Pool(submit, lambda: workers, spare=0 if is_here else workers)


PAUSES = (2.0, 10.0, 30.0)
"""The seconds to wait before each further try of a batch that a starved machine could not time."""
_POLL_SECONDS = 1.0


class Loop:
    """Plays a competition. After `max_time` no batch is begun, and those under way are played out."""

    def __init__(self, competition: Competition, pool: Pool, hooks: Hooks, max_time: float | None = None) -> None:
        self._competition = competition
        self._pool = pool
        self._hooks = hooks
        self._deadline = time.monotonic() + (max_time or math.inf)
        # A queued batch would begin after the deadline, so with one nothing is queued.
        self._spare = 0 if max_time else pool.spare
        self._pending: dict[Future[Played], Batch] = {}
        self._to_repeat: list[Batch] = []
        self._times_starved: Counter[BatchKey] = Counter()
        self._paused_until = 0.0
        self._has_warned_of_cores = False

    def run(self) -> None:
        """Play until the competition is finished, or the time is up.

        Raises `MachineError` if the machine fails, or stays starved. The results so far are handed over first.
        """
        while not self._competition.is_decided:
            self._submit()
            if self._pending:
                self._collect()
            elif self._to_repeat and time.monotonic() < self._deadline:
                time.sleep(max(0.0, min(self._paused_until, self._deadline) - time.monotonic()))
            else:
                return

    def _submit(self) -> None:
        window = self._pool.size() + self._spare
        while len(self._pending) < window and self._paused_until <= time.monotonic() < self._deadline:
            batch = self._to_repeat.pop(0) if self._to_repeat else self._competition.next_batch()
            if batch is None:
                return
            self._pending[self._pool.submit(batch)] = batch

    def _collect(self) -> None:
        done, _ = wait(self._pending, _POLL_SECONDS, FIRST_COMPLETED)
        # Whatever finished is handed over before a failure is raised.
        for future in sorted(done, key=lambda future: future.cancelled() or future.exception() is not None):
            batch = self._pending.pop(future)
            try:
                played = future.result()
            except StarvedError as error:
                self._repeat_later(batch, error)
                continue
            if "shared_core" in played.blocks[0].tally.machine and not self._has_warned_of_cores:
                self._has_warned_of_cores = True
                advice = "Use fewer --workers." if self._pool.size() > 1 else "Play one run at a time."
                self._hooks.warn(
                    "a table could not get a processor core of its own, since all are in use. That makes the run "
                    f"slower, but no bot is charged for waiting. {advice}"
                )
            self._competition.take(played)

    def _repeat_later(self, batch: Batch, error: StarvedError) -> None:
        tries = self._times_starved[batch.key]
        if tries == len(PAUSES):
            raise error
        if time.monotonic() >= self._paused_until:
            self._hooks.warn(f"the machine is too busy to time the bots. Trying again in {PAUSES[tries]:g} s.")
        self._times_starved[batch.key] += 1
        self._to_repeat.append(batch)
        self._paused_until = max(self._paused_until, time.monotonic() + PAUSES[tries])
