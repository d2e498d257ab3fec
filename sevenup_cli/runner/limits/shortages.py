"""Tells when a bot failed because the machine ran out of something that all bots share.

A bot's own words are not enough, or any bot could stop a run. The referee must find the shortage too.
"""

import re
import shutil
import threading

from sevenup_cli.errors import MachineError
from sevenup_cli.runner.process.interface import Process
from sevenup_cli.runner.sandbox.interface import THREAD_ALLOWANCE
from sevenup_cli.util.text import plain
from sevenup_cli.util.values import MEGABYTE

NO_SPACE = re.compile(rb"No space left on device|Disk quota exceeded|ENOSPC|EDQUOT|No usable temporary", re.IGNORECASE)
_NO_THREADS = re.compile(
    rb"(?i)can't start new thread|create (new )?(native|OS) thread|pthread_create|cannot fork|EAGAIN"
    rb"|Resource temporarily unavailable"
)
_BOTS_SHARING_A_DISK = 8


def check_machine(process: Process) -> None:
    """Raise `MachineError` if this bot, which kept to its limits, may have failed for want of disk or threads."""
    needed = _BOTS_SHARING_A_DISK * process.launch.disk
    for folder in process.confinement.temp_on_disk:
        free = shutil.disk_usage(folder).free
        if free < MEGABYTE or (free < needed and NO_SPACE.search(process.stderr_tail)):
            raise MachineError(
                f"the disk that holds the bots' temp folders ({plain(str(folder.parent))}) filled up. "
                f"Free {needed // MEGABYTE:,} MB there, or set TMPDIR to a folder on a larger disk."
            )
    if _NO_THREADS.search(process.stderr_tail) and not _can_start_threads(THREAD_ALLOWANCE):
        raise MachineError(
            "this account cannot start as many threads and processes as a bot may have. "
            "Raise the limit ('ulimit -u', or the container's limit on pids), or stop some other programs."
        )


def _can_start_threads(number: int) -> bool:
    """Whether the referee can start this many threads.

    Trying finds any kind of limit: the account's, a container's or the kernel's.
    """
    done = threading.Event()
    threads = []
    try:
        for _ in range(number):
            thread = threading.Thread(target=done.wait)
            thread.start()
            threads.append(thread)
    except RuntimeError:
        return False
    finally:
        done.set()
        for thread in threads:
            thread.join()
    return True
