"""Memory counts however it is held, and no page counts twice."""

import sys

import pytest
from support.command import exported, need, sevenup, write_config
from support.hosted import PATIENT, fault_of, submission, with_habit

from sevenup_cli.util.values import MEGABYTE

JAVAC = "javac -J-XX:TieredStopAtLevel=1 -XDstringConcat=inline Hog.java"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere only resident memory is counted")


def assert_killed_for_memory(fault, megabytes):
    assert (fault.kind, fault.detail) == ("crash", f"it was killed for going over the memory limit of {megabytes} MB")


@pytest.mark.slow
def test_memory_is_counted_over_all_of_a_bots_processes(any_sandbox):
    assert_killed_for_memory(fault_of(with_habit("family", "hog-family"), any_sandbox, memory=200 * MEGABYTE), 200)


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("habit", ["hog-memfd", "hog-closed-memfd", "hog-without-main-thread", "hog-shared-mapping"])
def test_memory_counts_however_it_is_held(any_sandbox, habit):
    assert_killed_for_memory(fault_of(with_habit("hog", habit), any_sandbox, memory=64 * MEGABYTE), 64)


@pytest.mark.parametrize("each_sandbox", ["bubblewrap"], indirect=True)
def test_files_in_the_sandboxs_temp_folders_count(each_sandbox):
    """It holds 30 MB in closed files and about 45 MB in its process."""
    assert_killed_for_memory(fault_of(with_habit("hog", "hog-temp-folders"), "required", memory=64 * MEGABYTE), 64)


@linux_only
def test_a_mapped_file_counts_once_and_untouched_pages_not_at_all(any_sandbox):
    assert fault_of(with_habit("mapper", "maps-its-memfd"), any_sandbox, memory=64 * MEGABYTE) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "command", "build"),
    [("hog.js", ["node", "hog.js"], {}), ("Hog.java", ["java", "-cp", ".", "Hog"], {"build": JAVAC})],
    ids=["node", "jvm"],
)
def test_a_collected_heap_may_churn_but_not_hoard(sandbox, file, command, build):
    need("javac" if build else "node")
    submission("churner", [file], command=command, **build)
    submission("hoarder", [file], command=[*command, "keep"], **build)
    limits = PATIENT | {"memory": "300MB"}
    config = write_config(bots=["churner", "hoarder"], deals=1, players=2, sandbox=sandbox, limits=limits)
    sevenup("tournament", config, "--out", "run")
    faults = [(game["seats"][fault["seat"]], fault) for game in exported("run") for fault in game["faults"]]
    assert {name for name, _ in faults} == {"hoarder"}
    assert all(fault["kind"] == "crash" and "memory limit of 300 MB" in fault["detail"] for _, fault in faults)
