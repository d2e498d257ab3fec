"""A bot that first makes the same random calls in two folders, and reports those that ended differently.

Under Landlock the referee makes the calls for the folder under /tmp, and the kernel those for the one under $TMPDIR.
"""

import json
import os
import random
import stat
import sys

FLAGS = [os.O_CREAT, os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW]


def path(chance):
    """A path that cannot climb out of its folder, since that has two levels to spare."""
    names = chance.choices(["a", "b", "c", "."], [4, 4, 4, 1], k=chance.choice([1, 1, 1, 2, 2, 3]))
    if chance.random() < 0.15:
        names += ["..", chance.choice("abc")]
    return "/".join(names) + chance.choices(["", "/"], [9, 1])[0]


def opened(name, flags, mode):
    file = os.open(name, flags, mode)
    try:
        return os.write(file, b"x") if flags & os.O_WRONLY else os.read(file, 99)
    finally:
        os.close(file)


def described(status):
    return oct(status.st_mode), status.st_nlink, status.st_size if stat.S_ISREG(status.st_mode) else 0


def call(chance, top):
    """Make one call. Returns its description, and what came of it."""
    first, second = path(chance), path(chance)
    one, other = f"{top}/{first}", f"{top}/{second}"
    flags = chance.choice([os.O_RDONLY, os.O_WRONLY]) | sum(set(chance.sample(FLAGS, chance.randrange(3))))
    mode = chance.choice([0o777, 0o777, 0o755, 0o1777, 0o555, 0o500])
    calls = {
        "open": lambda: opened(one, flags, mode),
        "list": lambda: sorted(os.listdir(one)),
        "stat": lambda: described(os.stat(one)),
        "lstat": lambda: described(os.lstat(one)),
        "access": lambda: os.access(one, os.W_OK),
        "readlink": lambda: os.readlink(one).removeprefix(top),
        "mkdir": lambda: os.mkdir(one, mode),
        "rmdir": lambda: os.rmdir(one),
        "unlink": lambda: os.unlink(one),
        "absolute link": lambda: os.symlink(other.replace("..", "."), one),
        "relative link": lambda: os.symlink(second.replace("..", "."), one),
        "link": lambda: os.link(one, other, follow_symlinks=False),
        "rename": lambda: os.rename(one, other),
        "truncate": lambda: os.truncate(one, 1),
        "chmod": lambda: os.chmod(one, mode),
        "utime": lambda: os.utime(one, (5, 5)),
    }
    name = chance.choice([*calls, "open", "open", "mkdir", "mkdir"])
    description = f"{name} {first} {second} flags={flags:o} mode={mode:o}"
    try:
        return description, repr(calls[name]())
    except OSError as error:
        return description, f"failed: {error.strerror}"


def history(top, seed):
    chance = random.Random(seed)
    os.umask(0o022)
    os.makedirs(top)
    os.umask(chance.choice([0, 0o022, 0o077]))
    return [call(chance, top) for _ in range(60)]


differences = []
succeeded = 0
for number in range(60):
    seed = f"{sys.argv[1]}-{number}"
    by_referee = history(f"/tmp/referee-{number}/x/y", seed)
    by_kernel = history(f"{os.environ['TMPDIR']}/kernel-{number}/x/y", seed)
    succeeded += sum(not outcome.startswith("failed") for _, outcome in by_kernel)
    pairs = zip(by_referee, by_kernel, strict=True)
    differences += [[*ours, theirs[1]] for ours, theirs in pairs if ours != theirs][:1]
print(json.dumps({"differences": differences, "succeeded": succeeded}), file=sys.stderr)
sys.stdin.readline()
print('{"type":"ready"}', flush=True)
sys.stdin.read()
