"""An entrant's page in a real browser."""

import pytest
from support.command import sevenup

LOOK = """() => {
  const lightness = (colour) => colour.match(/\\d+/g).slice(0, 3).reduce((sum, part) => sum + Number(part), 0) / 3;
  const wraps = (block) => {
    const height = block.offsetHeight;
    block.style.whiteSpace = "pre";
    return block.offsetHeight < height;
  };
  return {
    overflow: document.documentElement.scrollWidth - innerWidth,
    paper: lightness(getComputedStyle(document.querySelector("section")).backgroundColor),
    ink: lightness(getComputedStyle(document.querySelector("section p")).color),
    wrapped: [...document.querySelectorAll(".position")].map(wraps),
  };
}"""


@pytest.fixture(scope="module")
def feedback(lineup, tmp_path_factory):
    folder = tmp_path_factory.mktemp("feedback")
    sevenup("feedback", lineup, "--out", folder, "--review", 6)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_fits_the_screen_and_leads_with_the_faults(browser, feedback, width, scheme):
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.goto((feedback / "leaky/index.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Faults" and not page.locator("script, img").count()
    assert "Choosing to draw from the stock" in (text := page.inner_text("#mistakes")) and "take the discard" in text
    look = page.evaluate(LOOK)
    page.close()
    assert look["overflow"] <= 0 and set(look["wrapped"]) == {False}
    assert (look["ink"] - look["paper"]) * (1 if scheme == "dark" else -1) > 150
