// Each page of the console with a million calls and 20,000 approvals, beside a thousand of each. The stores are SQLite,
// or with CONSOLE_STORES="URL URL" two empty PostgreSQL databases. The approvals and the calls that pages open are made
// through the pipeline, and the rest of the calls are rows copied from one. Pages take turns, and the median counts.
// The time is this process's CPU time, which a busy machine disturbs less. With PostgreSQL it is the time that passes.
import assert from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { asOperator, createReach } from "../../dist/runtime/index.js";
import { serveConsole } from "../../dist/runtime/integrations/console/index.js";
import { median, scratch } from "./support.js";

const SIZES = [
  { calls: 1000, approvals: 1000 },
  { calls: 1_000_000, approvals: 20_000 },
];
const [ROUNDS, MONTH_MS] = [31, 29 * 86_400_000];

const upstream = createServer((request, response) =>
  request.url === "/pay" ? response.destroy() : response.setHeader("content-type", "application/json").end('{"n":"1"}'),
);
await once(upstream.listen(0, "127.0.0.1"), "listening");

const object = { type: "object", properties: { n: { type: "integer" } } };
const POST = { method: "POST", body: { content_type: "application/json" } };
const tool = (name, effect, approval) => ({
  name,
  effect,
  approval,
  api: "shop",
  operation: name,
  description: name,
  input: object,
  output: object,
  permissions: ["shop"],
  binding: { protocol: "http", path: `/${name}`, ...(effect === "read" ? { method: "GET" } : POST) },
});
const catalog = {
  apis: [{ name: "shop", env_prefix: "SHOP", base_url: `http://127.0.0.1:${upstream.address().port}`, schemas: {} }],
  tools: [tool("look", "read"), tool("pay", "write", "none"), tool("refund", "write"), tool("erase", "write", "dual")],
  policy: {
    roles: {
      clerk: { permissions: ["shop"] },
      lead: { permissions: ["reach:approve"] },
      on_call: { permissions: ["reach:operate", "shop"] },
    },
  },
};
const open = (store) => createReach({ catalog, store, env: {}, key: "a key for the benchmark, and for nothing else" });
const user = (n) => ({
  tenant_id: `t${n % 2}`,
  user_id: `u${n % 10}`,
  roles: ["clerk"],
  user_message: "Please do it.",
});

async function run(store, sql) {
  if (store.startsWith("postgres")) {
    const client = new pg.Client(store);
    await client.connect();
    return client.query(sql).finally(() => client.end());
  }
  // Another copy of SQLite in this process would not see the first one's locks, so no Reach is open meanwhile.
  const db = new DatabaseSync(store);
  db.exec(`PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; ${sql}; PRAGMA wal_checkpoint(TRUNCATE)`);
  db.close();
}

async function fill(store, { calls, approvals }) {
  const reach = open(store);
  const invoke = (tool_name, args, context) => reach.invoke({ tool_name, arguments: args, context });
  const ids = {};
  for (let n = 0; n < 20; n++)
    ids.call = (await invoke("look", {}, { ...user(0), session_id: "wanted", trace_id: `r${n}` })).call_id;
  ids.doubt = (await invoke("pay", {}, user(0))).call_id;
  // Half of them still wait.
  for (let n = 0; n < approvals; n++) {
    const { approval_id } = (await invoke(n % 3 ? "refund" : "erase", { n }, user(n))).error;
    assert(approval_id);
    if (n < approvals / 2) await reach.reject(approval_id, user(n));
    else if (n % 10 === 0) ids.approval = approval_id;
  }
  await reach.close();
  const step = Math.floor(MONTH_MS / calls);
  await run(
    store,
    `DELETE FROM reach_calls WHERE outcome = 'approval_required';
    WITH RECURSIVE n (x) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT x + 1 FROM n WHERE x < ${calls})
    INSERT INTO reach_calls (id, started_at, ended_at, tenant_id, user_id, session_id, trace_id, tool, outcome,
      duration_ms, tokens, drifted, sealed)
    SELECT 'c' || (x + 10000000), started_at - (${calls} - x + 1) * ${step}, ended_at, 't' || (x % 2), 'u' || (x % 10),
      's' || (x / 20), 'r-' || (x / 4), 'tool_' || (x % 7), CASE WHEN x % 17 = 0 THEN 'timeout' ELSE 'ok' END,
      (x * 7919 % 100003) / 100.0, 100, 0, sealed FROM n, reach_calls WHERE id = '${ids.call}'
    ${store.startsWith("postgres") ? "; ANALYZE" : ""}`,
  );
  return ids;
}

const PEOPLE = {
  user: user(0),
  approver: { tenant_id: "t0", user_id: "lea", roles: ["lead"] },
  operator: { tenant_id: "t0", user_id: "ops", roles: ["on_call"] },
  "all tenants": asOperator("root", { user_id: "root", roles: ["clerk"] }),
};

async function start(store, size) {
  const ids = await fill(store, size);
  const reach = open(store);
  const started = performance.now();
  const server = await serveConsole(reach, { port: 0 });
  const cookies = {};
  for (const [name, person] of Object.entries(PEOPLE))
    cookies[name] = (await fetch(server.link(person), { redirect: "manual" })).headers.getSetCookie()[0].split(";")[0];
  async function get(who, path) {
    const url = `${server.url}/${path.replace(/:(\w+)/, (_, name) => ids[name])}`;
    const response = await fetch(url, { headers: { cookie: cookies[who] } });
    if (!response.ok) throw new Error(`${path} gave ${response.status}.`);
    return response.text();
  }
  while ((await get("operator", "overview")).includes("still counting")) await sleep(250);
  assert.match(await get("operator", "overview"), /Wrong type/);
  console.log(`${size.calls} calls were first counted in ${((performance.now() - started) / 1000).toFixed(1)} s.`);
  return { get, close: () => server.close().then(() => reach.close()) };
}

const stores = process.env.CONSOLE_STORES?.split(" ") ?? SIZES.map(() => join(scratch(), "reach.db"));
const consoles = [await start(stores[0], SIZES[0]), await start(stores[1], SIZES[1])];

const FOR_ALL = ["inbox", "approvals"];
const FOR_OPERATORS = [
  ...[
    "approvals/:approval",
    "doubts",
    "doubts/:doubt",
    "calls/:call",
    "waterfall?session=wanted",
    "waterfall?trace=r7",
  ],
  ...["calls", "calls?tool=tool_3", "calls?user=u4", "calls?outcome=error", "calls?outcome=denied", "calls?tool=none"],
  ...[
    "calls?tool=tool_3&user=u4&outcome=timeout",
    "calls?tool=tool_3&user=u4",
    "calls?tool=tool_3&outcome=error",
    "calls?find=wanted",
  ],
  ...["overview?range=hour", "overview", "overview?range=month", "tools", "tools/look", "connections"],
];
const cpuMs = ({ user, system } = process.cpuUsage()) => (user + system) / 1000;
const clock = stores[0].startsWith("postgres") ? () => performance.now() : cpuMs;
let worst = 0;
for (const who of Object.keys(PEOPLE)) {
  for (const path of who === "user" || who === "approver" ? FOR_ALL : [...FOR_ALL, ...FOR_OPERATORS]) {
    const times = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [at, { get }] of consoles.entries()) {
        const started = clock();
        await get(who, path);
        times[at].push(clock() - started);
      }
    }
    const [small, large] = times.map(median);
    worst = Math.max(worst, large / small);
    console.log(`${who}, ${path}: ${small.toFixed(1)} ms, ${large.toFixed(1)} ms, ratio ${(large / small).toFixed(2)}`);
  }
}
console.log(`The highest ratio is ${worst.toFixed(2)}.`);
await Promise.all(consoles.map(({ close }) => close()));
upstream.close();
