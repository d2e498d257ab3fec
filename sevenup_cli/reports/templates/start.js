// Joins the standings and the viewer to the address.

async function start() {
  const { bots, games, frames, published } = JSON.parse(byId("data").textContent);
  let place = readAddress();
  let viewer;

  function show(wanted) {
    place = wanted;
    table.open(place.bot);
    viewer?.show(place);
  }

  function visit(wanted) {
    pushAddress(place, wanted);
    show(wanted);
  }

  // Another game is a step in the browser's history, but another move is not.
  function goToMove(game, move) {
    const wanted = { bot: place.bot, game, move };
    if (game === games[viewer.index].id) {
      replaceAddress(wanted);
      show(wanted);
    } else {
      visit(wanted);
    }
  }

  function bringForward(target, focus) {
    target.scrollIntoView();
    focus.focus({ preventScroll: true });
  }

  function bringPlaceForward() {
    const link = table.linkOf(place.bot);
    if (place.game && viewer) bringForward(byId("viewer"), byId("felt"));
    else if (link) bringForward(link.closest("tr"), link);
  }

  function follow(link) {
    const { bot, game, move, of } = link.dataset;
    if (game) {
      visit({ bot: bots[of].name, game, move: Number(move) });
      bringPlaceForward();
    } else if (bot) {
      const isOwnRow = link === table.linkOf(bots[bot].name);
      const topBefore = link.getBoundingClientRect().top;
      visit({ bot: isOwnRow && place.bot === bots[bot].name ? null : bots[bot].name, game: null, move: 0 });
      // A row stays under the pointer, though another's results may have closed above it.
      if (isOwnRow) scrollBy(0, link.getBoundingClientRect().top - topBefore);
      else bringPlaceForward();
    } else {
      // The browser would put the section's name in the address, in place of the bot and the game.
      const section = document.querySelector(link.hash);
      section.tabIndex = -1;
      bringForward(section.querySelector("#viewer") ?? section, section);
    }
  }

  const table = new StandingsTable(bots, games);
  for (const link of document.querySelectorAll("a[data-bot]")) linkToBot(link, bots);
  for (const link of document.querySelectorAll("a[data-game]")) {
    link.href = addressOf({ ...link.dataset, bot: bots[link.dataset.of].name });
  }
  document.addEventListener("click", (event) => {
    const row = event.target.closest(".standings tbody tr:not(.panel)");
    const link = event.target.closest('a[href^="#"]') ?? row?.querySelector("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    follow(link);
  });
  byId("search").addEventListener("keydown", (event) => {
    const link = table.bestFound();
    if (event.key !== "Enter" || !link) return;
    visit({ bot: bots[link.dataset.bot].name, game: null, move: 0 });
    link.focus();
  });
  addEventListener("hashchange", () => {
    clearTimeout(laterWrite);
    show(readAddress());
    bringPlaceForward();
  });
  // On Back, a browser may put old values into the list and the slider after the script has run.
  addEventListener("pageshow", () => setTimeout(() => show(place)));

  show(place);
  if (games.length) viewer = new Viewer(bots, games, await unpackedGames(frames), goToMove);
  show(place);
  bringPlaceForward();
  if (published) keepUpToDate(published, () => (place.bot || place.game ? addressOf(place) : location.href));
}

start();
