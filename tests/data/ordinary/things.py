"""Things that ordinary Python programs do. `things.py NAME` does one, and prints `ok` if it worked."""

import asyncio
import mimetypes
import mmap
import multiprocessing
import os
import shutil
import signal
import socket
import sqlite3
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
import venv
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import shared_memory
from multiprocessing.pool import ThreadPool
from pathlib import Path

FIXED = Path("/tmp", os.environ["NAME"])
TEMP = Path(tempfile.gettempdir(), os.environ["NAME"])


def pool(method):
    with multiprocessing.get_context(method).Pool(2) as workers:
        return workers.map(abs, [-1, -2]) == [1, 2]


def forked_pool():
    return pool("fork")


def spawned_pool():
    return pool("spawn")


def forkserver_pool():
    return pool("forkserver")


def thread_pool():
    with ThreadPool(2) as workers:
        return workers.map(abs, [-1]) == [1]


def process_executor():
    with ProcessPoolExecutor(1) as workers:
        return workers.submit(abs, -1).result() == 1


def add_one(counter):
    with counter.get_lock():
        counter.value += 1


def lock_and_shared_value():
    counter = multiprocessing.Value("i", 1)
    child = multiprocessing.Process(target=add_one, args=(counter,))
    child.start()
    child.join()
    return counter.value == 2


def named_shared_memory():
    first = shared_memory.SharedMemory(create=True, size=10)
    second = shared_memory.SharedMemory(first.name)
    first.buf[0] = 7
    first.unlink()
    return second.buf[0] == 7


def manager():
    with multiprocessing.Manager() as server:
        return server.dict(a=1)["a"] == 1


def fixed_file():
    FIXED.write_text("a")
    with FIXED.open("a") as file:
        file.write("b")
    return FIXED.read_text() == "ab" and FIXED.stat().st_size == 2 and FIXED.name in os.listdir("/tmp")


def fixed_folders():
    (FIXED / "a/b").mkdir(parents=True)
    (FIXED / "a/b/file").write_text("x")
    (FIXED / "a/b/file").rename(FIXED / "moved")
    (FIXED / "link").symlink_to(FIXED / "moved")
    shutil.copy2(FIXED / "link", FIXED / "copy")
    names = sorted(path.name for path in FIXED.rglob("*"))
    shutil.rmtree(FIXED)
    return names == ["a", "b", "copy", "link", "moved"] and not FIXED.exists()


def fixed_database():
    with sqlite3.connect(FIXED) as database:
        database.execute("CREATE TABLE t AS SELECT 7")
    return sqlite3.connect(FIXED).execute("SELECT * FROM t").fetchall() == [(7,)]


def touch():
    TEMP.touch()
    return TEMP.exists()


def file_times():
    TEMP.write_text("")
    os.utime(TEMP, (5, 5))
    return TEMP.stat().st_mtime == 5


def sparse_file():
    with TEMP.open("w+b") as file:
        file.truncate(1 << 30)
        memory = mmap.mmap(file.fileno(), 0)
        memory[-1] = 1
        time.sleep(0.2)  # Long enough for a check of the limits.
    TEMP.unlink()
    return memory[-1] == 1


def unpack_archive():
    with tarfile.open(f"{TEMP}.tar", "w") as archive:
        archive.add("things.py")
    shutil.unpack_archive(f"{TEMP}.tar", TEMP)
    return int((TEMP / "things.py").stat().st_mtime) == int(os.path.getmtime("things.py"))


def mime_types():
    return mimetypes.guess_type("a.json")[0] == "application/json"


def optional_settings():
    files = [file for file in ("/etc/debian_version", "/etc/fstab", "/etc/hosts") if os.path.isfile(file)]
    return all(Path(file).read_bytes() is not None for file in files)


def virtualenv():
    venv.create(TEMP, symlinks=True)
    return subprocess.check_output([TEMP / "bin/python", "-c", "import sys; print(sys.prefix)"]).strip() == bytes(TEMP)


def own_proc_files():
    stat = Path("/proc/self/stat").read_text()
    return int(stat.split()[0]) == os.getpid() and "0" in os.listdir("/proc/self/fd")


def kill_childs_group():
    child = subprocess.Popen(["sleep", "60"], start_new_session=True)
    os.killpg(os.getpgid(child.pid), signal.SIGTERM)
    return child.wait() == -signal.SIGTERM


def asyncio_child():
    async def run():
        child = await asyncio.create_subprocess_exec("echo", "hi", stdout=subprocess.PIPE)
        return await child.communicate()

    return asyncio.run(run())[0] == b"hi\n"


def link_to_own_file():
    FIXED.symlink_to(Path("things.py").absolute())
    return FIXED.read_bytes() == Path("things.py").read_bytes() and FIXED.samefile("things.py")


def link_from_temp_folder():
    FIXED.write_text("a")
    Path(f"{TEMP}.link").symlink_to(FIXED)
    return Path(f"{TEMP}.link").read_text() == "a" and os.readlink(f"{TEMP}.link") == str(FIXED)


def relative_way_to_tmp():
    Path(os.path.relpath(FIXED)).write_text("a")
    return Path(f"/{FIXED}").read_text() == "a" and os.path.isdir("/tmp/../usr")


def own_umask():
    os.umask(0o007)
    FIXED.mkdir()
    (FIXED / "a").touch()
    return (FIXED.stat().st_mode & 0o777, (FIXED / "a").stat().st_mode & 0o777) == (0o770, 0o660)


def free_space():
    FIXED.mkdir()
    return shutil.disk_usage(FIXED).total > 0


def unnamed_file():
    file = os.open("/tmp", os.O_TMPFILE | os.O_WRONLY, 0o600)
    os.write(file, b"a")
    os.link(f"/proc/self/fd/{file}", FIXED, src_dir_fd=file)  # With a descriptor, Python asks to follow the link.
    return FIXED.read_text() == "a"


def memory_file():
    file = os.memfd_create("a")
    os.fchmod(file, 0o500)
    return os.fstat(file).st_mode & 0o777 == 0o500


def named_pipe():
    os.mkfifo(FIXED)
    file = os.open(FIXED, os.O_RDWR)
    return os.write(file, b"a") and os.read(file, 1) == b"a"


def empty_node():
    os.mknod(FIXED)
    return FIXED.read_text() == ""


def mounts():
    return " /proc " in Path("/proc/mounts").read_text()


def socket_timeout():
    timeout = struct.pack("ll", 3, 0)
    with socket.socket(socket.AF_UNIX) as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, timeout)
        server.bind(str(FIXED))
        return server.getsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, len(timeout)) == timeout


def many_clients():
    """They wait their turn, although the server's queue has room for one."""
    with socket.socket(socket.AF_UNIX) as server, ThreadPool(5) as workers:
        server.bind(str(FIXED))
        server.listen(1)
        connected = workers.map_async(lambda _: socket.socket(socket.AF_UNIX).connect(str(FIXED)), range(5), 1)
        time.sleep(0.1)
        server.settimeout(10)
        return all(server.accept() for _ in range(5)) and connected.get() == [None] * 5


if __name__ == "__main__":
    print("ok" if globals()[sys.argv[1]]() else "wrong")
