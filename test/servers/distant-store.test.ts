// The store behind a relay that counts round trips, and that delays, loses or swallows what passes.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { project } from "../helpers/project.js";
import { AUTH, KEYS, lockOf, send, startServing } from "../runtime/integrations/support.js";
import { ann, bob, codeOf, collect, KEY, keyed, pay } from "../runtime/store/suite/harness.js";
import { integer, read, setUp, write } from "../runtime/support.js";
import { startPostgres } from "./postgres.js";
import { freePort } from "./support/process.js";
import { startRelay } from "./support/relay.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

const get = read("get", { n: integer }, { timeout_ms: 2000, retry: { attempts: 10, delay_ms: 1 } });

async function distant(tools, options = {}) {
  const url = await postgres.createDatabase();
  const relay = await startRelay(url, 5);
  onTestFinished(relay.close);
  const world = await setUp(tools, { store: relay.url, key: KEY, onError: () => {}, ...options });
  await world.reach.ping();
  return { ...world, url, relay, nearby: world.open({ store: url }) };
}

test("each kind of call takes few round trips", async () => {
  const rate_limit = { per_minute: 100 };
  const tools = [
    get,
    read("limited_get", {}, { rate_limit }),
    pay,
    write("limited_pay", {}, { rate_limit }),
    write("ask", {}, { approval: "confirm", rate_limit }),
  ];
  const { reach, relay } = await distant(tools);
  const context = { ...ann, tenant_id: "t", session_id: "s" };
  const trips = {};
  async function count(label, tool_name) {
    relay.roundTrips = 0;
    const result = await reach.invoke({ tool_name, context });
    trips[`${label}: ${codeOf(result)}`] = relay.roundTrips;
    return result;
  }
  for (const { name } of tools.slice(0, -1)) await count(name, name);
  await reach.approve((await count("ask", "ask")).error.approval_id, context);
  await count("ask", "ask");
  expect(trips).toEqual({
    "get: ok": 2,
    "limited_get: ok": 3,
    "pay: ok": 4,
    "limited_pay: ok": 5,
    "ask: approval_required": 4,
    "ask: ok": 5,
  });
});

test("callers over a limit share their round trips, and hold one connection", async () => {
  const limited = read("limited", {}, { timeout_ms: 20_000 });
  const { reach, relay } = await distant([limited], { policy: { rate_limit: { per_user: 1 } } });
  relay.roundTrips = 0;
  const results = await Promise.all(Array.from({ length: 200 }, () => reach.call(limited, {}, ann)));
  expect(results.filter((result) => codeOf(result) === "rate_limited")).toHaveLength(199);
  expect(relay.roundTrips).toBeLessThan(60);
  expect(relay.connections()).toBeLessThanOrEqual(2);
  expect(codeOf(await reach.call(limited, {}, bob))).toBe("ok");
});

test("a claim whose COMMIT is answered after its lease is not sent, once an operator has settled it", async () => {
  const { reach, relay, nearby, requests } = await distant([pay], { leaseMs: 500 });
  relay.onRequest = (bytes) => {
    if (!bytes.includes("INTO reach_writes")) return undefined;
    relay.onRequest = undefined;
    return 3000;
  };
  const late = reach.call(pay, {}, keyed("k"));
  await vi.waitFor(async () => expect(await nearby.unsettled()).toHaveLength(1), 10_000);
  await nearby.settle((await nearby.unsettled())[0].call_id, "not_applied");
  const retried = await nearby.call(pay, {}, keyed("k"));
  expect([(await late).ok, retried.ok, requests.length]).toEqual([false, true, 1]);
});

test("a write's end restores the claim that a lagging standby lacked", async () => {
  const { reach, url, nearby, requests } = await distant([pay], {
    handler: () => postgres.query("DELETE FROM reach_writes; DELETE FROM reach_calls", url).then(() => ({ n: 1 })),
  });
  expect(codeOf(await reach.call(pay, {}, keyed("k")))).toBe("ok");
  expect([(await nearby.call(pay, {}, keyed("k"))).replayed, requests.length]).toEqual([true, 1]);
});

test("a silent store holds no call up for good, and its backlog drains in batches beside a write", async () => {
  const quick = write("quick", {}, { timeout_ms: 2000 });
  const { reach, relay, nearby, requests } = await distant([get, quick, pay]);
  relay.isSilent = true;
  const reads = await Promise.all(Array.from({ length: 100 }, (_, n) => reach.call(get, { n })));
  expect([codeOf(await reach.call(quick, {})), requests.some(({ method }) => method === "POST")]).toEqual([
    "misconfigured",
    false,
  ]);
  expect(reads.every(({ ok }) => ok)).toBe(true);

  Object.assign(relay, { isSilent: false, roundTrips: 0 }).cut();
  expect(codeOf(await reach.call(pay, {}))).toBe("ok");
  await vi.waitFor(async () => expect(await collect(nearby.audit.records())).toHaveLength(102), 20_000);
  expect(relay.roundTrips).toBeLessThan(20);
});

test("a record that the store refuses costs no other its commit", async () => {
  const reported = [];
  const { reach, url, nearby } = await distant([get], { onError: ({ message }) => reported.push(message) });
  await postgres.query("ALTER TABLE reach_calls ADD CHECK (user_id <> 'bob')", url);
  await Promise.all([ann, bob, ann, ann].map((caller) => reach.call(get, {}, caller)));
  expect(await collect(nearby.audit.records())).toHaveLength(3);
  expect([await reach.close(), reported.length]).toEqual([{ lost_records: 1 }, 2]);
});

test("a store that is read-only fails the ping", async () => {
  const { reach, url, relay } = await distant([]);
  await postgres.query(`ALTER DATABASE ${url.split("/").at(-1)} SET default_transaction_read_only = on`);
  relay.cut();
  await vi.waitFor(() => expect(reach.ping()).rejects.toThrow("read-only"), 10_000);
});

test("after SIGTERM, a gateway waits for the store to come back", async () => {
  const { catalog, relay, nearby } = await distant([get]);
  const { cwd } = project({ "generated/reach.lock.json": lockOf(catalog), "auth.json": AUTH });
  const env = { REACH_STORE: relay.url, REACH_KEY: KEY };
  const server = await startServing(["serve", "--auth", "auth.json"], { cwd, env });
  const { port } = relay;
  Object.assign(relay, { port: await freePort() }).cut();
  const request = { body: { tool_name: "get", context: ann }, headers: { "x-api-key": KEYS.app } };
  expect((await send(`${server.url}/api/v1/tools/invoke`, request)).body.ok).toBe(true);
  const stopped = server.stop();
  await sleep(1500);
  relay.port = port;
  expect([await stopped, (await collect(nearby.audit.records())).length]).toEqual([0, 1]);
});

test("a command that loses a record does not exit with 0", async () => {
  const { catalog } = await setUp([get]);
  const env = { REACH_STORE: `postgres://reach@127.0.0.1:${await freePort()}/reach`, REACH_KEY: KEY };
  const { status, stdout, stderr } = await project({ "generated/reach.lock.json": lockOf(catalog) }).reach(
    "call",
    "get",
    env,
  );
  expect([status, JSON.parse(stdout).ok]).toEqual([2, true]);
  expect(stderr).toContain("the audit lacks records: 1.");
});
