"""An entrant looks for their own bot in a report of 39: by eye, on a phone, by keyboard, and without JavaScript."""

import re
from pathlib import Path

import pytest
from support.command import exported, rows_by_name, sevenup, sevenup_json
from support.pages import clipped_text, column, open_bot, page_data, shown_game
from support.tournaments import field, league_file, play

pytestmark = pytest.mark.slow

MINE = "university-of-leeds-team-8"


def test_every_bot_has_a_row_outside_any_scrolling_box_and_a_game_of_its_own(crowd, visit):
    page = visit(crowd)
    names = column(page, "standings", "Bot")
    assert len(names) == 39
    scrolls = (
        "all => all.filter(one => one.scrollHeight > one.clientHeight && getComputedStyle(one).overflowY !== 'visible')"
    )
    assert page.locator("#standings, #standings *").evaluate_all(scrolls + ".length") == 0
    seats = {game["id"]: game["seats"] for game in exported(crowd)}
    games = page_data((crowd / "report.html").read_text())["games"]
    own_games = {names[owner]: game["id"] for game in games for owner in game["owners"]}
    assert all(name in seats[own_games[name]] for name in names)


def test_search_finds_a_bot_and_its_row_opens_its_rivals_and_its_game(crowd, visit):
    page, row = visit(crowd), rows_by_name(sevenup_json("standings", crowd))[MINE]
    page.get_by_role("searchbox").fill("LEEDS 8")
    assert column(page, "standings", "Bot") == [MINE]
    assert page.inner_text("#found") == "1 of 39 bots match."
    page.locator("#standings tbody tr:visible .score").click()

    rivals = page.locator(".rivals li").evaluate_all("all => all.map(li => [...li.children].map(one => one.innerText))")
    assert len(rivals) == 38
    met = {name: figures for _, name, *figures in rivals if figures != ["never met"]}
    assert met.keys() == row["against"].keys()
    for name, (percent, games) in met.items():
        assert int(percent[:-1]) == pytest.approx(100 * row["against"][name], abs=0.51)
        assert games == f"{row['games_against'][name]} games"

    page.get_by_role("link", name="Watch one of its games").click()
    assert MINE in page.locator("#seated li").all_inner_texts()
    assert 0 <= page.locator("#felt").bounding_box()["y"] < 400


def test_a_link_to_a_rival_opens_it_though_the_search_had_hidden_it(crowd, visit):
    page = visit(crowd)
    page.get_by_role("searchbox").fill("leeds-team-8")
    open_bot(page, MINE).get_by_role("link", name="university-of-york-team-5").click()
    assert page.locator("[aria-expanded=true]:visible").all_inner_texts() == ["university-of-york-team-5"]
    page.go_back()
    page.wait_for_selector(f"[aria-expanded=true]:has-text('{MINE}')")


def test_each_kind_of_fault_of_each_bot_links_to_its_move_and_its_cause(crowd, visit):
    page, games = visit(crowd), {game["id"]: game for game in exported(crowd)}
    for seat, kinds in enumerate([["timeout", "illegal"], ["timeout", "crash"]]):
        name = f"university-of-leeds-team-{seat + 1}"
        panel = open_bot(page, name)
        for kind in kinds:
            cause = f"the {kind} of seat {seat}, in (1)/(2)"
            panel.locator(".causes li", has_text=f"6 {kind}. The first time, {cause}.").get_by_role("link").click()
            game_id, move = shown_game(page)
            assert games[game_id]["faults"] == [{"seat": seat, "kind": kind, "turn": move, "detail": cause}]
            assert page.inner_text("#forfeits") == f"{name} forfeited at move {move + 1} ({kind}): {cause}."
            assert re.search(rf"-{seat + 1}: {kind}$", page.locator("#game option:checked").inner_text())
            page.keyboard.press("ArrowRight")
            assert "stand-in" in page.inner_text("#narration") and "forfeited" in page.inner_text("#picture")
            page.keyboard.press("Home")
            assert "stand-in" not in page.inner_text("#board")
    assert page.locator("#faults .causes a[href]").count() == 4


def test_short_names_keep_the_part_that_differs(crowd, visit):
    page = visit(crowd, width=390)
    open_bot(page, MINE).get_by_role("link", name="Watch").click()
    picture = page.inner_text("#picture")
    assert "#" not in picture
    for name in page.locator("#seated li").all_inner_texts():
        assert name.removeprefix("university-of-") in picture
    top = column(page, "standings", "Bot")[0]
    assert page.locator(".heat tbody a").first.inner_text() == "…" + top.removeprefix("university-of-")


@pytest.mark.parametrize("run", ["crowd", "lineup"])
def test_nothing_is_clipped_on_a_phone_or_a_tablet(request, visit, run):
    page = visit(request.getfixturevalue(run))
    page.locator("#faults h3 a").first.click()
    page.locator(".panel .causes a").first.click()
    page.locator(".neighbours summary").click()
    for width in (390, 320, 650, 840, 1000):
        page.set_viewport_size({"width": width, "height": 800})
        assert clipped_text(page) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_the_check_for_clipped_text_can_fail(crowd, visit):
    page = visit(crowd, width=390)
    cut_off = (
        "cell => Object.assign(cell.style, {overflow: 'hidden', whiteSpace: 'nowrap', flex: '0 0 90px', minWidth: 0})"
    )
    page.locator("#standings tbody th").first.evaluate(cut_off)
    assert clipped_text(page) == column(page, "standings", "Bot")[:1]


def test_on_a_phone_names_are_whole_and_cards_are_readable(crowd, visit):
    page = visit(crowd, width=390)
    assert page.locator("#standings tbody a:visible").count() == 39
    assert page.locator("#standings tbody tr:first-child .faults").is_visible()
    assert page.locator("#picture .card").first.evaluate("card => parseFloat(getComputedStyle(card).fontSize)") >= 14


def test_it_follows_dark_mode(holdup, visit):
    page = visit(holdup)
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours = page.evaluate("['color', 'backgroundColor'].map(key => getComputedStyle(document.body)[key])")
        ink, paper = (int(re.search(r"\d+", colour)[0]) for colour in colours)
        assert (ink - paper if scheme == "dark" else paper - ink) > 180


def test_the_keyboard_alone_finds_a_bot_and_steps_through_its_game(crowd, visit):
    page = visit(crowd)
    for _ in range(page.locator("nav a").count() + 1):
        page.keyboard.press("Tab")
    page.keyboard.type("leeds-team-8\n")
    assert page.locator("[aria-expanded=true]:focus").inner_text() == MINE
    for key in ("Tab", "Enter", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    assert MINE in page.inner_text("#seated") and shown_game(page)[1] == 2


def test_without_javascript_the_standings_are_still_there(crowd, visit):
    page = visit(crowd, scripts=False)
    shown = [row.split() for row in page.locator("#standings tbody tr").all_inner_texts()]
    rows = sevenup_json("standings", crowd)["standings"]
    assert [cells[:2] for cells in shown] == [[str(row["rank"]), row["name"]] for row in rows]
    assert "the crash of seat 1" in page.inner_text("#faults")
    assert not page.locator("#search").is_visible()


def test_search_prefers_a_whole_word(visit):
    play(league_file(bots=field(**{"team-2026-1": "tactician", "team-2026-26": "random"}), deals=20))
    sevenup("report", "run")
    page = visit(Path("run"))
    page.fill("#search", "26")
    page.press("#search", "Enter")
    assert page.url.endswith("bot=team-2026-26")
