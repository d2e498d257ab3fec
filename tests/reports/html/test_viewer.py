"""Stepping through the report's games, and the address that keeps the place."""

from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from support.command import exported, wait_until
from support.forged_runs import forge_run
from support.leagues import plan_with, stage_for
from support.pages import open_bot, shown_game, write_report
from support.playing import refereed, table

from sevenup_cli.games.game import winner
from sevenup_cli.strategies.heuristics import RandomStrategy

pytestmark = pytest.mark.slow


def address_of(page):
    return {key: value for key, (value,) in parse_qs(urlsplit(page.evaluate("location.href")).fragment).items()}


def go_to_game_3_move_15(page):
    page.get_by_role("combobox").select_option(index=2)
    page.get_by_role("slider").fill("15")
    return shown_game(page)


@pytest.mark.parametrize("variant", ["holdup", "lineup"])
def test_the_keyboard_takes_each_game_to_its_recorded_result(request, visit, variant):
    run = request.getfixturevalue(variant)
    page, games = visit(run), {game["id"]: game for game in exported(run)}
    page.get_by_role("link", name="Games", exact=True).click()
    seen = []
    for _ in range(page.locator("#game option").count()):
        seen.append(game := games[shown_game(page)[0]])
        moves = len(game["moves"])
        assert page.inner_text("#count") == f"Move 0 of {moves}"
        for key in ["ArrowRight"] * moves if len(seen) == 1 else ["End"]:
            page.keyboard.press(key)
        assert page.inner_text("#count") == f"Move {moves} of {moves}"
        seat = winner(game["ending"], game["places"])
        ending = "obody wins." if seat is None else f"{game['seats'][seat][-6:]} wins."
        assert ending in page.inner_text("#narration")
        page.keyboard.press("n")
    assert len({game["id"] for game in seen}) == len(seen) >= 8
    assert {frozenset(game["seats"]) for game in seen} == {frozenset(game["seats"]) for game in games.values()}
    assert {game["ending"] for game in seen} == {game["ending"] for game in games.values()}
    assert any(game["faults"] for game in seen) == (variant == "lineup")


def test_the_buttons_the_slider_and_the_list_work(holdup, visit):
    page = visit(holdup)
    dealt = page.inner_text("#picture")
    assert page.locator("#picture .card").count() == 52
    for button, move in [("Next", 1), ("Next", 2), ("Back", 1), ("Deal", 0)]:
        page.get_by_role("button", name=button).click()
        assert shown_game(page)[1] == move
        assert (page.inner_text("#picture") == dealt) == (move == 0)
    page.get_by_role("slider").fill("9")
    page.keyboard.press("ArrowLeft")
    assert shown_game(page)[1] == 8
    page.get_by_role("button", name="Result").click()
    assert "1st" in page.inner_text("#narration")
    page.get_by_role("combobox").select_option(index=2)
    assert shown_game(page)[1] == 0
    assert page.inner_text("#picture") != dealt


def test_the_address_holds_the_bot_the_game_and_the_move(holdup, visit):
    page = visit(holdup)
    open_bot(page, "tactician")
    game_id, _ = place = go_to_game_3_move_15(page)
    page.get_by_role("link", name="Faults").click()
    assert address_of(page) == {"bot": "tactician", "game": game_id, "move": "15"}

    shared = visit(holdup, address=page.evaluate("location.hash"))
    assert shown_game(shared) == place
    assert shared.locator("[aria-expanded=true]").inner_text() == "tactician"
    assert 0 <= shared.locator("#felt").bounding_box()["y"] < 400
    page.reload()
    page.wait_for_selector("#count")
    assert shown_game(page) == place


def test_back_returns_to_the_game_and_the_move(holdup, visit):
    page = visit(holdup)
    game_id, _ = place = go_to_game_3_move_15(page)
    page.get_by_role("combobox").select_option(index=4)
    page.go_back()
    page.wait_for_selector(f"#about:has-text('{game_id}')")
    assert shown_game(page) == place


def test_after_leaving_the_page_and_coming_back_the_list_and_the_table_agree(holdup, visit):
    page = visit(holdup)
    place, picture = go_to_game_3_move_15(page), page.inner_text("#picture")
    Path("other.html").write_text("Elsewhere")
    page.goto(Path("other.html").resolve().as_uri())
    page.go_back()
    page.wait_for_selector("#count")
    assert (shown_game(page), page.inner_text("#picture")) == (place, picture)
    assert page.locator("#game option:checked").inner_text().startswith("3. ")
    assert page.get_by_role("slider").input_value() == "15"


def test_a_held_key_does_not_flood_the_browser_and_the_address_catches_up(holdup, visit):
    page = visit(holdup)
    page.evaluate("for (let step = 0; step < 301; step++) document.getElementById(step % 2 ? 'back' : 'next').click()")
    page.wait_for_url(lambda url: url.endswith("move=1"))
    assert shown_game(page)[1] == 1


def test_an_address_from_another_report_says_that_its_game_is_missing(holdup, visit):
    page = visit(holdup, address="#bot=nobody&game=%3Cb%3E&move=x")
    assert page.inner_text("#missing") == "Game <b> is not on this page. Choose another from the list."
    assert not page.locator("#felt").is_visible()
    page.get_by_role("combobox").select_option(index=0)
    assert page.locator("#felt").is_visible() and not page.locator("#missing").is_visible()


def test_the_viewer_leaves_the_end_key_to_the_page_when_barely_in_view(crowd, visit):
    page = visit(crowd)
    page.evaluate("scrollBy(0, document.getElementById('viewer').getBoundingClientRect().top - innerHeight + 30)")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    assert shown_game(page)[1] == 0
    wait_until(lambda: page.evaluate("scrollY + innerHeight > document.body.scrollHeight - 2"))


def test_the_middle_of_a_very_long_game_is_left_out(visit):
    class Staller(RandomStrategy):
        def move(self, legal):
            return legal[-1]

    setup = table("lineup", 2, max_turns=10_000)
    record = refereed(setup, 0, {seat: Staller(setup, {}) for seat in range(2)}, names=["a", "b"])
    plan = plan_with(stage_for("a b", variant="lineup", rules=record.rules))
    run = write_report(forge_run("run", plan, [[record]]))
    assert (run / "report.html").stat().st_size < 100_000
    page = visit(run)
    page.get_by_role("slider").fill("151")
    assert page.inner_text("#count") == "Move 9,850 of 10,000, after 9,699 left out"
    page.keyboard.press("End")
    assert "Turn limit: nobody wins." in page.inner_text("#narration")


def test_copy_link_gives_the_address_of_the_position(holdup, visit):
    page = visit(holdup)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    go_to_game_3_move_15(page)
    page.get_by_role("button", name="Copy link").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
