"""The examples in docs/reference/validating-in-ci.md work, and so do the action and the hook that they use."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from support.command import ROOT, need, sevenup, write, write_bot, write_config
from support.examples import commands, run
from support.hosted import PATIENT
from support.manual import blocks, text_of
from support.repositories import commit, git

pytestmark = pytest.mark.slow
PAGE = "validating-in-ci.md"
WORKFLOW, GITLAB_JOB, HOOK_CONFIG = blocks(PAGE, "yaml")
ACTION_FOLDER = ".github/actions/validate"
ACTION = yaml.safe_load((ROOT / ACTION_FOLDER / "action.yml").read_text())
INSTALL, VALIDATE = ACTION["runs"]["steps"]


def bash(script, **variables):
    """Run a script as GitHub runs a step."""
    command = [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def validate_step(inputs, **variables):
    inputs = {name: about["default"] for name, about in ACTION["inputs"].items()} | inputs
    env = {name: inputs[re.fullmatch(r"\${{ inputs\.([\w-]+) }}", value)[1]] for name, value in VALIDATE["env"].items()}
    return bash(VALIDATE["run"], **env, **variables)


@pytest.fixture
def submissions():
    write_config(limits=PATIENT, bots=["random", "submissions/*"])
    sevenup("new-bot", "submissions/good one")
    write_bot("submissions/bad", "print('hello')")


def test_the_first_command_runs_the_checks_that_the_page_lists():
    write_config(limits=PATIENT)
    sevenup("new-bot", "submissions/good")
    (example,) = commands(PAGE)
    checks = re.findall(r"^  \w+ +(\S+)", run(example), re.MULTILINE)
    assert len(checks) == 10 and all(f"`{name}`" in text_of(PAGE) for name in checks)


def test_the_workflow_passes_actionlint_with_the_actions_real_inputs():
    subprocess.run([need("git"), "init", "--quiet"], check=True)
    shutil.copytree(ROOT / ACTION_FOLDER, ACTION_FOLDER)
    local = WORKFLOW.replace(f"OWNER/sevenup/{ACTION_FOLDER}@COMMIT", f"./{ACTION_FOLDER}")
    for text, status in ((WORKFLOW, 0), (local, 0), (local.replace("args:", "flags:"), 1)):
        file = write(".github/workflows/validate.yml", text)
        assert subprocess.run([need("actionlint"), file], check=False).returncode == status


def test_the_action_installs_its_own_checkout_and_validates(submissions, sandbox_works, tmp_path):
    checkout = tmp_path / "actions" / "sevenup"
    for name in ("sevenup_cli", "bots", ".github"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    write("venv.py", "raise SystemExit('the pull request ran outside the sandbox')")
    runner = {
        "RUNNER_TEMP": tmp_path / "temp",
        "GITHUB_ACTION_PATH": checkout / ACTION_FOLDER,
        "GITHUB_STEP_SUMMARY": tmp_path / "summary.md",
        # The dependencies come from the tests' own environment, so that no registry is needed.
        "PYTHONPATH": sysconfig.get_path("purelib"),
        "PIP_NO_INDEX": "1",
        "PIP_NO_BUILD_ISOLATION": "0",  # For this variable, pip takes 0 to mean no isolation.
        "PIP_IGNORE_INSTALLED": "1",
        "PIP_NO_DEPS": "1",
    }
    installed = bash(INSTALL["run"], **runner)
    assert installed.returncode == 0, installed.stderr

    _, step, upload = yaml.safe_load(WORKFLOW)["jobs"]["validate"]["steps"]
    done = validate_step(step["with"] | {"changed-since": ""}, **runner)
    assert done.returncode == 1 and "::error file=submissions/bad/bot.yaml," in done.stdout, done.stderr
    assert "| good one | passed |" in Path("summary.md").read_text()
    assert "<failure" in Path(upload["with"]["path"]).read_text()


def test_the_action_gates_each_variant_against_the_base_branch(sandbox_works, runner):
    sevenup("new-bot", ".")
    write_config(limits=PATIENT, workers=1, stages=[{"players": 2}, {"variant": "lineup", "players": 2}])
    commit()
    git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    write("bot.py", Path("bot.py").read_text().replace('"discard" if top <= 7', '"discard" if top > 7'))
    commit()
    inputs = {"bots": ".", "config": "league.yaml", "not-worse": "60"}
    done = validate_step(inputs, RUNNER_TEMP=runner, GITHUB_BASE_REF="trunk")
    assert done.returncode == 1, done.stderr
    assert re.search("pass +not-worse-holdup it is not 60 Elo worse", done.stdout), done.stdout + done.stderr
    assert re.search("FAIL +not-worse-lineup it is weaker than on origin/trunk", done.stdout)


@pytest.fixture
def runner(tmp_path_factory):
    """The runner's temp folder, with sevenup already installed."""
    folder = tmp_path_factory.mktemp("runner")
    (folder / "sevenup").symlink_to(sys.prefix)
    return folder


def test_the_action_fails_if_one_of_its_patterns_matches_no_bot(submissions, runner):
    done = validate_step({"bots": "submissions/good one\n\nsubmission/*/\n"}, RUNNER_TEMP=runner)
    assert done.returncode == 2 and done.stdout.startswith("::error title=sevenup validate::no bot matches")


def test_the_gitlab_job_checks_the_same_bots_as_the_workflow(submissions, runner, sandbox_works):
    write_bot("submissions/unchanged", "print('hello')")
    commit()
    git("tag", "base")
    write("submissions/bad/notes.txt", "Edited.")
    write("submissions/README.md", "Put your bot here.")
    shutil.make_archive("submissions/packed", "zip", "submissions/good one")
    job = yaml.safe_load(GITLAB_JOB)["validate"]
    on_gitlab = bash("\n".join(job["script"]), CI_MERGE_REQUEST_DIFF_BASE_SHA="base")
    assert "<failure" in Path(job["artifacts"]["reports"]["junit"]).read_text()
    _, step, _ = yaml.safe_load(WORKFLOW)["jobs"]["validate"]["steps"]
    on_github = validate_step(step["with"] | {"changed-since": "base"}, RUNNER_TEMP=runner)
    for done in (on_gitlab, on_github):
        assert done.returncode == 1 and "Bot packed passed" in done.stdout and "1 of 2 bots failed: bad" in done.stdout


def test_the_hook_stops_a_broken_bot(tmp_path):
    """pre-commit is given the installed sevenup, since installing it again would need a registry."""
    pytest.importorskip("pre_commit")
    pre_commit = f"'{sys.executable}' -m pre_commit"
    home = {"PRE_COMMIT_HOME": tmp_path / ".cache"}
    manifest = ROOT / ".pre-commit-hooks.yaml"
    assert bash(f"{pre_commit} validate-manifest '{manifest}'", **home).returncode == 0
    (hook,) = yaml.safe_load(manifest.read_text())
    (chosen,) = yaml.safe_load(HOOK_CONFIG)["repos"][0]["hooks"]
    assert chosen["id"] == hook["id"]
    local = hook | chosen | {"language": "system"}
    write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": [local]}]}))
    need("git")
    write_bot(".")
    assert bash(f"git init --quiet && git add . && {pre_commit} run", **home).returncode == 0
    write("helper.py", "")
    write("bot.py", "import helper\n" + Path("bot.py").read_text())
    done = bash(f"git add bot.py && {pre_commit} run", **home)
    assert done.returncode == 1 and "FAIL  handshake" in done.stdout
