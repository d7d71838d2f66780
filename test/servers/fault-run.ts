import { fork } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { createReach, StoreError } from "../../runtime/index.js";
import { startUpstream } from "../helpers/upstream.js";
import { KEY } from "../runtime/store/suite/harness.js";
import { catalogOf, integer, write } from "../runtime/support.js";

const PROCESSES = 4;
const WRITES_AT_ONCE = 24;
const WRITES_PER_KILL = 100;
const WRITES_PER_FAULT = 150;
/** Each kill and each fault costs seconds, so a long run spreads them out. */
const MOST_OF_EACH = 200;
const LEASE_MS = 1000;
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
async function startLedger(plans, note) {
  const applied = plans.map(() => 0);
  const requests = plans.map(() => 0);
  const working = plans.map(() => 0);
  const keys = new Set();
  const upstream = await startUpstream(async ({ body, headers }, response) => {
    if (body.length === 0) return {};
    const { id } = JSON.parse(body);
    const fault = plans[id].faults[requests[id]++];
    note(id, `request, ${fault ?? "no fault"}, key ${headers["idempotency-key"]}`);
    if (fault === "429") return response.writeHead(429).end();
    if (fault === "drop before") return response.destroy();
    if (fault === "500 before") return response.writeHead(500).end();
    working[id]++;
    if (fault === "late") await sleep(TIMEOUT_MS + 100);
    working[id]--;
    const key = headers["idempotency-key"];
    if (key === undefined || !keys.has(key)) applied[id]++;
    keys.add(key);
    if (applied[id] > 1) note(id, "doubled");
    if (fault === "drop after") return response.destroy();
    return fault === "500 after" ? response.writeHead(500).end() : { id };
  });
  /** Connections are accepted in order, so once a new one is answered, all that was sent before has been read. */
  const catchUp = async () => (await once(get(upstream.url, { agent: false }), "response"))[0].resume();
  return { ...upstream, applied, working, catchUp };
}

export function startWorker(options) {
  const child = fork(new URL("fault-worker.js", import.meta.url), [JSON.stringify(options)], { execArgv: [] });
  const waiting = new Map();
  const exited = once(child, "exit").then(() => {
    for (const resolve of waiting.values()) resolve(undefined);
  });
  const ready = Promise.race([once(child, "message"), exited]);
  child
    .on("message", ({ id, result }) => {
      waiting.get(id)?.(result);
      waiting.delete(id);
    })
    .on("error", () => {});
  let [calls, isKilled] = [0, false];
  return {
    /** The result, or undefined if the process died first. */
    async call(message) {
      await ready;
      if (isKilled || child.exitCode !== null) return undefined;
      return new Promise((resolve) => {
        waiting.set(++calls, resolve);
        child.send({ id: calls, ...message });
      });
    },
    stall: (stallMs) => ready.then(() => child.send({ stallMs })),
    async freeze(ms) {
      child.kill("SIGSTOP");
      await sleep(ms);
      child.kill("SIGCONT");
    },
    kill() {
      isKilled = true;
      child.kill("SIGKILL");
      return exited;
    },
  };
}

/**
 * Sends `writes` writes from several processes, with duplicates, upstream faults, the store's `faults`, stalls and
 * `kill -9`, while an operator settles doubts. Gives the ids of those that broke each promise.
 */
export async function runFaults({
  store,
  operatorStore = store,
  faults = {},
  midway = {},
  writes,
  seed,
  stopAt = Infinity,
}) {
  const plans = fc.sample(plan, { seed, numRuns: writes, unbiased: true });
  // A write that doubles is printed with all that happened to it, and with the latest faults.
  const stories = new Map();
  function note(about, event) {
    stories.set(about, [...(stories.get(about) ?? []).slice(-19), `${new Date().toISOString()} ${event}`]);
    if (event === "doubled") console.log(about, plans[about], stories.get(about), stories.get("faults"));
  }
  const ledger = await startLedger(plans, note);
  const settings = { timeout_ms: TIMEOUT_MS, retry: { delay_ms: 5 } };
  const tools = [
    write("pay", { id: integer }, settings),
    write("pay_with_key", { id: integer }, { ...settings, idempotency: { header: "Idempotency-Key" } }),
  ];
  const policy = { circuit_breaker: { error_threshold: 100, open_ms: 100 } };
  const options = { catalog: catalogOf(tools, ledger.url, { policy }), store, key: KEY, leaseMs: LEASE_MS };
  const reach = createReach({ ...options, store: operatorStore, env: {} });
  await reach.ping();
  const workers = Array.from({ length: PROCESSES }, () => startWorker(options));
  const [outcomes, events] = [{}, {}];
  const count = (counts, name) => Object.assign(counts, { [name]: (counts[name] ?? 0) + 1 });
  const succeeded = new Set<number>();
  const asking = plans.map(() => 0);
  const answeredAt = plans.map(() => 0);
  const settling = new Map();
  const background = [];

  async function ask(id, worker) {
    const { tool, by } = plans[id];
    // Code shares a few users. A model has its own, since a doubt would put all of a user's writes up for approval.
    const context =
      by === "code" ? { user_id: `app-${id % 5}`, idempotency_key: `key-${id}` } : { user_id: `user-${id}` };
    while (settling.has(id)) await settling.get(id);
    asking[id]++;
    note(id, `process ${worker}: asked`);
    const result = await workers[worker].call({
      request: { tool_name: tool, arguments: { id }, context },
      fromModel: by === "model",
    });
    asking[id]--;
    answeredAt[id] = performance.now();
    const outcome = result === undefined ? "killed" : result.ok ? "ok" : result.error.code;
    count(outcomes, outcome);
    note(id, `process ${worker}: ${outcome} ${result?.call_id}`);
    if (outcome === "ok" || outcome === "repeated_call") succeeded.add(id);
    // Callers who were refused at once would use up the run's writes during one outage.
    if (outcome === "misconfigured") await sleep(200);
  }

  /** Says what the upstream's ledger says, and has a write that did not happen asked for again at once. */
  async function settle({ call_id, arguments: { id } }, since) {
    // A write with an upstream key may be sent again while it is in doubt, and then the finding would be stale.
    const isStale = plans[id].tool === "pay_with_key" && (asking[id] > 0 || answeredAt[id] >= since);
    if (ledger.working[id] > 0 || isStale) return;
    const finding = ledger.applied[id] > 0 ? "applied" : "not_applied";
    note(id, `finding on ${call_id}: ${finding}`);
    settling.set(id, reach.settle(call_id, finding).catch(unlessStoreError));
    const isSettled = await settling.get(id).finally(() => settling.delete(id));
    if (!isSettled) return;
    count(events, `settled as ${finding}`);
    background.push(Promise.all([0, 1].map((n) => ask(id, (plans[id].again + n) % PROCESSES))));
  }
  let isOver = false;
  async function operate() {
    for (; !isOver; await sleep(100)) {
      const since = performance.now();
      const doubts = (await reach.unsettled().catch(unlessStoreError)) ?? [];
      await ledger.catchUp();
      for (const doubt of doubts) await settle(doubt, since);
    }
  }

  const kinds = Object.entries({
    ...faults,
    "stalled process": (ms, worker) => worker.stall(ms),
    // A freeze can fall between the last look at a lease and the send, which nothing can prevent. So only long runs have it.
    ...(writes > 1000 && { "frozen process": (ms, worker) => worker.freeze(ms) }),
  });
  const spread = (every) => Math.max(every, Math.floor(writes / MOST_OF_EACH));
  const spacing = Math.min(spread(WRITES_PER_FAULT), Math.floor(writes / (kinds.length + 1)));
  function injectAt(id) {
    const { again: victim } = plans[id];
    const due = [
      ...(id > 0 && id % spacing === 0 ? [kinds[(id / spacing) % kinds.length]] : []),
      ...(id === Math.min(Math.floor(writes * 0.55), 10_000) ? Object.entries(midway) : []),
    ];
    for (const [name, inject] of due) {
      count(events, name);
      note("faults", `${name}, process ${victim}`);
      background.push(inject(LEASE_MS * 1.8, workers[victim]));
    }
    if ((id + 1) % spread(WRITES_PER_KILL) !== 0) return;
    count(events, "kill -9");
    background.push(workers[victim].kill());
    workers[victim] = startWorker(options);
  }

  let next = 0;
  async function lane() {
    while (next < writes && Date.now() < stopAt) {
      const id = next++;
      if (id > 0 && id % 1000 === 0) console.log(`${id} writes, ${ledger.applied.filter((n) => n > 1).length} doubled`);
      injectAt(id);
      await Promise.all(plans[id].copies.map((worker) => ask(id, worker)));
      await ask(id, plans[id].again);
    }
  }
  const audited = new Set();
  try {
    const operating = operate();
    await Promise.all(Array.from({ length: WRITES_AT_ONCE }, lane)).finally(async () => {
      await sleep(LEASE_MS * 1.5);
      isOver = true;
    });
    await operating;
    await Promise.all(background);
    await sleep(TIMEOUT_MS);
    await Promise.all(workers.map((worker) => worker.kill()));
    for await (const { arguments: given, outcome, attempts, result, settled } of reach.audit.records()) {
      // A refused duplicate does not count: the record must be of a call that was claimed, and allow for its effect.
      const wasClaimed = attempts.length > 0 || result === undefined;
      const isOpen = ["running", "outcome_unknown"].includes(outcome) && settled?.as !== "not_applied";
      if (wasClaimed && (outcome === "ok" || isOpen)) audited.add(given.id);
    }
  } finally {
    await Promise.all([...workers.map((worker) => worker.kill()), ledger.close(), reach.close()]);
  }

  const idsWhere = (test) => plans.flatMap((_, id) => (test(ledger.applied[id], id) ? id : []));
  return {
    writes: next,
    doubled: idsWhere((times) => times > 1),
    unrecorded: idsWhere((times, id) => times > 0 && !audited.has(id)),
    okButNotApplied: idsWhere((times, id) => times === 0 && succeeded.has(id)),
    applied: idsWhere((times) => times > 0).length,
    events,
    outcomes,
  };
}

function unlessStoreError(error) {
  if (!(error instanceof StoreError)) throw error;
}
