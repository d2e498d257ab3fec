// Things that ordinary Node programs do. `node things.js NAME` does one, and prints `ok` if it worked.
const fs = require("fs"), os = require("os"), net = require("net");
const fixed = `/tmp/${process.env.NAME}`, temp = `${os.tmpdir()}/${process.env.NAME}`;

const things = {
  memory_usage: () => process.memoryUsage().rss > 0,
  machine: () => os.totalmem() > 0 && os.cpus().length > 0 && os.uptime() > 0,
  fixed_file: () => {
    fs.mkdirSync(`${fixed}/a`, { recursive: true });
    fs.writeFileSync(`${fixed}/a/file`, "abc");
    return fs.statSync(`${fixed}/a/file`).size === 3 && fs.realpathSync(`${fixed}/a`) === `${fixed}/a`;
  },
  file_times: () => {
    fs.writeFileSync(temp, "");
    fs.utimesSync(temp, 5, 5);
    return fs.statSync(temp).mtimeMs === 5000;
  },
  child: () => require("child_process").execSync("echo hi").toString() === "hi\n",
  worker: () => new Promise((done) => {
    const { Worker } = require("worker_threads");
    new Worker("require('worker_threads').parentPort.postMessage(true)", { eval: true }).on("message", done);
  }),
  unix_socket: () => new Promise((done) => {
    net.createServer((client) => client.end("hi")).listen(fixed, () => {
      net.connect(fixed).on("data", (data) => done(data.toString() === "hi"));
    });
  }),
};

Promise.resolve(things[process.argv[2]]()).then((worked) => {
  console.log(worked ? "ok" : "wrong");
  process.exit();
});
