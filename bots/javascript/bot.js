// A Seven Up bot. Start by editing the two `choose` functions; each returns one of `legal`.
// Stdout belongs to the referee, so log with console.error.
"use strict";

// 1 for an Ace, up to 13 for a King. A card is its rank and then its suit, as in "TH".
function rank(card) {
  return "A23456789TJQK".indexOf(card[0]) + 1;
}

// Lay the card that leads toward the farthest card of our own.
// view: {seat: 0, hand: ["2C", "6H"], rows: [{suit: "H", low: 7, high: 8}], hand_sizes: [2, 3]}
function chooseHoldup(legal, view) {
  function reach(card) {
    const sameSide = view.hand.filter((own) => own[1] === card[1] && (rank(own) - 7) * (rank(card) - 7) >= 0);
    return Math.max(...sameSide.map((own) => Math.abs(rank(own) - 7))) - Math.abs(rank(card) - 7);
  }
  return legal.reduce((best, card) => (reach(card) > reach(best) ? card : best));
}

// Take the top discard if our line-up lacks it.
// view: {seat: 0, lineups: [[4, 5], []], face_down: [[1, 2], [3]], discard: ["KC"], stock_size: 36}
function chooseLineup(legal, view) {
  const top = rank(view.discard[view.discard.length - 1]);
  return top <= 7 && !view.lineups[view.seat].includes(top) ? "discard" : "stock";
}

function send(message) {
  process.stdout.write(JSON.stringify(message) + "\n");
}

let choose = chooseHoldup;
let noise = 0;
let state = 1;

// From 0 up to 1. Unlike Math.random, it follows from the game's seed, so a game can be played again.
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

function receive(message) {
  if (message.type === "hello") {
    choose = message.variant === "lineup" ? chooseLineup : chooseHoldup;
    noise = message.options.noise || 0;
    send({ type: "ready" });
  } else if (message.type === "start") {
    state = (message.seed % 2147483646) + 1;
  } else if (message.type === "turn") {
    // message.events lists what has happened since our last turn, such as {type: "pass", seat: 2}.
    const { id, legal, view } = message;
    send({ id, move: random() < noise ? legal[Math.floor(random() * legal.length)] : choose(legal, view) });
  } else if (message.type === "bye") {
    process.exit(0);
  }
  // Other messages, such as "end", need no answer.
}

let unfinished = "";
process.stdin.setEncoding("utf8").on("data", (chunk) => {
  const lines = chunk.split("\n");
  lines[0] = unfinished + lines[0];
  unfinished = lines.pop();
  for (const line of lines) {
    if (line.trim()) receive(JSON.parse(line));
  }
});
