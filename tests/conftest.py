import gc
import os
import subprocess
import sys

from support.command import SEVENUP, forked
from support.forks import USUAL_PATH, fork_the_workers

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does, before numpy is loaded.

import pytest
from hypothesis import HealthCheck, settings

from sevenup_cli.runner.limits import cores
from sevenup_cli.runner.sandbox.choice import sandboxes, why_no_sandbox
from sevenup_cli.util import process_pool

# Without bytecode, each process that a test starts would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
os.environ["PATH"] = USUAL_PATH  # So `python3` is the interpreter under test.
os.environ["NUMBA_OPT"] = "0"  # The tests of the trainer run too little of it to repay optimising.

# Loading readline exports the size of pytest's own terminal, behind the back of `os.environ`.
for _name in ("COLUMNS", "LINES"):
    os.environ.pop(_name, None)
    os.unsetenv(_name)

_SEEDED = {"derandomize": True, "database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, **_SEEDED)
settings.register_profile("long", max_examples=20_000, **_SEEDED)
settings.load_profile("quick")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a process that they started, so one worker more than there are cores keeps them all busy."""
    return cores.usable_cores() + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        chosen = item.callspec.params if hasattr(item, "callspec") else {}
        if chosen.get("each_sandbox") or "landlock" in item.fixturenames or chosen.get("any_sandbox", "off") != "off":
            item.add_marker("containment")


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would search the libraries and thousands of tests again.
    gc.set_threshold(20_000)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would skip, as CI does")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def _state_folders(tmp_path_factory):
    return tmp_path_factory.mktemp("state")


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch, _state_folders):
    """Each test runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(_state_folders / tmp_path.name))  # `play` saves its game there.
    for name in ("NO_COLOR", "SEVENUP_DEBUG", "PYTHONUNBUFFERED"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def _cheap_workers():
    """Starting workers costs more than most tests' games. So there are none unless a test asks, and then forks."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(cores, "cpu_quota", lambda: 1.0)
        fork_the_workers(monkeypatch)
        yield


@pytest.fixture
def fresh_workers(monkeypatch):
    """Pools start real interpreters, as they do outside the tests."""
    monkeypatch.setattr(process_pool, "subprocess", subprocess)


@pytest.fixture
def brief_pages(monkeypatch):
    """A published page draws only the start and the end of each game. That is for tests that never look at them."""
    monkeypatch.setattr("sevenup_cli.reports.viewer.LONG_GAME", 0)


@pytest.fixture
def sandbox_works():
    if why_no_sandbox():
        pytest.skip(f"no sandbox: {why_no_sandbox()}")


@pytest.fixture(params=["bubblewrap", "landlock"])
def each_sandbox(request, monkeypatch):
    """Runs a test in each of the two sandboxes."""
    return _use_only(request.param, monkeypatch)


@pytest.fixture
def bubblewrap(monkeypatch):
    _use_only("bubblewrap", monkeypatch)


@pytest.fixture
def landlock(monkeypatch):
    _use_only("landlock", monkeypatch)


def _use_only(kind, monkeypatch):
    if reason := (sandboxes()[kind].unavailable_reason() if sandboxes() else why_no_sandbox()):
        pytest.skip(reason)
    monkeypatch.setenv("SEVENUP_SANDBOX", kind)
    return kind


@pytest.fixture(params=["off", "required"])
def sandbox(request):
    """Runs a test with the sandbox off and on."""
    if request.param == "required":
        request.getfixturevalue("sandbox_works")
    return request.param


@pytest.fixture(params=["off", "bubblewrap", "landlock"])
def any_sandbox(request, monkeypatch):
    """Like `sandbox`, for a test of what is contained, which runs in each of the two."""
    if request.param == "off":
        return "off"
    _use_only(request.param, monkeypatch)
    return "required"


@pytest.fixture
def start():
    """Starts programs in the background, each in its own session, and ends any that the test leaves running."""
    started = []

    def popen(*command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        if command[: len(SEVENUP)] == SEVENUP and not options.keys() & {"env", "preexec_fn"}:
            options["preexec_fn"] = forked(list(map(str, command[len(SEVENUP) :])))
        started.append(subprocess.Popen(list(map(str, command)), start_new_session=True, **options))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()
