"""The CPU quota is the tightest on the way from the process's own cgroup to the root. The cgroups here are mocks."""

import sys

import pytest
from support.command import write

from sevenup_cli.runner.limits import cores
from sevenup_cli.runner.limits.cores import cpu_quota


def mock_process(folder, cgroup, file_system, mounted="/"):
    write(folder / "proc/cgroup", f"4:memory:/elsewhere\n{cgroup}\n")
    mounts = [
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw",
        f"30 22 0:26 {mounted} {folder}/cgroup rw shared:4 - {file_system}",
    ]
    write(folder / "proc/mountinfo", "\n".join(mounts) + "\n")
    return str(folder / "proc")


@pytest.mark.parametrize(
    ("own", "parent", "quota"),
    [("150000", "max", 1.5), ("max", "200000", 2), ("400000", "50000", 0.5), ("max", "max", None)],
)
def test_version_2(tmp_path, own, parent, quota):
    process = mock_process(tmp_path, "0::/ci.slice/job", "cgroup2 cgroup2 rw")
    write("cgroup/ci.slice/job/cpu.max", f"{own} 100000\n")
    write("cgroup/ci.slice/cpu.max", f"{parent} 100000\n")
    write("cgroup/ci.slice/other-job/cpu.max", "1000 100000\n")
    assert cpu_quota(process) == quota


@pytest.mark.parametrize(("mounted", "folder"), [("/", "cgroup/docker/abc"), ("/docker/abc", "cgroup")])
def test_version_1_on_the_host_and_in_a_container(tmp_path, mounted, folder):
    process = mock_process(tmp_path, "3:cpu,cpuacct:/docker/abc/job", "cgroup cgroup rw,cpu,cpuacct", mounted)
    for group, quota in ((folder, 300000), (f"{folder}/job", -1)):
        write(f"{group}/cpu.cfs_quota_us", f"{quota}\n")
        write(f"{group}/cpu.cfs_period_us", "100000\n")
    assert cpu_quota(process) == 3


def test_a_system_without_cgroups_has_no_quota(tmp_path):
    assert cpu_quota(str(tmp_path)) is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has quotas")
@pytest.mark.parametrize(("quota", "workers"), [(None, 8), (2.5, 2), (0.5, 1), (16, 8)])
def test_workers_fit_the_quota(monkeypatch, quota, workers):
    monkeypatch.setattr(cores, "cpu_quota", lambda: quota)
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda pid: set(range(8)))
    assert cores.usable_cores() == workers
