// Steps through the frames that the referee has drawn. It knows no rules.

// Each game's frames, as a line of JSON.
async function unpackedGames(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(stream).text()).split("\n");
}

function spanOf([text, style]) {
  const span = element("span", style, text);
  if (style === "red" || style === "black") {
    // A fixed width keeps the columns straight, whichever font has the suits.
    span.classList.add(text.length > 1 ? "card" : "suit");
    span.style.setProperty("--letters", text.length);
  }
  return span;
}

class Viewer {
  // The viewer changes nothing by itself. It calls `goTo` with the game and the move that the reader asks for.
  constructor(bots, listed, packed, goTo) {
    this.bots = bots;
    this.listed = listed;
    this.packed = packed;
    this.goTo = goTo;
    const steps = {
      first: () => this.stepTo(0),
      back: () => this.stepTo(this.frame - 1),
      next: () => this.stepTo(this.frame + 1),
      last: () => this.stepTo(Infinity),
    };
    this.keys = {
      home: steps.first,
      arrowleft: steps.back,
      arrowright: steps.next,
      end: steps.last,
      p: () => this.choose(this.index - 1),
      n: () => this.choose(this.index + 1),
    };
    for (const [id, step] of Object.entries(steps)) byId(id).addEventListener("click", step);
    byId("position").addEventListener("input", (event) => this.stepTo(event.target.valueAsNumber));
    byId("game").addEventListener("change", (event) => this.choose(event.target.selectedIndex));
    document.addEventListener("keydown", (event) => this.onKey(event));
    // Games from earlier pages come last, and are opened only by a link.
    this.offered = listed.filter(({ earlier }) => !earlier).length || listed.length;
    byId("game").append(...listed.map(({ title, earlier }, index) => {
      const option = new Option(earlier ? `Earlier: ${title}` : `${index + 1}. ${title}`);
      option.hidden = index >= this.offered;
      return option;
    }));
    byId("copy").addEventListener("click", () => this.copyLink());
    byId("viewer").hidden = false;
  }

  async copyLink() {
    const [move] = this.game.frames[this.frame];
    const link = new URL(addressOf({ game: this.listed[this.index].id, move }), location.href).href;
    try {
      await navigator.clipboard.writeText(link);
      byId("copy").textContent = "Copied";
    } catch {
      prompt("Copy this link:", link); // A page on plain HTTP has no clipboard.
    }
  }

  stepTo(frame) {
    const frames = this.game.frames;
    const [move] = frames[Math.max(0, Math.min(frames.length - 1, frame))];
    this.goTo(this.listed[this.index].id, move);
  }

  choose(index) {
    this.goTo(this.listed[(index + this.offered) % this.offered].id, 0);
  }

  onKey(event) {
    const key = event.key?.toLowerCase();
    if (!Object.hasOwn(this.keys, key) || event.altKey || event.ctrlKey || event.metaKey) return;
    const focus = document.activeElement;
    const isInside = byId("games").contains(focus);
    // Home and End scroll the page, so the viewer takes them only while it has the focus.
    const scrollsThePage = key === "home" || key === "end";
    const isFree = focus === document.body && !scrollsThePage;
    if ((isInside || isFree) && this.isWellInView()) {
      event.preventDefault();
      this.keys[key]();
    }
  }

  isWellInView() {
    const box = byId("viewer").getBoundingClientRect();
    const visible = Math.min(box.bottom, innerHeight) - Math.max(box.top, 0);
    return visible > Math.min(box.height, innerHeight) / 3;
  }

  // Show a game at a move. Without a game, show that of the bot, or else the first.
  show({ bot, game, move }) {
    const owner = this.bots.findIndex(({ name }) => name === bot);
    const wanted = this.listed.findIndex(({ id, owners }) => (game ? id === game : owners.includes(owner)));
    const isMissing = Boolean(game) && wanted < 0;
    byId("missing").textContent = isMissing ? `Game ${game} is not on this page. Choose another from the list.` : "";
    byId("board").hidden = isMissing;
    if (Math.max(wanted, 0) !== this.index) this.load(Math.max(wanted, 0));
    byId("game").selectedIndex = isMissing ? -1 : this.index;
    const lastReached = this.game.frames.findLastIndex(([moves]) => moves <= move);
    this.draw(isMissing ? 0 : Math.max(lastReached, 0));
  }

  load(index) {
    this.index = index;
    this.game = JSON.parse(this.packed[index]);
    const { stage, seats, versions, frames, columns } = this.game;
    byId("position").max = frames.length - 1;
    byId("picture").style.setProperty("--columns", columns);
    byId("picture").style.setProperty("--lines", Math.max(...frames.map(([, , picture]) => picture.length)));
    const [recordId] = this.listed[index].id.split(".");
    byId("about").textContent = `Game ${recordId}${stage ? `, in ${stage}` : ""}. By seat:`;
    byId("seated").replaceChildren(...seats.map((name, seat) => {
      const bot = this.bots.findIndex((one) => one.name === name);
      const version = versions?.[seat] > 1 ? ` v${versions[seat]}` : "";
      return element("li", "", bot < 0 ? element("bdi", "", name) : botLink(bot, this.bots), version);
    }));
  }

  draw(frame) {
    this.frame = frame;
    byId("copy").textContent = "Copy link";
    const { frames, lines, forfeits } = this.game;
    const [moves, narration, picture] = frames[frame];
    const leftOut = frame ? moves - frames[frame - 1][0] - 1 : 0;
    // A fault is named after the move that the bot failed to make, which is the next one.
    const isAtFault = forfeits.some((forfeit) => forfeit.move === moves) && frame < frames.length - 1;
    const when = isAtFault ? `Before move ${numberText(moves + 1)}` : `Move ${numberText(moves)}`;
    const count = `${when} of ${numberText(frames.at(-1)[0])}`;
    byId("count").textContent = leftOut ? `${count}, after ${numberText(leftOut)} left out` : count;
    byId("position").value = frame;
    byId("position").setAttribute("aria-valuetext", count);
    const rowOf = (line) => element("div", "", ...lines[line].map(spanOf), " ");
    byId("narration").replaceChildren(...narration.map(rowOf));
    byId("picture").replaceChildren(...picture.map(rowOf));
    const forfeitsSoFar = forfeits.filter((forfeit) => forfeit.move <= moves);
    byId("forfeits").replaceChildren(...forfeitsSoFar.map(({ text }) => element("p", "", text)));
    for (const id of ["first", "back"]) byId(id).setAttribute("aria-disabled", frame === 0);
    for (const id of ["next", "last"]) byId(id).setAttribute("aria-disabled", frame === frames.length - 1);
  }
}
