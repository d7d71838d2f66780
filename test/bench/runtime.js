// What the pipeline costs: npm run build && node --expose-gc test/bench/runtime.js
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createReach } from "../../dist/runtime/index.js";

const ROUNDS = 21;
const CALLS_PER_ROUND = 300;
const MEMORY_CALLS = 100_000;

const line = { id: 1, name: "Fountain pen", price: 1999, in_stock: true, note: "A line of an order." };
const replyOf = (lines) => ({ id: "2025070812345678", status: "shipped", lines: Array(lines).fill(line) });

if (process.argv[2] === "upstream") {
  const server = createServer((request, response) => {
    const body = JSON.stringify(replyOf(Number(request.url.split("=")[1])));
    response.setHeader("content-type", "application/json").end(body);
  });
  server.listen(0, "127.0.0.1", () => process.send(server.address().port));
  process.on("disconnect", () => process.exit());
} else {
  const upstream = fork(import.meta.filename, ["upstream"]);
  const [port] = await once(upstream, "message");
  const folder = mkdtempSync(join(tmpdir(), "reach-bench-"));
  await measure(`http://127.0.0.1:${port}`, join(folder, "reach.db"));
  upstream.disconnect();
  rmSync(folder, { recursive: true });
}

function catalogFor(url) {
  const [text, integer] = [{ type: "string" }, { type: "integer" }];
  const object = (properties) => ({ type: "object", properties });
  const lines = {
    type: "array",
    items: object({ id: integer, name: text, price: integer, in_stock: { type: "boolean" }, note: text }),
  };
  const parameters = { id: { in: "path" }, lines: { in: "query" } };
  const tool = {
    name: "get_order",
    api: "shop",
    operation: "GET /orders/{id}",
    description: "Look up one order.",
    effect: "read",
    input: object({ id: text, lines: integer }),
    output: object({ id: text, status: text, lines }),
    permissions: ["order:read"],
    binding: { protocol: "http", method: "GET", path: "/orders/{id}", parameters },
  };
  const api = { name: "shop", env_prefix: "REACH_SHOP", base_url: url, schemas: {} };
  return { apis: [api], tools: [tool], policy: { roles: { support: { permissions: ["order:*"] } } } };
}

async function measure(url, store) {
  const reach = createReach({ catalog: catalogFor(url), store, env: {} });
  const context = { user_id: "u_1", roles: ["support"], session_id: "s" };
  let id = 0;
  const bare = async (lines) => (await fetch(`${url}/orders/${++id}?lines=${lines}`)).json();
  const mustSucceed = (result) => {
    if (!result.ok) throw new Error(result.error.message);
  };
  const piped = (lines) =>
    reach.invoke({ tool_name: "get_order", arguments: `{"id":"${++id}","lines":${lines}}`, context }).then(mustSucceed);
  const time = async (call, lines) => {
    const started = performance.now();
    for (let made = 0; made < CALLS_PER_ROUND; made++) await call(lines);
    return (performance.now() - started) / CALLS_PER_ROUND;
  };
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

  const typed = (lines) => reach.call({ name: "get_order" }, { id: String(++id), lines }, context).then(mustSucceed);
  for (const lines of [2, 20, 150]) {
    const rounds = [];
    // They take turns, so that a busy machine slows all alike. The first rounds only warm up.
    for (let round = -ROUNDS; round < ROUNDS; round++) {
      const times = [await time(bare, lines), await time(typed, lines), await time(piped, lines)];
      if (round >= 0) rounds.push(times);
    }
    const [call, invoke] = [1, 2].map((side) => median(rounds.map((times) => times[side] / times[0])).toFixed(2));
    const fetchMs = median(rounds.map(([ms]) => ms)).toFixed(3);
    console.log(
      `${JSON.stringify(replyOf(lines)).length} bytes: fetch ${fetchMs} ms, call ${call}x, invoke ${invoke}x`,
    );
  }

  for (let made = 1; made <= MEMORY_CALLS && globalThis.gc; made++) {
    await piped(2);
    if (made % (MEMORY_CALLS / 5) !== 0) continue;
    globalThis.gc();
    const [heap, rss] = [process.memoryUsage().heapUsed, process.memoryUsage.rss()].map((bytes) =>
      (bytes / 2 ** 20).toFixed(1),
    );
    console.log(`${made} calls: heap ${heap} MiB, resident ${rss} MiB`);
  }
  await reach.close();
}
