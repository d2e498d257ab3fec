"""A tiny process that outlives a killed referee just long enough to end its bots.

It reads lines such as `add group 123` and `drop pipe 456`. When its input ends, it kills the process groups that
are still listed, and those of the processes that have a listed pipe as their stdout. Then it removes the listed
folders, whose paths are written in hexadecimal.

It runs as a script, and imports nothing that would slow its start.
"""

import os
import sys

_SIGKILL = 9


def groups_writing_to(pipes: set[int]) -> set[int]:
    """Return the groups of the processes whose stdout is one of these pipes. Only Linux can tell."""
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
    listed: dict[bytes, set[bytes]] = {b"group": set(), b"pipe": set(), b"folder": set()}
    # A new process holds this input open until it has its own group and stdout, so none can be missed.
    for line in sys.stdin.buffer:
        verb, kind, name = line.split()
        if verb == b"add":
            listed[kind].add(name)
        else:
            listed[kind].discard(name)
    groups = set(map(int, listed[b"group"])) | groups_writing_to(set(map(int, listed[b"pipe"])))
    for group in [*groups, *groups]:  # Twice, since a process may just be moving from one group to another.
        try:
            os.killpg(group, _SIGKILL)
        except OSError:
            continue
    for name in listed[b"folder"]:
        import shutil

        shutil.rmtree(bytes.fromhex(name.decode()), ignore_errors=True)


if __name__ == "__main__":
    main()
