"""Starts real processes as forks of this one, which saves them the slow imports of a fresh interpreter."""

import gc
import logging
import os
import signal
import subprocess
import sys
import traceback
from types import SimpleNamespace

from sevenup_cli.runner import shims
from sevenup_cli.runner.sandbox import toolchains
from sevenup_cli.util import process_pool

CAN_FORK = hasattr(os, "fork")
USUAL_PATH = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]


def in_place_of_the_program(function, env=()):
    """A `preexec_fn` that calls the function and exits."""

    def run():
        status = 70
        try:
            _become_a_new_process(env)
            function()
            status = 0
        except SystemExit as ending:
            status = ending.code
            sys.stdout.flush()
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(status)

    return run


def _become_a_new_process(env):
    gc.freeze()  # The test's own objects must not close descriptors whose numbers are used again.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = open(1, "w", closefd=False), open(2, "w", 1, closefd=False)  # noqa: SIM115
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # As Python does when it starts.
        signal.signal(number, signal.SIG_IGN)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    for name in ["", *logging.root.manager.loggerDict]:  # Their handlers write to descriptors that are now closed.
        logging.getLogger(name).handlers.clear()
    os.environ.update(env)
    if "distributed" in sys.modules:
        import dask
        from distributed.config import initialize_logging

        dask.config.refresh()
        initialize_logging(dask.config.config)
    if os.environ["PATH"] != USUAL_PATH:  # This process remembers which tools it has found.
        from sevenup_cli.runner.sandbox import bubblewrap

        for remembering in [*vars(bubblewrap).values(), *vars(toolchains).values(), *vars(shims).values()]:
            if hasattr(remembering, "cache_clear"):
                remembering.cache_clear()


def fork_the_workers(monkeypatch):
    """From now on, a pool's workers are forks. They still get their tasks, and end, through the real pipes."""
    if not CAN_FORK:
        return

    def start_worker(command, **options):
        return subprocess.Popen(command, preexec_fn=in_place_of_the_program(process_pool.serve), **options)

    monkeypatch.setattr(process_pool, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": start_worker}))
