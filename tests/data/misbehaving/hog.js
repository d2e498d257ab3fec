// Makes far more garbage than the limit before it is ready. With the word `keep`, it instead holds on to 600 MB at its turn.
const keep = process.argv.includes("keep");
const kept = [];
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") {
    for (let i = 0; !keep && i < 400; i++) kept[i % 8] = new Array(131072).fill(i);
    console.log('{"type":"ready"}');
  } else if (message.type === "turn" && keep) {
    for (let i = 0; i < 600; i++) kept.push(new Array(131072).fill(i));
  } else if (message.type === "turn") {
    console.log(JSON.stringify({ id: message.id, move: message.legal[0] }));
  }
});
