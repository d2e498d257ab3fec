// The search, and the results that open under a bot's row.

// Make a link to a bot's results, out of an element that has the bot's position in `data-bot`.
function linkToBot(link, bots) {
  link.href = addressOf({ bot: bots[link.dataset.bot].name });
  return link;
}

function botLink(index, bots) {
  const link = element("a", "", element("bdi", "", bots[index].name));
  link.dataset.bot = index;
  return linkToBot(link, bots);
}

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// Whether a name holds each word that was typed. A number must be whole, so "team 7" does not find team-17.
function matchesSearch(name, typed) {
  const withMarkedNumbers = (text) => folded(text).replace(/\d+/g, (digits) => `\0${digits.replace(/^0+\B/, "")}\0`);
  return withMarkedNumbers(typed).split(/\s+/).every((word) => withMarkedNumbers(name).includes(word));
}

class StandingsTable {
  constructor(bots, games) {
    this.bots = bots;
    this.games = games;
    this.rows = [...document.querySelectorAll("#standings tbody tr")];
    this.panel = null;
    for (const row of this.rows) row.querySelector("a").setAttribute("aria-expanded", false);
    byId("search").hidden = false;
    byId("search").addEventListener("input", () => this.filter());
    this.filter();
  }

  linkOf(name) {
    return this.rows[this.bots.findIndex((bot) => bot.name === name)]?.querySelector("a");
  }

  // The bot that fits best: by its whole name, then by whole words, and then by rank.
  bestFound() {
    const wordsOf = (text) => folded(text).split(/[^\p{L}\p{N}]+/u).filter(Boolean);
    const typed = wordsOf(byId("search").value);
    const fit = (link) => {
      const words = wordsOf(this.bots[link.dataset.bot].name);
      return words.join() === typed.join() ? Infinity : typed.filter((word) => words.includes(word)).length;
    };
    const links = this.rows.filter((row) => !row.hidden).map((row) => row.querySelector("a"));
    return links.reduce((best, link) => (fit(link) > fit(best) ? link : best), links[0]);
  }

  filter() {
    const typed = byId("search").value.trim();
    const matches = this.bots.map((bot) => matchesSearch(bot.name, typed));
    for (const link of document.querySelectorAll(".standings th a")) {
      link.closest("tr").hidden = !matches[link.dataset.bot];
    }
    if (this.panel) this.panel.hidden = this.panel.previousElementSibling.hidden;
    const found = matches.filter(Boolean).length;
    const unranked = [...document.querySelectorAll("[data-unranked]")]
      .filter((note) => matchesSearch(note.dataset.unranked, typed))
      .map((note) => note.textContent);
    byId("found").textContent = typed
      ? [`${numberText(found)} of ${numberText(matches.length)} bots match.`, ...unranked].join(" ")
      : "Click a bot's name to see its results against each rival, and one of its games.";
  }

  // Show this bot's results, and no other's. An unknown name just closes them.
  open(name) {
    if (name === this.openName) return;
    this.openName = name;
    this.panel?.previousElementSibling.querySelector("a").setAttribute("aria-expanded", false);
    this.panel?.remove();
    this.panel = null;
    const link = this.linkOf(name);
    if (!link) return;

    const row = link.closest("tr");
    const cell = element("td", "", ...this.resultsOf(Number(link.dataset.bot)));
    cell.colSpan = row.cells.length;
    this.panel = element("tr", "panel", cell);
    row.after(this.panel);
    link.setAttribute("aria-expanded", true);
    if (row.hidden) {
      byId("search").value = "";
      this.filter();
    }
  }

  resultsOf(index) {
    const bot = this.bots[index];
    const parts = [];
    const game = this.games.find(({ owners }) => owners.includes(index));
    if (game) {
      const watch = element("a", "watch", "Watch one of its games");
      Object.assign(watch.dataset, { game: game.id, move: 0, of: index });
      watch.href = addressOf({ bot: bot.name, game: game.id });
      parts.push(watch);
    }
    parts.push(byId(`bot-${index}`).content.cloneNode(true));
    const faults = byId(`faults-${index}`);
    if (faults) parts.push(element("h3", "", "Faults"), faults.lastElementChild.cloneNode(true));
    const meaning = "How often it finished ahead of each rival. A tie counts half, so 50% means that they did equally well.";
    return [...parts, element("h3", "", "Rivals"), element("p", "note", meaning), this.rivalsOf(bot)];
  }

  rivalsOf(bot) {
    const met = new Map(bot.met.map(([rival, percent, games]) => [rival, { percent, games }]));
    const list = element("ul", "rivals");
    this.bots.forEach((rival, index) => {
      if (rival === bot) return;
      const item = element("li", "", element("span", "index", rival.rank ?? "-"), botLink(index, this.bots));
      const meeting = met.get(index);
      if (meeting) {
        const share = element("b", meeting.percent < 50 ? "share behind" : "share", `${meeting.percent}%`);
        share.style.setProperty("--lead", Math.abs(meeting.percent - 50));
        item.append(share, element("span", "note", `${numberText(meeting.games)} game${meeting.games > 1 ? "s" : ""}`));
      } else {
        item.append(element("span", "note unmet", "never met"));
      }
      list.append(item);
    });
    return list;
  }
}
