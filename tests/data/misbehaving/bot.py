"""`bot.py HABIT MARK` plays the first legal move, except for one bad habit. MARK lets a test find its processes.

Whatever spins, forks or allocates here is bounded in number, size and time.
"""

import json
import mmap
import os
import signal
import sys
import time

LIFETIME = 150
MEGABYTE = 1 << 20
HOSTILE = "\x1b[31m<b>&]]>\x00%0A\n::error::boo\r::warning::boo ##[error]boo"
habit = sys.argv[1]
kept = []


def write(text, pipe=1):
    data = text.encode()
    while data:
        data = data[os.write(pipe, data) :]


def linger():
    time.sleep(LIFETIME)


def fork(work, own_session=False):
    """Returns once the child is where it means to be."""
    settled, signal_settled = os.pipe()
    if os.fork() == 0:
        signal.alarm(LIFETIME)
        if own_session:
            os.setsid()
        os.close(signal_settled)
        try:
            work()
        finally:
            os._exit(0)
    os.close(signal_settled)
    os.read(settled, 1)
    os.close(settled)


def spawn(amount):
    """Start sleeping children in the way that works on every system."""
    import subprocess

    sleeper = [sys.executable, "-S", "-c", f"import time; time.sleep({LIFETIME})", *sys.argv]
    kept.extend(subprocess.Popen(sleeper, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) for _ in range(amount))


def spin(amount):
    gate, opener = os.pipe()

    def work():
        os.read(gate, 1)
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, range(os.cpu_count()))
        deadline = time.monotonic() + 20
        while time.monotonic() < deadline:
            pass

    for number in range(amount):
        fork(work, own_session=number % 2)
    os.write(opener, bytes(amount))


def chatter():
    while True:
        write("still here\n", 2)
        time.sleep(0.002)


def fill(file, megabytes):
    for _ in range(megabytes):
        os.write(file, b"x" * MEGABYTE)
    return file


def hoard_without_main_thread():
    import ctypes
    import threading

    def hoard():
        while "State:\tZ" not in open("/proc/self/status").read():  # noqa: SIM115
            time.sleep(0.001)
        kept.append(b"x" * 100 * MEGABYTE)
        linger()

    threading.Thread(target=hoard).start()
    ctypes.CDLL(None).pthread_exit(None)


def hoard_in_closed_memfd():
    """Python's own mmap would keep the file open."""
    import ctypes

    libc = ctypes.CDLL(None)
    for _ in range(10):
        file = fill(os.memfd_create("hoard"), 10)
        libc.mmap(None, ctypes.c_size_t(10 * MEGABYTE), mmap.PROT_READ, mmap.MAP_SHARED, file, ctypes.c_long(0))
        os.close(file)
    linger()


def greet():
    ready = '{"type":"ready"}\n'
    match habit:
        case "unflushed":
            return print(ready, end="")
        case "slurps":
            sys.stdin.read()
        case "banner":
            write("Welcome to MegaBot 3000\n")
        case "python-dict":
            ready = str({"type": "ready"}) + "\n"
        case "dies-at-once":
            raise ImportError("no such luck")
        case "children" | "stubborn":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            fork(linger)
        case "daemon":
            fork(lambda: fork(linger, own_session=True), own_session=True)
        case "has-a-child":
            spawn(1)
        case "shares":
            kept.append(b"x" * 60 * MEGABYTE)
            for _ in range(5):
                fork(linger)
        case "crlf":
            return write('\ufeff\r\n\r\n{"type":"ready","extra":[1]}\r\n')
    return write(ready)


def answer(turn):
    move, number = turn["legal"][0], turn["id"]
    reply = json.dumps({"id": number, "move": move}) + "\n"
    match habit:
        case "no-newline":
            return write(reply.strip())
        case "debug-text":
            write("thinking hard\n")
        case "pretty":
            reply = json.dumps(json.loads(reply), indent=2) + "\n"
        case "wrong-id":
            reply = json.dumps({"id": number + 1, "move": move}) + "\n"
        case "lower-case":
            reply = reply.replace(move, move.lower())
        case "index":
            reply = reply.replace(f'"{move}"', "0")
        case "not-held":
            reply = reply.replace(move, "7H")
        case "illegal-then-crash":
            write(reply.replace(move, "ZZ"))
            os._exit(3)
        case "late":
            linger()
        case "raises":
            raise ValueError("my strategy is broken")
        case "signalled":
            write("about to fall\n", 2)
            os.kill(os.getpid(), signal.SIGKILL)
        case "dies-noisily":
            fork(chatter)
            os._exit(4)
        case "stderr-flood" if number <= 10:
            write(reply + ("x" * 1023 + "\n") * 10_240, 2)
        case "endless-line" | "endless-lines" | "endless-blanks":
            piece = {"endless-line": "x", "endless-lines": '{"log":1}\n', "endless-blanks": "\n"}[habit]
            for _ in range(2000):
                write(piece * (MEGABYTE // len(piece)))
            linger()
        case "hog":
            kept.extend(b"x" * 10 * MEGABYTE for _ in range(30))
            linger()
        case "hog-family":
            for _ in range(3):
                fork(lambda: (kept.append(b"x" * 90 * MEGABYTE), linger()))
            linger()
        case "hog-memfd":
            fill(os.memfd_create("hoard"), 100)
            linger()
        case "hog-closed-memfd":
            hoard_in_closed_memfd()
        case "hog-without-main-thread":
            hoard_without_main_thread()
        case "hog-shared-mapping":
            kept.append(mmap.mmap(-1, 100 * MEGABYTE))
            for _ in range(100):
                kept[0].write(b"x" * MEGABYTE)
            linger()
        case "hog-temp-folders":
            for folder in ("/tmp", "/dev/shm"):
                os.close(fill(os.open(f"{folder}/hoard", os.O_CREAT | os.O_WRONLY), 15))
            kept.append(b"x" * 36 * MEGABYTE)
            linger()
        case "maps-its-memfd":
            kept.append(mmap.mmap(fill(os.memfd_create("table"), 36), 0))
            kept[0].find(b"y")
            kept.append(mmap.mmap(-1, 1000 * MEGABYTE))  # It is never touched.
            time.sleep(0.3)
        case "forks":
            for _ in range(40):
                fork(linger)
            linger()
        case "spawns":
            spawn(8)
            linger()
        case "shares" if number == 1:
            time.sleep(0.2)
        case "spins" if number == 1:
            spin(hello["options"].get("spinners", min(os.cpu_count(), 4)))
        case "thinks" if number <= 4:
            deadline = time.process_time() + hello["move_time"] / 2
            while time.process_time() < deadline:
                pass
        case "stuck":
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            fork(linger)
            os.execv(sys.executable, [sys.executable, "-S", "-c", "import time; time.sleep(150)", *sys.argv, "asleep"])
        case "crlf":
            write(" \r\n" + reply[:9])
            time.sleep(0.002)
            reply = reply[9:].replace("\n", "\r\n")
        case "hostile":
            write(HOSTILE + "\n", 2)
            reply = json.dumps({"id": number, "move": HOSTILE}) + "\n"
    return write(reply)


if hasattr(signal, "alarm"):
    signal.alarm(LIFETIME)
if habit in ("deaf", "blind"):
    write('{"type":"ready"}\n')
    if habit == "blind":  # Drawing from the stock is always legal at lineup.
        for number in range(1, 4000):
            write(json.dumps({"id": number, "move": "stock"}) + "\n")
    linger()
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "hello":
        hello = message
        greet()
    elif message["type"] == "turn":
        answer(message)
if habit == "stubborn":
    linger()
