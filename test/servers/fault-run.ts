import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { createReach } from "../../runtime/index.js";
import { startUpstream } from "../helpers/upstream.js";
import { collect, KEY } from "../runtime/store/suite/harness.js";
import { catalogOf, integer, write } from "../runtime/support.js";

const PROCESSES = 4;
const WRITES_AT_ONCE = 24;
const WRITES_PER_KILL = 100;
const TIMEOUT_MS = 400;
const FAULTS = ["drop before", "drop after", "late", "500 before", "500 after", "429"] as const;

/** Everything about one intended write that the seed decides. */
const plan = fc.record({
  tool: fc.constantFrom("pay", "pay", "pay_with_key"),
  by: fc.constantFrom("model", "code"),
  /** The processes that ask for it at the same moment, and the one that asks again afterwards. */
  copies: fc.array(fc.nat(PROCESSES - 1), { minLength: 1, maxLength: 3 }),
  again: fc.nat(PROCESSES - 1),
  /** What its requests meet, in order. */
  faults: fc.oneof(fc.constant([]), fc.array(fc.constantFrom(...FAULTS), { maxLength: 3 })),
});

/** An upstream that counts what it applies, and honours a key on one route. */
async function startLedger(plans) {
  const applied = plans.map(() => 0);
  const requests = plans.map(() => 0);
  const keys = new Set();
  const upstream = await startUpstream(async ({ body, headers }, response) => {
    const { id } = JSON.parse(body);
    const fault = plans[id].faults[requests[id]++];
    if (fault === "429") return response.writeHead(429).end();
    if (fault === "drop before") return response.destroy();
    if (fault === "500 before") return response.writeHead(500).end();
    if (fault === "late") await sleep(TIMEOUT_MS + 100);
    const key = headers["idempotency-key"];
    if (key === undefined || !keys.has(key)) applied[id]++;
    keys.add(key);
    if (fault === "drop after") return response.destroy();
    return fault === "500 after" ? response.writeHead(500).end() : { id };
  });
  return { ...upstream, applied };
}

function startWorker(options, execArgv) {
  const child = fork(new URL("fault-worker.js", import.meta.url), [JSON.stringify(options)], { execArgv });
  const waiting = new Map();
  const exited = once(child, "exit").then(() => {
    for (const resolve of waiting.values()) resolve(undefined);
  });
  const ready = Promise.race([once(child, "message"), exited]);
  child.on("message", ({ id, result }) => waiting.get(id)?.(result)).on("error", () => {});
  let calls = 0;
  return {
    /** The result, or undefined if the process died first. */
    async call(message) {
      await ready;
      if (child.killed || child.exitCode !== null) return undefined;
      return new Promise((resolve) => {
        waiting.set(++calls, resolve);
        child.send({ id: calls, ...message });
      });
    },
    kill: () => child.kill("SIGKILL") && exited,
  };
}

/**
 * Sends `writes` writes from several processes, with duplicates, upstream faults and `kill -9`, and gives the ids
 * of those that broke each promise. `execArgv` goes to the processes.
 */
export async function runFaults({ store, writes, seed, execArgv = [] }) {
  const plans = fc.sample(plan, { seed, numRuns: writes, unbiased: true });
  const ledger = await startLedger(plans);
  const settings = { timeout_ms: TIMEOUT_MS, retry: { delay_ms: 5 } };
  const tools = [
    write("pay", { id: integer }, settings),
    write("pay_with_key", { id: integer }, { ...settings, idempotency: { header: "Idempotency-Key" } }),
  ];
  const policy = { circuit_breaker: { error_threshold: 100, open_ms: 100 } };
  const options = { catalog: catalogOf(tools, ledger.url, { policy }), store, key: KEY, leaseMs: 1000 };
  const workers = Array.from({ length: PROCESSES }, () => startWorker(options, execArgv));
  const outcomes = {};
  const succeeded = new Set<number>();
  const kills = [];

  async function ask(id, worker) {
    const { tool, by } = plans[id];
    // Code shares a few users. A model has its own, since a doubt would put all of a user's writes up for approval.
    const context =
      by === "code" ? { user_id: `app-${id % 5}`, idempotency_key: `key-${id}` } : { user_id: `user-${id}` };
    const result = await workers[worker].call({
      request: { tool_name: tool, arguments: { id }, context },
      fromModel: by === "model",
    });
    const outcome = result === undefined ? "killed" : result.ok ? "ok" : result.error.code;
    outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    if (outcome === "ok" || outcome === "repeated_call") succeeded.add(id);
  }

  let next = 0;
  async function lane() {
    for (let id = next++; id < writes; id = next++) {
      if (id % WRITES_PER_KILL === WRITES_PER_KILL - 1) {
        const victim = plans[id].again;
        kills.push(workers[victim].kill());
        workers[victim] = startWorker(options, execArgv);
      }
      await Promise.all(plans[id].copies.map((worker) => ask(id, worker)));
      await ask(id, plans[id].again);
    }
  }
  try {
    await Promise.all(Array.from({ length: WRITES_AT_ONCE }, lane));
    await sleep(TIMEOUT_MS);
  } finally {
    await Promise.all([...kills, ...workers.map((worker) => worker.kill()), ledger.close()]);
  }

  const reach = createReach(options);
  const records = await collect(reach.audit.records()).finally(() => reach.close());
  // A refused duplicate does not count: the record must be of a call that was claimed, and must allow for its effect.
  const claims = records.filter(
    ({ steps, outcome, attempts }) => attempts.length > 0 || (outcome !== "ok" && "limits" in steps),
  );
  const audited = new Set(
    claims
      .filter(({ outcome }) => ["ok", "running", "outcome_unknown"].includes(outcome))
      .map((record) => record.arguments.id),
  );
  const idsWhere = (test) => plans.flatMap((_, id) => (test(ledger.applied[id], id) ? id : []));
  return {
    doubled: idsWhere((times) => times > 1),
    unrecorded: idsWhere((times, id) => times > 0 && !audited.has(id)),
    okButNotApplied: idsWhere((times, id) => times === 0 && succeeded.has(id)),
    applied: idsWhere((times) => times > 0).length,
    kills: kills.length,
    outcomes,
  };
}
