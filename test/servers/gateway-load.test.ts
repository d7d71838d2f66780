// The whole run: REACH_LOAD_SECONDS=60 npx vitest run test/servers/gateway-load.test.ts
import { expect, onTestFinished, test } from "vitest";
import { createReach } from "../../runtime/index.js";
import { project } from "../helpers/project.js";
import { startUpstream } from "../helpers/upstream.js";
import { AUTH, KEYS, lockOf, send, startServing } from "../runtime/integrations/support.js";
import { catalogOf, read, string, write } from "../runtime/support.js";
import { startPostgres } from "./postgres.js";

const SECONDS = Number(process.env.REACH_LOAD_SECONDS ?? 4);
const [CALLERS, PER_MINUTE] = [200, 50];
const TOOLS = [
  read("get_order"),
  read("get_report", {}, { rate_limit: { per_minute: PER_MINUTE }, timeout_ms: 5000 }),
  write("pay", { ref: string }),
];

test(`two gateways on one PostgreSQL hold ${CALLERS} callers for ${SECONDS} s`, async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const reportTimes = [];
  const upstream = await startUpstream(({ url }) => ({ n: url === "/get_report" ? reportTimes.push(Date.now()) : 0 }));
  onTestFinished(upstream.close);
  const env = { REACH_STORE: await postgres.createDatabase(), REACH_KEY: "test-only-key-".repeat(3) };
  const { cwd } = project({ "generated/reach.lock.json": lockOf(catalogOf(TOOLS, upstream.url)), "auth.json": AUTH });
  const servers = await Promise.all([0, 1].map(() => startServing(["serve", "--auth", "auth.json"], { cwd, env })));
  for (const { stop } of servers) onTestFinished(stop);

  const calls = [];
  async function invoke(server, tool_name, context, args) {
    const call = { tool_name, tool_call_id: `c${calls.length}` };
    calls.push(call);
    const started = performance.now();
    const request = { body: { ...call, arguments: args, context }, headers: { "x-api-key": KEYS.app } };
    const { status, body } = await send(`${server.url}/api/v1/tools/invoke`, request);
    const outcome = body.ok ? (body.replayed ? "replayed" : "ok") : body.error.code;
    Object.assign(call, { outcome: `${status} ${tool_name} ${outcome}`, ms: performance.now() - started });
  }

  const refs = [];
  const started = Date.now();
  async function caller(_, at) {
    const user_id = `u${at}`;
    for (let round = at; round === at || Date.now() < started + SECONDS * 1000; round++) {
      const ref = `${user_id}-${round}`;
      refs.push(ref);
      // Each write goes to both gateways at once, every other one with a key.
      const context = { user_id, idempotency_key: round % 2 ? ref : undefined };
      await Promise.all(servers.map((server) => invoke(server, "pay", context, { ref })));
      await invoke(servers[round % 2], "get_order", { user_id });
      await invoke(servers[round % 2], "get_report", { user_id });
    }
  }
  await Promise.all(Array.from({ length: CALLERS }, caller));
  const seconds = (Date.now() - started) / 1000;
  expect(await Promise.all(servers.map(({ stop }) => stop()))).toEqual([0, 0]);

  const outcomes = {};
  for (const { outcome } of calls) outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
  const times = calls.map(({ ms }) => Math.round(ms)).sort((a, b) => a - b);
  const [median_ms, p99_ms] = [0.5, 0.99].map((share) => times[Math.floor(times.length * share)]);
  console.log({ seconds, calls: calls.length, median_ms, p99_ms, outcomes });
  expect(Object.keys(outcomes).sort()).toEqual(
    ["get_order ok", "get_report ok", "get_report rate_limited", "pay ok", "pay repeated_call", "pay replayed"].map(
      (text) => `200 ${text}`,
    ),
  );

  const paid = upstream.requests.filter(({ url }) => url === "/pay").map(({ body }) => JSON.parse(body).ref);
  expect(paid.sort()).toEqual(refs.sort());
  expect(reportTimes.filter((time) => time < started + 60_000)).toHaveLength(PER_MINUTE);
  expect(reportTimes.length).toBeLessThanOrEqual(PER_MINUTE * Math.ceil(seconds / 60));

  const reach = createReach({ env });
  onTestFinished(reach.close);
  const recorded = [];
  for await (const { tool_call_id, outcome } of reach.audit.records())
    if (outcome !== "running") recorded.push(tool_call_id);
  expect(recorded.sort()).toEqual(calls.map(({ tool_call_id }) => tool_call_id).sort());
});
