"""Starts real Dask processes on loopback."""

import json
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from support.command import wait_until
from support.forks import in_place_of_the_program

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """A scheduler, and the workers that a test adds to it. `start` is the fixture of that name."""

    def __init__(self, start, *options, **environment):
        self._start = start
        words = ("--port", 0, "--scheduler-file", "scheduler.json", *options)
        self.scheduler = self._dask("scheduler", *words, stderr=subprocess.DEVNULL, **environment)
        file = Path("scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, name, threads=1, **environment):
        words = (self.address, "--nthreads", threads, "--no-nanny", "--local-directory", Path(name).absolute())
        log = Path(f"{name}.log")
        with log.open("w") as file:
            worker = self._dask("worker", *words, cwd="/", stderr=file, **environment)
        wait_until(lambda: "Registered to" in log.read_text())
        return worker

    def _dask(self, command, *words, stderr, cwd=None, **environment):
        program = (sys.executable, "-m", "dask", command, *LOOPBACK, *words)
        how = {"env": os.environ | environment}
        if all(name.startswith("DASK_") for name in environment):  # Otherwise it gets a fresh interpreter.
            dask = import_module(f"distributed.cli.dask_{command}").main
            how = {"preexec_fn": in_place_of_the_program(lambda: dask(list(map(str, program[4:]))), environment)}
        return self._start(*program, cwd=cwd, stdout=subprocess.DEVNULL, stderr=stderr, **how)
