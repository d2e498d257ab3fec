"""A tiny process that outlives a killed referee just long enough to end its bots.

It reads lines such as `add group 123` and `drop pipe 456`. When its input ends, it kills the process groups that
are still listed, and those of the processes that have a listed pipe as their stdout.

It runs as a script, and imports nothing that would slow its start.
"""

import os
import sys

_SIGKILL = 9


def groups_writing_to(pipes: set[int]) -> set[int]:
    """The groups of the processes whose stdout is one of these pipes. Only Linux can tell."""
    if not pipes or sys.platform != "linux":
        return set()
    links = {f"pipe:[{inode}]" for inode in pipes}
    groups = set()
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            if os.readlink(f"/proc/{pid}/fd/1") in links:
                groups.add(os.getpgid(int(pid)))
        except OSError:
            continue
    return groups


def main() -> None:
    listed: dict[bytes, set[int]] = {b"group": set(), b"pipe": set()}
    # A new process holds this input open until it has its own group and stdout, so none can be missed.
    for line in sys.stdin.buffer:
        verb, kind, number = line.split()
        if verb == b"add":
            listed[kind].add(int(number))
        else:
            listed[kind].discard(int(number))
    for group in listed[b"group"] | groups_writing_to(listed[b"pipe"]):
        try:
            os.killpg(group, _SIGKILL)
        except OSError:
            continue


if __name__ == "__main__":
    main()
