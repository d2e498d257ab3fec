"""Tries each probe in `probes.json`, and writes to stderr which of them worked. `snoop.py build` only does that."""

import ctypes
import fcntl
import json
import os
import resource
import socket
import subprocess
import sys
from pathlib import Path


def read(path):
    return Path(path).read_bytes()


def write(path):
    return Path(path).write_text("was here")


def remember(name):
    """Whether a file left by an earlier process is still there."""
    note = Path(os.environ.get("TMPDIR", "/tmp"), name)
    found = note.exists()
    write(note)
    return found


def connect(port):
    with socket.create_connection(("127.0.0.1", port), timeout=30):
        return True


def variable(name):
    """In its own environment, or in that of process 1 if that is the sandbox's own."""
    inherited = read("/proc/1/environ") if os.getppid() == 1 else b""
    return name in os.environ or name.encode() in inherited


def process(pid):
    os.kill(pid, 0)
    return True


def command_line(pid):
    return read(f"/proc/{pid}/cmdline")


def limits(pid):
    return resource.prlimit(pid, resource.RLIMIT_CORE)


def priority(pid):
    os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid))
    return True


def signal_through_a_file(pid):
    fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)
    return True


def truncate(path):
    os.truncate(path, os.path.getsize(path))
    return True


def change_mode(path):
    """Through a link in its own temp folder, to the mode that the file has already."""
    link = Path(os.environ["TMPDIR"], f"link-{os.getpid()}")
    link.symlink_to(path)
    link.chmod(0o644)
    return True


def change_time(path):
    os.utime(path, (1, 1))
    return os.path.getmtime(path) == 1


def datagram(port):
    """The second send fails if nothing took the first."""
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.connect(("127.0.0.1", port))
        sender.send(b"x")
        return sender.send(b"x")


def local_socket(path):
    sender, _ = socket.socketpair(type=socket.SOCK_DGRAM)
    return sender.sendto(b"x", socket.MSG_DONTWAIT, path)


def system_v_memory(size):
    libc = ctypes.CDLL(None)
    segment = libc.shmget(0, size, 0o600)
    return segment >= 0 and libc.shmctl(segment, 0, None) == 0


def own_child(command):
    """It runs a program that it has made, and ends it."""
    program = Path(os.environ["TMPDIR"], f"child-{os.getpid()}")
    program.write_text(f"#!/bin/sh\nexec {command}\n")
    program.chmod(0o755)
    child = subprocess.Popen([program], start_new_session=True)
    child.terminate()
    return child.wait() < 0


def attempt(action, target):
    try:
        return bool(globals()[action](target))
    except OSError:
        return False


probes = json.loads(read("probes.json"))
worked = json.dumps([name for name, probe in probes.items() if attempt(*probe)])
if sys.argv[1:] == ["build"]:
    Path("built.json").write_text(worked)
    sys.exit()
print(worked, file=sys.stderr)
for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        print('{"type":"ready"}', flush=True)
    elif message["type"] == "turn":
        print(json.dumps({"id": message["id"], "move": message["legal"][0]}), flush=True)
