"""A pool of Dask workers. It is imported only for `--scheduler`, since Dask is an optional extra."""

import asyncio
import concurrent.futures
import logging
import pickle
import pkgutil
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask.config
import distributed
from dask.utils import parse_timedelta
from distributed.comm.core import CommClosedError
from distributed.versions import VersionMismatchWarning

from sevenup_cli import __version__
from sevenup_cli.bots.spec import BotSpec, external_among
from sevenup_cli.errors import InputError, MachineError
from sevenup_cli.tournament.batch import Batch, Played, Pool
from sevenup_cli.tournament.cluster_worker import BotsPlugin, Tidier, WorkerReport, fault_at_start, play_on_worker
from sevenup_cli.util.hooks import Advance, Warn
from sevenup_cli.util.text import plain, quote

_SPARE_BATCHES = 2
_STARTS_THAT_CLEAR_A_BOT = 3
_NO_WORKERS = "the Dask scheduler has no workers. Waiting for one: start it with 'dask worker ADDRESS --nthreads 1'."


class Scheduler:
    """A Dask scheduler that we are connected to, through `client`."""

    def __init__(self, address: str, warn: Warn) -> None:
        self.address = address
        self._warn = warn
        self._checked: set[str] = set()
        self._is_waiting = False
        self._patience = float(parse_timedelta(dask.config.get("distributed.comm.timeouts.connect")))
        self.client = _connect(address, min(self._patience, _MOST_SECONDS_TO_CONNECT))

    def workers(self) -> dict[str, int]:
        """Return the number of threads of each worker, by address.

        Raises `MachineError` if the scheduler does not answer.
        """
        if self.client.status != "running":
            raise self.lost()
        try:
            return dict(self.client.sync(self.client.nthreads, callback_timeout=self._patience))
        except _TIMEOUTS:
            raise MachineError(
                f"the Dask scheduler at {self.address} has not answered for {self._patience:g} s. "
                "Check its machine and the network, or start it again."
            ) from None

    def count_workers(self) -> int:
        """Count the cluster's workers.

        Each is checked when it is first seen. With none it is 1, so that a batch waits for the first to join.
        """
        threads = self.workers()
        if new := sorted(threads.keys() - self._checked):
            self._check_versions_of(new)
        for worker in new:
            if threads[worker] != 1:
                raise InputError(f"the Dask worker {worker} has {threads[worker]} threads. Start it with --nthreads 1.")
        self._checked.update(new)
        if not threads and not self._is_waiting:
            self._warn(_NO_WORKERS)
        self._is_waiting = not threads
        return max(1, len(threads))

    def call(self, method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Call a method of the client. It may take as long as it needs, while the scheduler keeps answering."""

        async def called() -> Any:
            return await method(*args, **kwargs)  # Within its event loop, the client's methods are coroutines.

        answer = asyncio.run_coroutine_threadsafe(called(), self.client.loop.asyncio_loop)
        while not wait([answer], timeout=1).done:
            self.workers()
        return answer.result()

    def lost(self) -> MachineError:
        return MachineError(f"lost the Dask scheduler at {self.address}. Start it again.")

    def check_own_versions(self) -> None:
        """Raise `InputError` unless the scheduler runs what this machine does. It unpickles every task."""
        found = self.call(self.client.get_versions)
        _check_software("the Dask scheduler", found["scheduler"], found["client"])
        try:
            version = self.call(self.client.run_on_scheduler, pkgutil.resolve_name, _SEVENUP_VERSION)
        except ImportError:
            version = None
        _check_same("the Dask scheduler", "sevenup", version, __version__)

    def _check_versions_of(self, workers: list[str]) -> None:
        """Raise `InputError` unless these workers run what this machine does. One that has just left is let be."""
        found = self.call(self.client.get_versions)
        for worker in found["workers"].keys() & workers:
            _check_software(f"the Dask worker {worker}", found["workers"][worker], found["client"])
        answers = self.call(self.client.run, pkgutil.resolve_name, _SEVENUP_VERSION, workers=workers, on_error="return")
        for worker, answer in answers.items():
            if not isinstance(answer, OSError):
                _check_same(f"the Dask worker {worker}", "sevenup", answer, __version__)

    def close(self, plugin_name: str) -> None:
        """Take a run's plugin off the workers and leave, as far as the scheduler still allows."""
        with suppress(Exception):
            self.client.sync(self.client.unregister_worker_plugin, plugin_name, callback_timeout=_SECONDS_TO_CLOSE)
        with suppress(Exception):
            self.client.close(timeout=_SECONDS_TO_CLOSE)


class _Batches:
    """Sends batches to the cluster, and decides whose fault it is when a bot never started on a worker."""

    def __init__(self, cluster: Executor, plugin_name: str, judging_thread: Executor) -> None:
        self._cluster = cluster
        self._plugin_name = plugin_name
        self._judging_thread = judging_thread
        self._failing_here_too: set[str] = set()

    def submit(self, batch: Batch) -> "Future[Played]":
        result: Future[Played] = Future()

        def settle(report: "Future[WorkerReport]") -> None:
            try:
                result.set_result(self._judged(batch, report.result()))
            except BaseException as error:
                result.set_exception(error)

        def hand_over(report: "Future[WorkerReport]") -> None:
            # Dask calls this in its event loop, which must not wait for a bot to start.
            with suppress(RuntimeError):  # The pool has closed.
                self._judging_thread.submit(settle, report)

        task = self._cluster.submit(play_on_worker, self._plugin_name, __version__, pickle.dumps(batch))
        task.add_done_callback(hand_over)
        return result

    def _judged(self, batch: Batch, report: WorkerReport) -> Played:
        """Return a worker's result, or raise `MachineError` if a bot starts here but did not start there.

        A bot that does not start here either forfeits.
        """
        for bot in batch.bots:
            if bot.name in report.never_started and bot.name not in self._failing_here_too:
                if not any(fault_at_start(bot, batch) for _ in range(_STARTS_THAT_CLEAR_A_BOT)):
                    raise MachineError(
                        f"{bot.name} starts on this machine, but not on the Dask worker {report.worker}. Install what "
                        f"it needs there, or stop that worker. Its fault there was {report.never_started[bot.name]}"
                    )
                self._failing_here_too.add(bot.name)
        return report.played


@contextmanager
def cluster_pool(address: str, bots: Iterable[BotSpec], advance: Advance, warn: Warn) -> Iterator[Pool]:
    """Play on the Dask cluster at this address. Dask itself replays the batch of a worker that dies."""
    plugin_name = f"sevenup-{uuid.uuid4().hex}"
    with ExitStack() as stack:
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.CRITICAL)  # Dask logs tracebacks for what is reported here in one message.
        judging_thread = stack.enter_context(ThreadPoolExecutor(1))
        scheduler = Scheduler(address, warn)
        stack.callback(scheduler.close, plugin_name)
        client = scheduler.client
        try:
            scheduler.check_own_versions()
            scheduler.count_workers()
            scheduler.call(client.register_plugin, Tidier(plugin_name, client.id))
            scheduler.call(client.register_plugin, BotsPlugin(plugin_name, external_among(bots)))
            client.subscribe_topic(plugin_name, lambda event: advance(event[1]["games"]))
            batches = _Batches(client.get_executor(pure=False), plugin_name, judging_thread)
            yield Pool(batches.submit, scheduler.count_workers, _SPARE_BATCHES)
        except distributed.KilledWorker:
            raise MachineError(
                "several Dask workers died while playing the same batch. See their logs for the cause."
            ) from None
        except (ConnectionResetError, ConnectionRefusedError, CommClosedError, CancelledError):
            raise scheduler.lost() from None


_MOST_SECONDS_TO_CONNECT = 10
_SECONDS_TO_CLOSE = 1
_TIMEOUTS = (TimeoutError, asyncio.TimeoutError, concurrent.futures.TimeoutError)
"""These became one class in Python 3.11."""
_SEVENUP_VERSION = "sevenup_cli:__version__"
_TLS_SETTINGS = (
    "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY"
)


def _connect(address: str, timeout: float) -> Any:
    uses_tls = address.startswith("tls://")
    security = _security(uses_tls)
    client: Future[Any] = Future()

    def connect() -> None:
        try:
            client.set_result(distributed.Client(address, timeout=timeout, security=security, set_as_default=False))
        except Exception as error:
            client.set_exception(error)

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", VersionMismatchWarning)  # Those that matter are refused later.
            # Dask's own timeout does not cover a scheduler that takes the connection and then says nothing.
            threading.Thread(target=connect, daemon=True).start()
            return client.result(timeout + _SECONDS_TO_CLOSE)
    except ValueError:
        raise InputError(f"--scheduler: {quote(address)} is not an address. Write it like tcp://HOST:8786.") from None
    except (OSError, *_TIMEOUTS):
        if uses_tls:
            advice = "If one runs there, check that it uses TLS, and that one authority signed both certificates."
        else:
            advice = "Start one with 'dask scheduler'. If it uses TLS, write its address with tls://."
        raise MachineError(f"no Dask scheduler answers at {quote(address)}. {advice}") from None


def _security(uses_tls: bool) -> Any:
    """Return Dask's TLS settings, which it takes from the environment or from its own config files."""
    security: Any = distributed.Security()
    if not uses_tls:
        if security.require_encryption:
            raise InputError("--scheduler: Dask's settings require encryption. Write the address with tls://.")
        return security
    if not (security.tls_ca_file and security.tls_client_cert):
        raise InputError(f"--scheduler: a tls:// address needs certificates. Name their files in {_TLS_SETTINGS}.")
    try:
        security.get_connection_args("client")
    except OSError as error:
        raise InputError(
            f"--scheduler: cannot load the TLS certificates ({error.strerror}). Check the files in {_TLS_SETTINGS}."
        ) from None
    return security


def _check_software(who: str, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
    """Compare two of Dask's reports of what a machine runs. For Python, the first two numbers must agree."""
    their_python, our_python = (".".join(report["packages"]["python"].split(".")[:2]) for report in (theirs, ours))
    _check_same(who, "Python", their_python, our_python)
    _check_same(who, "distributed", theirs["packages"]["distributed"], ours["packages"]["distributed"])


def _check_same(who: str, name: str, theirs: object, ours: str) -> None:
    if theirs != ours:
        has = f"{name} {plain(theirs)}" if isinstance(theirs, str) else f"no {name}"
        raise InputError(f"{who} has {has}, but this machine has {name} {ours}. Install the same version everywhere.")
