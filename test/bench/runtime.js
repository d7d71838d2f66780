// What the pipeline costs, with its audit in SQLite, beside a bare fetch and release 0.2.0.
import { join } from "node:path";
import { createReach } from "../../dist/runtime/index.js";
import { baseline, catalogFor, KILOBYTE, mustSucceed, replyOf, startSurroundings } from "./calling/index.js";
import { median, scratch } from "./support.js";

const ROUNDS = 11;
const CALLS_PER_ROUND = 150;
const MEMORY_CALLS = 30_000;

const { upstream, stop } = await startSurroundings();
const [reach, old] = [createReach, await baseline()].map((create) =>
  create({ catalog: catalogFor(upstream), store: join(scratch(), "reach.db"), env: {} }),
);
const context = { user_id: "u_1", roles: ["support"], session_id: "s" };
let id = 0;
const invokeOn = (each) => (lines) =>
  each.invoke({ tool_name: "get_order", arguments: `{"id":"${++id}","lines":${lines}}`, context }).then(mustSucceed);
const sides = {
  fetch: async (lines) => (await fetch(`${upstream}/orders/${++id}?lines=${lines}`)).json(),
  call: (lines) => reach.call({ name: "get_order" }, { id: String(++id), lines }, context).then(mustSucceed),
  invoke: invokeOn(reach),
  "0.2.0's invoke": invokeOn(old),
};

async function time(call, lines) {
  const started = performance.now();
  for (let made = 0; made < CALLS_PER_ROUND; made++) await call(lines);
  return (performance.now() - started) / CALLS_PER_ROUND;
}

for (const lines of [KILOBYTE, 150]) {
  const rounds = [];
  // They take turns, so that a busy machine slows all alike. The first rounds only warm up.
  for (let round = -ROUNDS; round < ROUNDS; round++) {
    const times = [];
    for (const call of Object.values(sides)) times.push(await time(call, lines));
    if (round >= 0) rounds.push(times);
  }
  const ratios = Object.keys(sides).map(
    (name, at) => `${name} ${median(rounds.map((ms) => ms[at] / ms[0])).toFixed(2)}x`,
  );
  const fetchMs = median(rounds.map(([ms]) => ms)).toFixed(3);
  console.log(`${JSON.stringify(replyOf(lines)).length} bytes: fetch ${fetchMs} ms, ${ratios.slice(1).join(", ")}`);
}
await old.close();

for (let made = 1; made <= MEMORY_CALLS && globalThis.gc; made++) {
  await sides.invoke(2);
  if (made % (MEMORY_CALLS / 3) !== 0) continue;
  globalThis.gc();
  const [heap, rss] = [process.memoryUsage().heapUsed, process.memoryUsage.rss()].map((bytes) =>
    (bytes / 2 ** 20).toFixed(1),
  );
  console.log(`${made} calls: heap ${heap} MiB, resident ${rss} MiB`);
}
await reach.close();
stop();
