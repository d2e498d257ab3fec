"""Reads the report, as a file and in a browser."""

import base64
import json
import re
import zlib
from pathlib import Path

from sevenup_cli.analysis.standings import read_standings
from sevenup_cli.reports.page import report_page
from sevenup_cli.storage.checksums import with_comment
from sevenup_cli.storage.store import read_store

_CLIPPED_TEXT = """() => {
  const clipped = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.data.trim() || !text.parentElement.checkVisibility()) continue;
    const range = document.createRange();
    range.selectNodeContents(text);
    const box = range.getBoundingClientRect();
    let isClipped = box.left < -1 || box.right > document.documentElement.clientWidth + 1;
    for (let parent = text.parentElement; parent; parent = parent.parentElement) {
      const isCell = parent.matches("td, th, button, #felt");
      if (getComputedStyle(parent).overflow === "visible" && !isCell) continue;
      const frame = parent.getBoundingClientRect();
      isClipped ||= box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 2;
    }
    if (isClipped) clipped.push(text.data);
  }
  const list = document.getElementById("game");
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = getComputedStyle(list).font;
  const tooLong = [...list.options].filter(({ text }) => ruler.measureText(text).width > list.clientWidth - 40);
  return [...clipped, ...tooLong.map(({ text }) => text)];
}"""


def write_report(run):
    """Write a run's report without starting a process."""
    with read_store(Path(run)) as store:
        Path(run, "report.html").write_bytes(with_comment(report_page(store, read_standings(store)).encode()))
    return Path(run)


def page_data(source):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', source)[1])


def all_text_of(file):
    """The source of a report, with its compressed games unpacked at the end."""
    source = Path(file).read_text(encoding="utf-8")
    return source + zlib.decompress(base64.b64decode(page_data(source)["frames"])).decode()


def cells(page, section):
    """The text of each row of a section's first table."""
    rows = page.locator(f"#{section} table").first.locator("tbody > tr:not(.panel):visible")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))")


def column(page, section, heading):
    headings = page.locator(f"#{section} table").first.locator("thead tr > *").all_text_contents()
    return [row[headings.index(heading)] for row in cells(page, section)]


def open_bot(page, name):
    """Click a bot's row, and return what opens under it."""
    page.locator("#standings").get_by_role("link", name=name, exact=True).first.click()
    return page.locator(".panel")


def shown_game(page):
    """The id of the game in the viewer, and the number of moves that have been made."""
    before, move = re.match(r"(?:(Before) move|Move) ([\d,]+)", page.inner_text("#count")).groups()
    return re.match(r"Game ([\w-]+)", page.inner_text("#about"))[1], int(move.replace(",", "")) - bool(before)


def clipped_text(page):
    """Every piece of text that the window, a cell or a scrolling box cuts off."""
    return page.evaluate(_CLIPPED_TEXT)
