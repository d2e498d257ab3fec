"""`sevenup import`, from what entrants hand in to the folders that a tournament reads."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.archives import Link, Program, files_in, save, save_all, tar_bytes, zip_bytes
from support.command import FIRST_LEGAL, need, rows_by_name, sevenup, sevenup_json, write_config

from sevenup_cli.bots.manifest import submission
from sevenup_cli.errors import InputError
from sevenup_cli.runner.launch import RunEnvironment
from sevenup_cli.submissions.copies import built_copy
from sevenup_cli.submissions.fingerprints import version_of
from sevenup_cli.submissions.importing import import_entries

ENTRIES = Path("entries")


def script(mark):
    return f"# {mark}\n{FIRST_LEGAL}"


def imported(*sources, overwrite=()):
    return {row.name: row for row in import_entries(list(map(Path, sources)), ENTRIES, overwrite, real_names=True).rows}


def statuses(*sources):
    return {name: row.status for name, row in imported(*sources).items()}


def moodle(entries):
    """`entries` maps `Name_id` to that person's files."""
    files = {f"{who}_assignsubmission_file/{name}": data for who, own in entries.items() for name, data in own.items()}
    return save("moodle.zip", zip_bytes(files))


def test_a_moodle_download_gives_each_entrant_a_row_and_a_folder():
    inner = zip_bytes({"final/bot/main.py": script("jane"), "__MACOSX/final/._bot": "", "final/report.pdf": ""})
    rows = imported(
        moodle(
            {
                "Doé, Jane_11": {"bot.zip": zip_bytes({"inner.zip": inner})},
                "Doe, Jane_12": {"my bot.py": script("copied")},
                "李 明_13": {"bot.tgz": tar_bytes({"./other.py": script("copied")})},
                "Random_14": {"bot.zip": inner[:-30]},
                "Escaper_15": {"../../../escaped.py": ""},
            }
        )
    )
    assert {
        name: (row.entrant, row.status, re.findall("identical to ([^;]+)", row.note)) for name, row in rows.items()
    } == {
        "doe-jane": ("11", "new", []),
        "doe-jane-2": ("12", "new", ["李-明"]),
        "李-明": ("13", "new", ["doe-jane-2"]),
        "random-2": ("14", "failed", []),
        "escaper": ("15", "failed", []),
    }
    assert sorted(files_in(ENTRIES / "doe-jane")) == ["bot.yaml", "main.py"]
    assert all(submission(ENTRIES / name).entrant == row.entrant for name, row in rows.items())
    assert "damaged" in rows["random-2"].note and "damaged" in submission(ENTRIES / "random-2").problem
    assert not list(Path().rglob("escaped.py"))


@pytest.mark.parametrize("form", ["zip", "wrapped", "folder", "files"])
def test_a_canvas_download_is_grouped_by_entrant(form):
    files = {
        "doejane_3143_207797_bot.zip": zip_bytes({"bot.py": script("jane")}),
        "roerichard_LATE_77_207801_my_bot-2.py": "import cards\n" + script("richard"),
        "roerichard_LATE_77_207802_cards-1.py": "",
        "poeann_5_text.html": "I have no bot",
    }
    sources = {
        "zip": [save("a.zip", zip_bytes(files))],
        "wrapped": [save("b.zip", zip_bytes({f"submissions/{name}": data for name, data in files.items()}))],
        "folder": [save_all("submissions", files)],
        "files": Path("submissions").iterdir(),
    }
    rows = imported(*sources[form])
    assert {name: row.entrant for name, row in rows.items()} == {"doejane": "3143", "poeann": "5", "roerichard": "77"}
    assert sorted(files_in(ENTRIES / "roerichard")) == ["bot.yaml", "cards.py", "my_bot.py"]
    assert rows["poeann"].note == "no file was handed in."


def test_plain_sources_go_by_their_names():
    save_all("in", {"ann.tar.gz": tar_bytes({"a.py": "1"}), "Bob B.py": "2", "cy/a.py": "3", "cy.py": "4"})
    save_all("in", {"dee/bot.zip": zip_bytes({"a.py": "5"}), "eve/bot.zip": zip_bytes({"a.py": "6"})})
    sources = ["in/ann.tar.gz", "in/Bob B.py", "in/cy", "in/cy.py", "in/dee/bot.zip", "in/eve/bot.zip"]
    assert statuses(*sources) == dict.fromkeys(["ann", "bob-b", "cy", "cy-py", "dee-bot", "eve-bot"], "new")
    assert statuses("in/eve/bot.zip", "in/cy.py") == {"cy-py": "unchanged", "eve-bot": "unchanged"}


def test_a_pile_of_archives_is_taken_one_by_one():
    pile = {"ann.zip": zip_bytes({"a.py": "1"}), "bob.zip": zip_bytes({"a.py": "2"}), "marks.csv": ""}
    assert statuses(save_all("pile", pile)) == {"ann": "new", "bob": "new"}
    assert statuses(save("pile.zip", zip_bytes(pile))) == {"ann": "unchanged", "bob": "unchanged"}


def test_a_windows_zip_gets_its_run_bits_and_line_endings_back():
    files = {"w/bot.yaml": "command: ./run\r\n", "w/run": "\ufeff#!/bin/sh\r\nsh b.sh\r\n", "w/b.sh": "a\r\n"}
    imported(save("win.zip", zip_bytes({**files, "w/data": "a\r\n", "w/Thumbs.db": ""}, on_windows=True)))
    assert files_in(ENTRIES / "win") == {
        "bot.yaml": b"command: ./run\r\n",
        "run": Program(b"#!/bin/sh\nsh b.sh\n"),
        "b.sh": b"a\n",
        "data": b"a\r\n",
    }


@pytest.mark.parametrize(
    "manifest",
    [
        "name: champion\nEntrant: 99\ncommand: ./a",
        "name: Team #1\ncommand: ./a",
        '{"command": "./a", "entrant": "99", "name": "champion"}',
        "  'entrant': 99\n  command: ./a\n",
        "entrant: >\n  99\ncommand: ./a\n...\n",
        "command: ./a\n".encode("utf-16"),
    ],
)
def test_the_label_and_name_are_the_organisers_whatever_the_entrant_wrote(manifest):
    imported(moodle({"Ann_007": {"bot.yaml": manifest}}))
    bot = submission(ENTRIES / "ann")
    assert (bot.name, bot.entrant, bot.command) == ("ann", "007", ("./a",))
    assert (ENTRIES / "ann/bot.yaml").read_bytes() == save("as-it-came", manifest).read_bytes()


def test_a_vendored_crate_is_imported_and_copied_byte_for_byte():
    crate = {".cargo-checksum.json": b"{}", ".vscode/settings.json": b"{}", "ci.sh": b"a\r\n"}
    save_all(save_all("ann", {"bot.yaml": "command: ./a", ".vscode/a": ""}) / "vendor/deck", crate)
    imported("ann")
    bot = submission(ENTRIES / "ann")
    copy = built_copy(bot, version_of(bot, ()), Path("copies"), RunEnvironment()).bot.folder
    assert files_in(copy / "vendor/deck") == crate and not (copy / ".vscode").exists()


def test_a_wrong_manifest_is_reported_at_its_own_line():
    row = imported(save_all("ann", {"bot.yaml": "name: x\ncomand: ./a\n"}))["ann"]
    assert row.status == "failed" and row.note.startswith("bot.yaml:2")


def test_a_link_may_not_leave_the_bots_own_folder():
    files = {"data": "", "bot/bot.yaml": "command: ./a", "bot/data": Link("../data")}
    assert "leads out" in imported(save("ann.zip", zip_bytes(files)))["ann"].note


def test_next_week_keeps_names_and_says_what_changed():
    imported(moodle({"Ann_1": {"a.py": "1"}, "Ann_2": {"a.py": "2"}, "Bob_3": {"a.py": "3"}, "Cy_4": {"a.py": "4"}}))
    week_2 = {"Ann_5": {"a.py": "5"}, "Ann Married_2": {"b.py": "6"}, "Bob_3": {"a.zip": zip_bytes({"a.py": "3"})}}
    result = import_entries(
        [moodle({**week_2, "Cy_4": {"a.zip": "PK\3\4"}})], ENTRIES, owners={"5": "ann-3"}, real_names=True
    )
    assert [(row.name, row.status) for row in result.rows] == [
        ("ann-2", "changed"),
        ("ann-3", "new"),
        ("bob", "unchanged"),
        ("cy", "failed"),
    ]
    assert result.absent == ["ann"] and sorted(files_in(ENTRIES / "ann-2")) == ["b.py", "bot.yaml"]
    assert "earlier files are kept" in result.rows[-1].note and (ENTRIES / "cy/a.py").read_text() == "4"


def test_a_failed_resubmission_counts_as_broken_until_a_sound_one_comes():
    imported(moodle({"Ann_1": {"a.py": "1"}}))
    bot = submission(ENTRIES / "ann")
    week_1 = version_of(bot, ())
    imported(moodle({"Ann_1": {"a.zip": "PK\3\4"}}))
    with pytest.raises(InputError, match=r"could not be imported: the archive is damaged.*Hand it in again\.$"):
        version_of(bot, ())
    assert statuses(moodle({"Ann_1": {"a.py": "1"}})) == {"ann": "unchanged"} and version_of(bot, ()) == week_1


@pytest.mark.slow
def test_the_standings_and_the_entrant_hear_of_a_failed_resubmission():
    config = write_config(bots=["random", "entries/*"], deals=1, limits={"move_time": 60})
    for files, flags in (({"a.py": script("ann")}, []), ({"a.zip": "PK\3\4"}, ["--update", "--skip-broken"])):
        imported(moodle({"Ann_1": files}))
        sevenup("tournament", config, "--out", "run", *flags)
    sevenup("feedback", "run", "--out", "feedback")
    assert "1,ann,held back" in Path("feedback/marks.csv").read_text()
    assert "the archive is damaged" in Path("feedback/ann/diagnosis.log").read_text()


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ({"s1.py": script(1), "s2.zip": zip_bytes({"a.py": ""})}, "failed"),
        ({"s1/a.py": script(1), "s2.zip": "PK\3\4"}, "failed"),
        ({"s1/bot.yaml": "command: ./a", "s2.py": script(2)}, "new"),
    ],
)
def test_a_second_bot_in_an_entry_is_never_passed_over_in_silence(files, status):
    row = imported(save_all("pile", files))["pile"]
    assert row.status == status and " s2." in row.note


def test_an_archive_of_data_is_part_of_the_bot():
    assert statuses(save_all("ann", {"a.py": script(1), "book.zip": zip_bytes({"book.csv": ""})})) == {"ann": "new"}


def test_the_organiser_is_told_when_a_name_gives_the_label_away():
    assert not import_entries([moodle({"Ann_1": {"a.py": ""}})], ENTRIES).shows_labels
    assert import_entries([save("s1234567.py", "")], ENTRIES).shows_labels


def test_the_organisers_edits_are_kept_or_set_aside_but_never_lost():
    def hand_in(**files):
        return moodle({"Ann_1": {f"{name}.py": script(mark) for name, mark in files.items()}})

    assert "a.py and b.py" in imported(hand_in(a="1", b="1"))["ann"].note
    manifest = save(ENTRIES / "ann/bot.yaml", "command: python3 b.py\nentrant: 1\n")
    (ENTRIES / "ann/import-problem.txt").unlink()
    assert statuses("moodle.zip") == {"ann": "unchanged"}

    save(ENTRIES / "ann/.git/HEAD", "mine")
    row = imported(hand_in(a="1", b="2"))["ann"]
    assert row.status == "changed" and "kept your edits to 'bot.yaml'" in row.note
    assert "b.py" in manifest.read_text() and (ENTRIES / "ann/.git/HEAD").exists()

    save(ENTRIES / "ann/b.py", "my fix")
    before = files_in(ENTRIES / "ann")
    row = imported(hand_in(b="3"))["ann"]
    assert (
        row.status == "failed" and "--overwrite ann" in row.note and before.items() <= files_in(ENTRIES / "ann").items()
    )

    row = imported("moodle.zip", overwrite=["ann"])["ann"]
    assert row.status == "changed" and (ENTRIES / "ann/b.py").read_text() == script("3")
    assert Path(row.note.split()[-1], "b.py").read_text() == "my fix"


def test_a_folder_that_import_did_not_make_is_left_alone_and_a_removed_one_stays_removed():
    save(ENTRIES / "ann/notes.txt", "mine")
    assert statuses(save("ann.py", "1")) == {"ann-2": "new"}
    shutil.rmtree(ENTRIES / "ann-2")
    assert "you removed" in imported("ann.py")["ann-2"].note and not (ENTRIES / "ann-2").exists()
    assert imported("ann.py", overwrite=["ann-2"])["ann-2"].status == "new"


@pytest.mark.parametrize(
    ("source", "overwrite", "cause"),
    [("anne.py", [], "Did you mean 'ann.py'"), (".", [], "inside the other"), ("ann.py", ["an"], "Did you mean 'ann'")],
)
def test_a_wrong_command_line_imports_nothing(source, overwrite, cause):
    save("ann.py", "")
    with pytest.raises(InputError, match=cause):
        imported(source, overwrite=overwrite)
    assert not (ENTRIES / "ann").exists()


odd_names = st.sampled_from(
    [
        *("bot.yaml", "BOT.YML", "package.json", "Cargo.toml", "Makefile", "import-problem.txt", "HEAD", "a.zip"),
        *("a", "a.py", "b.js", "A.java", "a.c", "a.go", "$x 'y.py", "\n.rs", "\udce9.py", "#: 🂡.py"),
    ]
)
odd_texts = st.sampled_from(["", FIRST_LEGAL, "command: ./a", "[" * 2000, "{}", "int main(", "fn main(", "a: &a [*a]"])
odd_files = odd_texts | st.binary(max_size=9) | odd_names.map(Link) | st.just(zip_bytes({"a.py": ""}))
odd_entries = st.dictionaries(st.lists(odd_names, min_size=1, max_size=2).map("/".join), odd_files, max_size=4)


@pytest.mark.slow
@settings(max_examples=settings().max_examples // 2)
@given(odd_entries, odd_entries)
def test_no_entry_stops_an_import_and_repeating_one_changes_nothing(first, second):
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        out = Path(scratch, "entries")
        for files in (first, second):
            sources = [save(f"{scratch}/odd.tgz", tar_bytes(files)), save(f"{scratch}/sound.py", "")]
            odd, sound = import_entries(sources, out).rows
            assert sound.status != "failed" and (odd.status != "failed" or odd.note)
            assert odd.status == "failed" or submission(out / "odd").entrant == "odd"
        before = files_in(out)
        assert import_entries(sources, out).rows[0].status == ("failed" if odd.status == "failed" else "unchanged")
        assert files_in(out) == before


def git(*words):
    env = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    subprocess.run([need("git"), *identity, *words], env=env, check=True, capture_output=True)


@pytest.fixture
def repository():
    save_all("ann", {"a.py": "committed", ".gitattributes": "* filter=own export-ignore\n"})
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git("-C", "ann", *words)
    return Path("ann")


def test_a_repository_gives_its_last_commit_and_runs_nothing(repository):
    git("clone", "--bare", "ann", "bob.git")
    command = f"touch {Path('ran').absolute()}; cat"
    for key in ("filter.own.smudge", "core.fsmonitor", "tar.tar.command"):
        git("-C", "ann", "config", key, command)
    save_all(repository, {"a.py": "not committed", "b.py": ""})
    rows = imported("ann", "bob.git")
    assert rows["ann"].note.startswith("identical to bob; took commit")
    assert (ENTRIES / "ann/a.py").read_text() == "committed" and not Path("ran").exists()
    git("-C", "ann", "checkout", "a.py")
    assert Path("ran").exists(), "git itself would have run it"


def test_a_repository_cannot_borrow_a_rivals_commit(repository):
    git("clone", "--shared", "ann", "thief")
    assert "borrows from another" in imported("thief")["thief"].note


def test_a_worktree_gives_its_own_last_commit(repository):
    git("-C", "ann", "worktree", "add", "../bob")
    save("bob/a.py", "on the branch")
    git("-C", "bob", "commit", "-am", "second")
    save("bob/a.py", "not committed")
    assert "took commit" in imported("bob")["bob"].note
    assert (ENTRIES / "bob/a.py").read_text() == "on the branch"


def test_a_submodule_gives_its_last_commit(repository):
    git("init", "course")
    git("-C", "course", "-c", "protocol.file.allow=always", "submodule", "add", "../ann", "bob")
    save("course/bob/a.py", "not committed")
    assert statuses("course/bob") == {"bob": "new"} and (ENTRIES / "bob/a.py").read_text() == "committed"


@pytest.mark.parametrize(("target", "said"), [("../ann/.git", "borrows from another"), ("gone", "git cannot read")])
def test_a_link_to_a_repository_that_does_not_know_the_folder_is_refused(repository, target, said):
    save_all("bob", {".git": f"gitdir: {target}\n", "a.py": "not committed"})
    assert said in imported("bob")["bob"].note and not (ENTRIES / "bob/a.py").exists()


@pytest.mark.parametrize("own_hash", ["sha1", "sha256"])
@pytest.mark.parametrize("default_hash", ["sha1", "sha256"])
def test_either_hash_is_read_whatever_git_defaults_to(own_hash, default_hash, monkeypatch):
    save("ann/a.py", "committed")
    for words in (["init", f"--object-format={own_hash}"], ["add", "."], ["commit", "-m", "first"]):
        git("-C", "ann", *words)
    save("bin/git", f'#!/bin/sh\nGIT_DEFAULT_HASH={default_hash} exec {need("git")} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()), prepend=os.pathsep)
    assert statuses("ann") == {"ann": "new"}


def test_a_repository_that_git_cannot_read_is_not_taken_for_a_plain_folder(repository):
    git("-C", "ann", "config", "core.repositoryformatversion", "1")
    git("-C", "ann", "config", "extensions.fromTheFuture", "true")
    assert "git cannot read" in imported("ann")["ann"].note and not (ENTRIES / "ann/a.py").exists()


def test_a_partial_clone_is_named_as_one_and_fetches_nothing(repository):
    git("-C", "ann", "config", "uploadpack.allowFilter", "true")
    git("clone", "--filter=blob:none", "--no-checkout", repository.absolute().as_uri(), "bob")
    git("-C", "bob", "config", "remote.origin.uploadpack", f"touch {Path('ran').absolute()}; git-upload-pack")
    assert "partial clone" in imported("bob")["bob"].note and not Path("ran").exists()
    git("-C", "bob", "checkout", "HEAD", "--", "a.py")
    assert Path("ran").exists(), "git itself would have run it"


def test_a_repository_whose_head_names_no_commit(repository):
    git("init", "--bare", "--initial-branch=unborn", "bob.git")
    assert "has no branch" in imported("bob.git")["bob"].note
    git("-C", "ann", "push", "../bob.git", "HEAD:refs/heads/one")
    assert statuses("bob.git") == {"bob": "changed"} and (ENTRIES / "bob/a.py").read_text() == "committed"
    git("-C", "ann", "push", "../bob.git", "HEAD:refs/heads/two")
    assert "has the branches one and two" in imported("bob.git")["bob"].note


def test_files_that_git_only_points_to_are_named(repository):
    git("clone", "ann", "ann/cards")
    save("ann/model.bin", "version https://git-lfs.github.com/spec/v1\n")
    git("-C", "ann", "add", ".")
    git("-C", "ann", "commit", "-m", "second")
    exported = save("bob.zip", zip_bytes({"a.py": "", "lib/": "", ".gitmodules": "path = lib", "empty/": ""}))
    rows = imported("ann", exported)
    assert "lacks cards, as git holds only a pointer to a submodule" in rows["ann"].note
    assert "lacks model.bin" in rows["ann"].note and "lacks lib, as" in rows["bob"].note


@pytest.mark.parametrize(
    ("name", "bot", "label"),
    [
        ("LATE_anon_k3Xq9_501_bot.py", "anon", "k3Xq9"),
        ("team_oak_44_501_bot.py", "team-oak", "44"),
        ("team_2_LATE_4412_501_bot.py", "team-2", "4412"),
        ("team_2_4412_501_bot.py", "team-2", "4412"),
        ("doejane_4412_501_2024_bot.py", "doejane", "4412"),
        ("Default group_assignsubmission_file/bot.py", "default-group", "Default group"),
        ("राम शर्मा_18_assignsubmission_file/bot.py", "राम-शर्मा", "18"),
        ("Андрей_18_assignsubmission_file_bot.py", "андрей", "18"),
    ],
)
def test_the_platforms_ways_of_naming(name, bot, label):
    rows = imported(save("week.zip", zip_bytes({name: ""})))
    assert {name: (row.entrant, row.status) for name, row in rows.items()} == {bot: (label, "new")}


def test_canvas_numbers_are_undone_unless_the_author_chose_them():
    files = {"bot-3b9d6c1e-52aa-4c07-9e41-7d20f5a8c6b3.yaml": "command: python3 player-2.py", "player-2.py": ""}
    files |= dict.fromkeys(["run-1.sh", "book-3.csv.gz", "part-1.txt", "part-2.txt", "cup-2024.json"], "")
    imported(save("week.zip", zip_bytes({f"ann_41_501_{name}": data for name, data in files.items()})))
    expected = "book.csv.gz bot.yaml cup-2024.json part-1.txt part-2.txt player-2.py run.sh"
    assert sorted(files_in(ENTRIES / "ann")) == expected.split()


def test_archives_of_data_and_folders_of_ignored_files_are_no_entries():
    files = {"a.py": script(1), "book.zip": zip_bytes({"a.csv": ""}), "net.zip": zip_bytes({"b.npy": ""})}
    assert statuses(save_all("ann", files)) == {"ann": "new"}
    assert statuses(save("bob.zip", zip_bytes(files))) == {"bob": "new"}
    assert statuses("ann", save_all("gone", {"lib/__pycache__/a.pyc": ""})) == {"ann": "unchanged"}


def test_an_entry_that_is_a_link_stops_no_other():
    imported(save("ann.py", "1"), save("bob.py", "1"))
    (ENTRIES / "ann").rename("elsewhere")
    (ENTRIES / "ann").symlink_to("../elsewhere")
    assert statuses("ann.py") == {"ann": "unchanged"}
    assert statuses(save("ann.py", "2"), save("bob.py", "2")) == {"ann": "failed", "bob": "changed"}


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("renames", range(4))
def test_an_interrupted_import_loses_nothing(renames, is_killed):
    imported(save("ann.py", "1"))
    mine = {"fix.txt": b"mine", ".git/HEAD": b"mine"}
    save_all(ENTRIES / "ann", mine)
    save("ann.py", "2")

    def interrupt_at_a_rename():
        left = iter(range(renames, -99, -1))

        def hook(event, arguments):
            if event == "os.rename" and ".unpacking-" not in str(arguments[0]) and next(left) == 0:
                os._exit(9) if is_killed else signal.default_int_handler(signal.SIGINT, None)

        sys.addaudithook(hook)

    assert sevenup("import", "ann.py", "--out", ENTRIES, status=None, preexec_fn=interrupt_at_a_rename).returncode
    assert is_killed or mine.items() <= files_in(ENTRIES / "ann").items()
    assert statuses(save("ann.py", "3")) == {"ann": "changed"}
    assert {**mine, "ann.py": b"3"}.items() <= files_in(ENTRIES / "ann").items()


@pytest.mark.slow
def test_the_command_prints_its_rows_and_the_entries_play():
    launcher = {"bot.yaml": "command: ./run.sh", "run.sh": "#!/bin/sh\r\nexec python3 b.py\r\n", "b.py": script("bob")}
    download = moodle(
        {
            "Ann_1": {"my \x1b[31m bot.py": script("ann")},
            "Bob_2": {"bot.zip": zip_bytes(launcher, on_windows=True)},
            "Cy_3": {"bot.zip": "PK\3\4"},
            "Dee_4": {"same.py": script("ann")},
        }
    )
    said = sevenup("import", download, "--out", "entries", "--real-names", status=1).stdout
    assert "3 new, 1 failed" in said and "identical to ann" in said and "\x1b" not in said
    config = write_config(bots=["entries/*"], deals=1, limits={"move_time": 60})
    assert "cy: the archive is damaged" in sevenup("tournament", config, status=2).stderr
    rows = rows_by_name(sevenup_json("tournament", config, "--skip-broken"))
    assert {name: row["faults"] for name, row in rows.items()} == {"ann": 0, "bob": 0, "dee": 0}
