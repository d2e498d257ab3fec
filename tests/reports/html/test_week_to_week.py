"""A site that is published again and again: its links, its signs of progress, and a page that is left open."""

import re
import shutil
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.command import rows_by_name, sevenup, sevenup_json
from support.forged_runs import forge_run
from support.leagues import plan_with, stage_for
from support.pages import clipped_text, column, open_bot, page_data, shown_game
from support.playing import refereed, table
from support.tournaments import field, league_file, play

from sevenup_cli.reports import viewer

pytestmark = pytest.mark.slow

WEEKS = [
    field(ann="random", bob="greedy", cy="tactician", dee="random"),
    field(ann="tactician", bob="greedy", cy="random", dee="random", eve="greedy"),
    field(ann="greedy", bob="tactician", cy="random", eve="greedy"),
]


@pytest.fixture
def page(browser):
    """An empty tab that may use the clipboard. The test fails if a script does."""
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    tab, errors = context.new_page(), []
    tab.on("pageerror", lambda error: errors.append(error))
    yield tab
    context.close()
    assert not errors


def publish_week(number, **settings):
    play(league_file(bots=WEEKS[number], **settings), update=number > 0)
    sevenup("publish", "run", "--out", "site")


def site():
    return Path("site/index.html").resolve().as_uri()


def load(page, url):
    page.goto("about:blank")
    page.goto(url)
    page.wait_for_selector("#viewer")


def position(page):
    return shown_game(page), page.inner_text("#picture"), page.inner_text("#narration")


def copied_links(page):
    """A link to some move of every listed game, with the position that it showed."""
    load(page, site())
    links = {}
    for index in range(page.locator("#game option:not([hidden])").count()):
        page.get_by_role("combobox").select_option(index=index)
        page.get_by_role("slider").fill(str(5 + index))
        page.get_by_role("button", name="Copy link").click()
        page.get_by_role("button", name="Copied").wait_for()
        links[page.evaluate("navigator.clipboard.readText()")] = position(page)
    return links


def assert_links_hold(page, links):
    for link, shown in links.items():
        load(page, link)
        assert position(page) == shown, link


@pytest.mark.parametrize("deleted", ["site", "run/last-published.html"])
def test_every_link_of_three_weeks_still_shows_its_position(page, deleted):
    """A nightly job publishes into an empty folder, and a run of an earlier release has no copy of its page."""
    links = {}
    for week in range(3):
        publish_week(week)
        links |= copied_links(page)
        if week < 2:
            (shutil.rmtree if deleted == "site" else Path.unlink)(Path(deleted))
    assert len(links) >= 30
    assert sum(game["earlier"] for game in page_data(Path("site/index.html").read_text())["games"]) >= 8
    sevenup("publish", "run", "--out", "site", "--final", "--without", "eve")
    assert_links_hold(page, links)


def test_a_game_that_was_played_again_keeps_its_old_link_and_gets_a_new_one(page):
    setup, plan, links = table("holdup", 2), plan_with(stage_for("a b")).salted(), {}
    for seed in range(2):
        run = forge_run(f"run-{seed}", plan, [[replace(refereed(setup, seed, names=["a", "b"]), id="x-1-0")]])
        sevenup("publish", run, "--out", "site")
        links |= copied_links(page)
    assert len(links) == 2 and len({game for (game, _), *_ in links.values()}) == 1
    assert_links_hold(page, links)


def test_the_games_of_another_run_are_not_kept():
    publish_week(0)
    play(league_file(bots=field(x="random", y="random")), out="other")
    sevenup("publish", "other", "--out", "site")
    assert not any(game["earlier"] for game in page_data(Path("site/index.html").read_text())["games"])


def test_earlier_games_give_way_when_the_page_is_full(monkeypatch):
    publish_week(0)
    publish_week(1)
    before = page_data(Path("site/index.html").read_text())
    monkeypatch.setattr(viewer, "_BYTES_TO_LIST_A_GAME", viewer.room_for_games(5) // 2)
    sevenup("publish", "run", "--out", "site")
    after = page_data(Path("site/index.html").read_text())["games"]
    assert after == before["games"][: len(after)] != before["games"]
    assert sum(game["earlier"] for game in after) == 2


def test_a_returning_entrant_sees_what_changed(page):
    publish_week(0, deals=40)
    assert "last update" not in Path("site/index.html").read_text()
    before = rows_by_name(sevenup_json("standings", "run"))
    publish_week(1, deals=40)
    publish_week(1, deals=40)  # A run with nothing new is no update.
    load(page, site())
    assert set(page.locator("#update li").all_inner_texts()) == {
        "ann changed, and is now at version 2.",
        "cy changed, and is now at version 2.",
        "eve joined.",
    }
    changes = dict(zip(column(page, "standings", "Bot"), column(page, "standings", "Change"), strict=True))
    assert (changes["ann v2"], changes["cy v2"], changes["eve"]) == (f"▲ was {before['ann']['rank']}", "▼ was 1", "new")

    history = [row for row in sevenup_json("standings", "run", "--history")["standings"] if row["name"] == "ann"]
    chart = open_bot(page, "ann").locator(".versions")
    assert chart.locator("time").all_inner_texts() == [time.strftime("%Y-%m-%d", time.gmtime())] * 2
    assert chart.locator("b").all_inner_texts() == [f"{round(row['elo']):+d}" for row in reversed(history)]
    old, new = (dot.bounding_box()["x"] for dot in chart.locator("circle").all())
    assert old < new and chart.locator(".range").count() == 2
    page.set_viewport_size({"width": 320, "height": 700})
    assert clipped_text(page) == []


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("host", ["disk", "server"])
def test_an_open_page_follows_the_site_and_keeps_the_readers_place(page, host):
    publish_week(0)
    page.clock.install()
    with served(Path("site").resolve()) as url:
        load(page, url if host == "server" else site())
        open_bot(page, "ann")
        page.locator(".neighbours summary").click()
        page.get_by_role("link", name="Games", exact=True).click()
        page.get_by_role("combobox").select_option(index=2)
        page.get_by_role("slider").fill("15")
        shown, top = position(page), page.locator("#felt").bounding_box()["y"]

        page.evaluate("window.isFirstLoad = true")
        sevenup("publish", "run", "--out", "site")
        page.clock.run_for(11_000)
        page.wait_for_selector("script[src]", state="detached")
        assert page.evaluate("window.isFirstLoad")

        publish_week(1)
        with page.expect_navigation(wait_until="load"):
            page.clock.run_for(11_000)
        page.wait_for_selector("#update")
        page.wait_for_selector("#viewer")
    assert "eve" in column(page, "standings", "Bot")
    assert position(page) == shown
    assert page.locator("#felt").bounding_box()["y"] == pytest.approx(top, abs=2)
    assert page.locator("[aria-expanded=true]").inner_text() == "ann" and page.locator(".neighbours[open]").count()


@pytest.mark.parametrize(("variant", "seats"), [("holdup", 8), ("lineup", 4)])
def test_a_big_table_fits_on_the_screen_with_the_buttons_and_the_move(page, variant, seats):
    bots = field(**{f"university-team-{number}": "greedy" for number in range(seats)})
    play(league_file(bots=bots, variant=variant, players=seats, deals=1))
    sevenup("publish", "run", "--out", "site")
    for width, height in [(1280, 800), (390, 844), (390, 664)]:
        page.set_viewport_size({"width": width, "height": height})
        load(page, site())
        page.get_by_role("link", name="Games", exact=True).click()
        for _ in range(12):
            page.get_by_role("button", name="Next").click()
            for part in ("#next", "#count", "#narration", "#picture"):
                box = page.locator(part).bounding_box()
                assert box["y"] >= 0 and box["y"] + box["height"] <= height, (part, width, height)
        assert page.locator("#picture").evaluate("picture => parseFloat(getComputedStyle(picture).fontSize)") >= 11


def test_a_faults_link_and_the_viewer_give_the_same_move(crowd, visit):
    page = visit(crowd)
    for link in page.locator("#faults .causes a").all():
        move = re.search(r"move \d+", link.inner_text())[0]
        link.click()
        assert page.inner_text("#count").startswith(f"Before {move} of") and move in page.inner_text("#forfeits")


def test_search_takes_whole_numbers_and_finds_bots_that_have_no_row(page):
    Path("team-9").mkdir()
    Path("team-9/bot.yaml").write_text("comand: x")
    teams = {f"team-{number}": "random" for number in ("07", "17", "70", "8")}
    play(league_file(bots=[*field(**teams), "./team-9"], deals=1), skip_broken=True)
    del teams["team-8"]
    play(league_file(bots=[*field(**teams), "./team-9"], deals=1), skip_broken=True, update=True)
    sevenup("publish", "run", "--out", "site")
    load(page, site())
    for typed, found in [("team 7", ["team-07"]), ("TEAM-17", ["team-17"]), ("tea 70", ["team-70"])]:
        page.fill("#search", typed)
        assert column(page, "standings", "Bot") == found
    for typed, said in [("team 9", "team-9 was left out: "), ("team 8", "team-8 was withdrawn.")]:
        page.fill("#search", typed)
        assert said in page.inner_text("#found")
