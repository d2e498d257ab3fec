// The page's address holds the open bot, the game and the move, so that a link, a reload and Back all keep them.
// The scripts of the page are joined into one. They put all text in as text, and never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const numberText = (value) => value.toLocaleString("en");

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  return { bot: fields.get("bot"), game: fields.get("game"), move: Number.parseInt(fields.get("move"), 10) || 0 };
}

function addressOf({ bot, game, move }) {
  const fields = new URLSearchParams();
  if (bot) fields.set("bot", bot);
  if (game) {
    fields.set("game", game);
    fields.set("move", move ?? 0);
  }
  return `#${fields}`;
}

// Browsers refuse a page that rewrites its address too often, as a held key would. Safari allows 100 times in
// 30 seconds. So past the first 50 of those, only the latest address is written, after a pause.
const recentWrites = [];
let laterWrite;

// Change the address without adding a step to the browser's history.
function replaceAddress(place) {
  function write() {
    recentWrites.push(performance.now());
    history.replaceState(null, "", addressOf(place));
  }

  clearTimeout(laterWrite);
  while (recentWrites[0] < performance.now() - 30_000) recentWrites.shift();
  if (recentWrites.length < 50) write();
  else laterWrite = setTimeout(write, 700);
}

// Change the address so that Back returns to `from`.
function pushAddress(from, to) {
  clearTimeout(laterWrite);
  const isBehind = from.game && location.hash !== addressOf(from);
  if (isBehind) history.replaceState(null, "", addressOf(from));
  if (location.hash !== addressOf(to)) history.pushState(null, "", addressOf(to));
}
