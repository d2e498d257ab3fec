"""Private feedback for each entrant: a page with no script, with the bot's logs and games."""

import hashlib
import os
import re
import shutil
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sevenup_cli.analysis.review import Mistake, SeatToReview, review_seats
from sevenup_cli.analysis.standings import Standings, notes_on_damage
from sevenup_cli.bots.languages import MANIFEST_NAMES
from sevenup_cli.engine.evaluator import SAMPLES
from sevenup_cli.errors import InputError
from sevenup_cli.plan.keys import seeds_given
from sevenup_cli.plan.model import Plan
from sevenup_cli.referee.records import UNREADABLE, Fault, Record, from_lines, to_lines
from sevenup_cli.reports import progress
from sevenup_cli.reports.marks import MARKS_FILE, Entrant, check_marks, write_marks
from sevenup_cli.reports.page import templates
from sevenup_cli.reports.publication import RULES, rules_file
from sevenup_cli.reports.wording import with_public_causes
from sevenup_cli.storage import checksums, outputs
from sevenup_cli.storage.store import Store
from sevenup_cli.tournament.run_folder import log_files
from sevenup_cli.util.files import RUN_DATABASE, draft_folder, read_prefix, replace_file, shown
from sevenup_cli.util.hooks import Advance, Hooks
from sevenup_cli.util.text import count, file_name, is_reserved_name, plain_lines, storable
from sevenup_cli.util.values import composed

_RUN_FILE = ".sevenup-commitment"
"""Says which run a folder of feedback is about."""
_STATUSES = {
    "playing": "ranked",
    "held": "held back",
    "waiting": "held back",
    "left_out": "left out",
    "withdrawn": "withdrawn",
}
"""A bot that is `held back` is ranked too, but at an old version, since its latest submission could not play."""

_FIT_FOR_A_FOLDER = re.compile(r"\w[\w .,@=+()'-]{0,59}(?<![ .])")


def entrants_of(standings: Standings) -> list[Entrant]:
    """Return the current bots in their order, and then the others by name."""
    plan = standings.plan
    rows = {row.name: row for row in standings.rows}
    names = [*rows, *sorted(plan.bots.keys() - rows.keys())]
    folders = _folder_names(names)
    statuses = {
        name: "disqualified" if name in standings.without else _STATUSES[plan.bots[name].status] for name in names
    }
    statuses |= {name: "benchmark" for name in plan.benchmarks if name in rows}
    return [Entrant(name, plan.bots[name], folders[name], statuses[name], rows.get(name)) for name in names]


def _folder_names(names: Collection[str]) -> dict[str, str]:
    """Choose a folder name for each bot.

    A folder has the bot's very name, unless that is unsafe or some system would take it for another's.
    """

    def folded(name: str) -> str:
        return composed(name, "NFKC").casefold()

    uses = Counter([MARKS_FILE])
    for name in names:
        uses.update({folded(name), folded(file_name(name))})
    fit = {name for name in names if _FIT_FOR_A_FOLDER.fullmatch(name) and storable(name) == name}
    fit = {name for name in fit if not is_reserved_name(name)}
    return {name: name if name in fit and uses[folded(name)] == 1 else file_name(name) for name in names}


@dataclass
class OwnGames:
    """What was found among one bot's games. `faults` holds those of its current version, by the game's id."""

    to_review: list[SeatToReview] = field(default_factory=list)
    faults: dict[str, Fault] = field(default_factory=dict)


def sort_games(
    store: Store, files: Mapping[str, Path], without: Collection[str], most_reviewed: int, advance: Advance
) -> dict[str, OwnGames]:
    """Append each game to the file of every bot that sat in it, one batch at a time. `files` is by bot name.

    Games in which one of the bots `without` sat are left out, as are those that an amendment set aside.
    Only a bot's current version is reviewed.
    """
    plan = store.plan()
    found: defaultdict[str, OwnGames] = defaultdict(OwnGames)
    picked: defaultdict[str, list[Record]] = defaultdict(list)
    for stored, records in store.batches_with_games():
        records = records[: plan.games_that_count(stored.table, stored.block)]
        if not records or any(name in without for name in stored.table.names):
            continue
        for entry in stored.table.bot_versions:
            name = entry.name
            with files[name].open("ab") as file:
                file.write(to_lines([_as_shown_to(name, record, plan) for record in records]))
            if entry == plan.bot_version(name):
                found[name].faults |= {record.id: fault for record in records if (fault := _own_fault(name, record))}
                picked[name] += records  # The hash gives an order that is as good as random, and the same every time.
                picked[name].sort(key=lambda record: hashlib.sha256(record.id.encode()).digest())
                del picked[name][most_reviewed:]
        advance(len(records))
    for name, records in picked.items():
        found[name].to_review = [SeatToReview(to_lines([record]), record.seats.index(name)) for record in records]
    return found


def _own_fault(name: str, record: Record) -> Fault | None:
    return next((one for one in record.faults if record.seats[one.seat] == name and one.kind != "skipped"), None)


def _as_shown_to(name: str, record: Record, plan: Plan) -> Record:
    """Return a game as one entrant may see it.

    The cause of a rival's fault is given as it would be published. For a fault of its own, the entrant
    gets the seed that its bot was given, so that the fault can be made to happen again.
    """
    if not record.faults:
        return record
    seat = record.seats.index(name)
    seeds = seeds_given(record, plan.seed) if _own_fault(name, record) else None
    if seeds:
        seeds = [own if other == seat else 0 for other, own in enumerate(seeds)]
    return replace(with_public_causes(record, plan, seat), seeds=seeds)


PAGE = "index.html"
GAMES = "games.jsonl"
STDERR = "stderr.log"
FAULTS = "faults.log"
DIAGNOSIS = "diagnosis.log"
_WHAT_EACH_HOLDS = {
    DIAGNOSIS: "Why the latest submission could not play, with all that it printed while it was built or started.",
    FAULTS: "Its faults, each with the likely cause and the last messages to and from the bot.",
    STDERR: "What the bot wrote to stderr, its output for errors and debugging.",
    GAMES: "Every game that it played, one on each line.",
    RULES: "The rules and limits of this run. Give this file to --config to use them on your own machine.",
}


def write_feedback(
    store: Store,
    run_folder: Path,
    standings: Standings,
    remarks: Mapping[str, list[str]],
    out: Path,
    reviewed_games: int,
    workers: int,
    hooks: Hooks,
) -> list[Entrant]:
    """Write everyone's feedback under `out`, with a review of `reviewed_games` games for each. Returns the entrants.

    The `remarks` go only into the organiser's marks. All of it is made in a temporary folder first, so that a
    full disk or a Ctrl-C does not spoil earlier feedback.
    """
    entrants = entrants_of(standings)
    _check_destination(out, entrants, standings.plan)
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    with draft_folder(out) as draft:
        for entrant in entrants:
            (draft / entrant.folder).mkdir()
        game_files = {entrant.name: draft / entrant.folder / GAMES for entrant in entrants}
        with hooks.progress(standings.games, 0, "games") as advance:
            games = sort_games(store, game_files, standings.without, reviewed_games, advance)
        for damage in store.damaged:
            hooks.warn(str(damage))
        mistakes = _review(games, workers, hooks)
        for entrant in entrants:
            folder = draft / entrant.folder
            _write_logs(entrant, run_folder, folder)
            (folder / RULES).write_bytes(rules_file(standings.plan))
            page = _page(standings, entrant, games[entrant.name], mistakes.get(entrant.name), folder, store)
            (folder / PAGE).write_bytes(checksums.with_comment(page.encode()))
        _check_destination(out, entrants, standings.plan)  # A file may have been edited in the meantime.
        replace_file(out / _RUN_FILE, (standings.plan.commitment or "").encode())
        write_marks(out / MARKS_FILE, standings, entrants, remarks, hooks)
        _move_into_place(draft, out, entrants)
    return entrants


def _check_destination(out: Path, entrants: Sequence[Entrant], plan: Plan) -> None:
    """Refuse a wrong place for feedback.

    Feedback is private, and must not land where it would be published or taken for part of a run or a bot.
    """
    outputs.check_private_folder(out)
    if outputs.FEEDBACK_PAGE.fits(out / PAGE):
        raise InputError(f"--out: {shown(out)} is one entrant's feedback. Choose another folder.")
    if _is_about_another_run(out, plan):
        raise InputError(f"--out: {shown(out)} holds the feedback of another run. Give each run a folder of its own.")
    for entrant in entrants:
        folder = out / entrant.folder
        is_another_thing = os.path.islink(folder) or os.path.isfile(folder)
        if is_another_thing or any(os.path.exists(folder / name) for name in (*MANIFEST_NAMES, RUN_DATABASE)):
            raise InputError(f"--out: {shown(folder)} is there already, and is not feedback. Choose another folder.")
        outputs.check_files(folder / PAGE, outputs.FEEDBACK_PAGE, [folder / name for name in _WHAT_EACH_HOLDS])
        outputs.check_file(folder / RULES, outputs.RULES)
    check_marks(out / MARKS_FILE)


def _is_about_another_run(out: Path, plan: Plan) -> bool:
    """Whether a folder holds feedback on another run. Where no commitment says, the deck of one of its games does."""
    pages = [page for page in sorted(out.glob(f"*/{PAGE}")) if outputs.FEEDBACK_PAGE.fits(page)]
    if not pages and not (out / MARKS_FILE).exists():
        return False
    if commitment := read_prefix(out / _RUN_FILE, out).strip():
        return commitment != plan.commitment
    for page in pages:
        first_line = read_prefix(page.with_name(GAMES), out).partition("\n")[0]
        with suppress(InputError, *UNREADABLE):
            for record in from_lines(first_line.encode()):
                return seeds_given(record, plan.seed) is None
    return False


def _review(games: Mapping[str, OwnGames], workers: int, hooks: Hooks) -> dict[str, list[Mistake]]:
    """Return the mistakes of each bot that has games to review, costliest first."""
    seats = [seat for own in games.values() for seat in own.to_review]
    if not seats:
        return {}
    try:
        with hooks.progress(len(seats), 0, "reviews") as advance:
            review = review_seats(seats, sys.maxsize, SAMPLES, workers, advance)
    except InputError as error:  # A variant need not be able to guess hidden cards.
        hooks.warn(f"no game is reviewed: {error}")
        return {}
    mistakes: dict[str, list[Mistake]] = {bot.name: [] for bot in review.bots}
    for mistake in review.mistakes:
        mistakes[mistake.bot].append(mistake)
    return mistakes


def _write_logs(entrant: Entrant, run_folder: Path, folder: Path) -> None:
    for source, name in zip(log_files(run_folder, entrant.name), (STDERR, FAULTS), strict=True):
        if source.is_file():
            shutil.copyfile(source, folder / name)
    if entrant.bot.problem:
        text = f"{entrant.bot.problem}\n\n{entrant.bot.log}".rstrip()
        (folder / DIAGNOSIS).write_text(plain_lines(text) + "\n", encoding="utf-8")


def _move_into_place(draft: Path, out: Path, entrants: Sequence[Entrant]) -> None:
    """Replace the files of earlier feedback, and remove those that no longer apply. Other files are left alone."""
    for entrant in entrants:
        folder = out / entrant.folder
        folder.mkdir(exist_ok=True)
        (draft / entrant.folder / PAGE).replace(folder / PAGE)
        for name in _WHAT_EACH_HOLDS:
            if (draft / entrant.folder / name).exists():
                checksums.move_file(draft / entrant.folder / name, folder / name)
            else:
                (folder / name).unlink(missing_ok=True)


_MEANING_OF_FAULT = {
    "startup": "It did not start, or did not answer the first message, which is called hello.",
    "timeout": "It did not answer in time.",
    "crash": "Its program ended too early, or was stopped because it went over a limit.",
    "malformed": "Its answer could not be read.",
    "illegal": "It chose a move that was not legal.",
}


_LOGGED_FAULT = re.compile(r"^Game (\S+)\n((?:.+\n)+)\n", re.MULTILINE)


class Example(NamedTuple):
    """A game with a fault, and what the log says of it, if anything."""

    game: str
    fault: Fault
    logged: str


def _examples(games: OwnGames, log: Path) -> dict[str, Example]:
    """Return one for each kind of fault. A log holds only some faults, and those are preferred."""
    logged = dict(_LOGGED_FAULT.findall(log.read_text("utf-8", "replace"))) if log.exists() else {}
    examples: dict[str, Example] = {}
    for game, fault in sorted(games.faults.items(), key=lambda pair: pair[0] not in logged):
        lines = [
            line for line in logged.get(game, "").splitlines() if not line.startswith(("Last lines", "| >", "| <"))
        ]
        examples.setdefault(fault.kind, Example(game, fault, "\n".join(lines)))
    return examples


def _page(
    standings: Standings, entrant: Entrant, games: OwnGames, mistakes: list[Mistake] | None, folder: Path, store: Store
) -> str:
    """Return the page for the files in `folder`. `mistakes` is `None` if no game was reviewed."""
    template = templates().get_template("feedback.html")
    return template.render(
        count=count,
        meaning_of_fault=_MEANING_OF_FAULT,
        standings=standings,
        entrant=entrant,
        row=entrant.row,
        versions=[row for row in standings.history if row.name == entrant.name],
        rank_before=progress.ranks_before(standings).get(entrant.name),
        version_days=progress.version_days(standings.plan),
        games=games,
        examples=_examples(games, folder / FAULTS),
        mistakes=mistakes,
        damage=notes_on_damage(store.damaged),  # Those notes tell the organiser what to do.
        files={name: about for name, about in _WHAT_EACH_HOLDS.items() if (folder / name).exists()},
    )
