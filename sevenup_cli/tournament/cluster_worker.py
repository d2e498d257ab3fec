"""What runs on a Dask worker: it unpacks the bots' folders, checks itself, and plays batches."""

import io
import pickle
import tarfile
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from distributed import Reschedule, SchedulerPlugin, WorkerPlugin, get_worker

from sevenup_cli import __version__
from sevenup_cli.bots.spec import BotSpec, ExternalBot, external_among
from sevenup_cli.errors import MachineError
from sevenup_cli.referee.players import BotFault
from sevenup_cli.runner.launch import without_sandbox_error
from sevenup_cli.runner.process.choice import SystemProcess
from sevenup_cli.runner.sandbox.choice import why_no_sandbox
from sevenup_cli.submissions.installing import try_handshake
from sevenup_cli.tournament.batch import Batch, Played, play_with_progress
from sevenup_cli.util.files import remove

_TRIES_TO_START = 8
_SECONDS_BETWEEN_REPORTS = 0.5


class WorkerReport(NamedTuple):
    """A batch as a worker played it. `never_started` gives the fault of each bot that did not once start there."""

    played: Played
    worker: str
    never_started: dict[str, str]


class BotsPlugin(WorkerPlugin):
    """Brings one run's bots to every worker, including those that join later, and plays that run's batches.

    The built copies travel as one tar, with their fetched packages. Dask's `UploadDirectory` would drop their run
    bits and empty folders.
    """

    def __init__(self, name: str, bots: Iterable[ExternalBot]) -> None:
        self.name = name
        self._root: Path | None = None
        self._unpacking_error = ""
        self._first_starts: dict[str, BotFault | None] = {}
        self._playing = False
        self._stopped = False
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=1) as tar:
            for bot in bots:
                if bot.owns_folder:
                    tar.add(bot.folder, bot.folder.name)
        self._archive = archive.getvalue()

    def setup(self, worker: Any) -> None:
        """Unpack the bots.

        Dask lets a worker play on whatever this raises, so a failure is kept for its first batch.
        """
        try:
            self._root = Path(tempfile.mkdtemp(prefix="sevenup-", dir=worker.local_directory)).resolve()
            with tarfile.open(fileobj=io.BytesIO(self._archive)) as tar:
                tar.extraction_filter = getattr(tarfile, "tar_filter", None)  # Early 3.10 and 3.11 lack it.
                tar.extractall(self._root)
        except Exception as error:
            self._unpacking_error = repr(error)
        self._archive = b""

    def teardown(self, worker: Any) -> None:
        self._stopped = True
        if self._playing:
            SystemProcess.kill_every_bot()
        if self._root:
            remove(self._root)

    def play(self, worker: Any, batch: Batch) -> WorkerReport:
        def advance(games: int) -> None:
            if self._stopped:  # Its bots were killed under it, so this batch must not become a result.
                raise Reschedule
            worker.log_event(self.name, {"games": games})

        self._playing = True
        try:
            batch = self._for_this_machine(batch, worker.address)
            never_started = self._never_started(batch)
            played = play_with_progress(batch, advance, _SECONDS_BETWEEN_REPORTS)
        finally:
            self._playing = False
        return WorkerReport(played, worker.address, never_started)

    def _for_this_machine(self, batch: Batch, address: str) -> Batch:
        """Return the batch with this machine's paths and sandbox."""
        if self._unpacking_error or not self._root:
            raise MachineError(
                f"the Dask worker {address} could not unpack the bots: {self._unpacking_error}. "
                "Give it room on its disk, or stop that worker."
            )
        if any(map(batch.environment.contains, external_among(batch.bots))) and (reason := why_no_sandbox()):
            raise without_sandbox_error(f"on the Dask worker {address}", reason)
        environment = replace(batch.environment, private=(*batch.environment.private, self._root))
        sent = [bot for bot in external_among(batch.bots) if bot.owns_folder]
        unpacked = {bot.name: replace(bot, folder=self._root / bot.folder.name) for bot in sent}
        return replace(batch, bots=tuple(unpacked.get(bot.name, bot) for bot in batch.bots), environment=environment)

    def _never_started(self, batch: Batch) -> dict[str, str]:
        """Try each bot before its first batch here. Once one has started, any later failure is its own."""
        faults = {}
        for bot in external_among(batch.bots):
            if bot.name not in self._first_starts:
                self._first_starts[bot.name] = fault_at_start(bot, batch, _TRIES_TO_START)
            if fault := self._first_starts[bot.name]:
                faults[bot.name] = str(fault)
        return faults


class Tidier(SchedulerPlugin):
    """Takes a run's bots off the cluster when its client is gone, even if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name = name
        self._client = client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.loop.add_callback(self._tidy, scheduler)

    async def _tidy(self, scheduler: Any) -> None:
        scheduler.remove_plugin(self.name)
        with suppress(ValueError):  # The run has taken them off itself.
            await scheduler.unregister_worker_plugin(None, self.name)


def play_on_worker(plugin_name: str, version: str, pickled_batch: bytes) -> WorkerReport:
    """Play one batch on a worker. The batch is unpickled last, since another version of sevenup might misread it."""
    worker = get_worker()
    if version != __version__ or worker.state.nthreads != 1:
        raise MachineError(f"the Dask worker {worker.address} must run sevenup {version}, with --nthreads 1.")
    plugin = worker.plugins[plugin_name]
    assert isinstance(plugin, BotsPlugin)
    return plugin.play(worker, pickle.loads(pickled_batch))


def fault_at_start(bot: BotSpec, batch: Batch, tries: int = 1) -> BotFault | None:
    """Return why a bot of the batch failed to start, if it did so every time."""
    try:
        try_handshake(bot, batch.setup, batch.environment)
    except BotFault as fault:
        return fault_at_start(bot, batch, tries - 1) if tries > 1 else fault
    return None
