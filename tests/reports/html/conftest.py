"""A real browser, and runs whose reports it opens."""

import random
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from support.command import FIRST_LEGAL, need, sevenup, write_bot, write_config
from support.forged_runs import Faulty, forge_run
from support.leagues import plan_with, stage_for
from support.pages import write_report
from support.playing import refereed, table

from sevenup_cli.plan.keys import BotVersion

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
UNUSED = (
    "--disable-features=MediaRouter,DialMediaRouteProvider,Translate,OptimizationHints,SpareRendererForSitePerProcess,"
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI,WebUIReloadButton"
)
"""Parts of the browser that would reach for the network, or start a process for each page."""
LEAKY = FIRST_LEGAL.replace(
    '"turn":\n',
    '"turn":\n        if message["id"] == 50:\n'
    '            print("a private thought", file=sys.stderr, flush=True)\n'
    '            print("reading /home/some one/weights", flush=True)\n',
)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, so it must end before other modules' tests begin."""
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium-browser") or need("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, UNUSED, "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a run's report. The test fails if the page logs anything or asks for anything."""
    contexts, complaints = [], []

    def open_page(run, width=1100, address="", scripts=True):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, java_script_enabled=scripts))
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        url = Path(run, "report.html").resolve().as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: complaints.append(what))
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request))
        page.goto(url + address)
        if scripts and page.locator("#viewer").count():
            page.wait_for_selector("#viewer")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints


def _played(folder, **settings):
    write_config(folder / "league.yaml", sandbox="off", limits={"move_time": 60}, **settings)
    sevenup("tournament", "league.yaml", "--out", "run", "--workers", 1, cwd=folder)
    return write_report(folder / "run")


@pytest.fixture(scope="session")
def holdup(tmp_path_factory):
    """Three built-in bots at two seats."""
    bots = ["random", "greedy", "tactician"]
    return _played(tmp_path_factory.mktemp("holdup"), bots=bots, players=2, deals=60, batch_deals=10)


@pytest.fixture(scope="session")
def lineup(tmp_path_factory):
    """A run with stalemates, markup for names, and a bot that writes a path where its move should be."""
    folder = tmp_path_factory.mktemp("lineup")
    write_bot(folder / "leaky", LEAKY, "command: python3 bot.py\nentrant: student 4711\n")
    names = ["<script>", "</script><img src=x>", "\"'><!--{{ 7 }}"]
    bots = [*({"name": name, "builtin": "greedy"} for name in names), "leaky"]
    return _played(folder, variant="lineup", bots=bots, players=4, deals=12, name="</title><script>")


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """39 bots with long names that look alike. Teams 1 and 2 of Leeds each have two kinds of fault."""
    setup, rng = table("holdup", 4), random.Random(0)
    names = [f"university-of-{city}-team-{number}" for city in ("leeds", "york", "bath") for number in range(1, 14)]
    games = [refereed(setup, seed) for seed in range(20)]
    tables = [(names * 2)[start : start + 4] for start in range(39)] + [rng.sample(names, 4) for _ in range(20)]
    batches = [[replace(game, seats=rng.sample(seats, 4)) for game in games] for seats in tables]
    for seat, kind in [(0, "timeout"), (0, "illegal"), (1, "timeout"), (1, "crash")]:
        faulty = [{seat: Faulty(setup, kind, f"the {kind} of seat {seat}, in (1)/(2)")} for _ in range(6)]
        batches.append([refereed(setup, seed, players, names[:4]) for seed, players in enumerate(faulty)])
    plan = plan_with(stage_for(map(BotVersion, names), players=4, deals=1), name="Winter league")
    return write_report(forge_run(tmp_path_factory.mktemp("crowd") / "run", plan, batches))
