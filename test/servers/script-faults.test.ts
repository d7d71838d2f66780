import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { createReach } from "../../runtime/index.js";
import { serve } from "../helpers/upstream.js";
import { KEY } from "../runtime/store/suite/harness.js";
import { catalogOf, integer, read, string, write } from "../runtime/support.js";
import { startWorker } from "./fault-run.js";
import { faultyPostgres, faultySqlite } from "./fault-stores.js";

// The long run: FAULT_SCRIPTS=500 npx vitest run test/servers/script-faults
const scripts = Number(process.env.FAULT_SCRIPTS ?? 20);
const seed = Number(process.env.FAULT_SEED ?? 1);
/** As many as one process runs at once, so that a kill finds them all under way. */
const SCRIPTS_PER_WAVE = 10;
const MAX_CALLS_PER_SCRIPT = 40;

const plan = fc.record({
  /** Stages follow each other. A stage's chains run side by side, and each is so many writes in a row. */
  stages: fc.array(fc.array(fc.integer({ min: 1, max: 2 }), { minLength: 1, maxLength: 3 }), {
    minLength: 2,
    maxLength: 3,
  }),
  tool: fc.constantFrom("pay", "pay_with_key", "pay_if_approved"),
  /** How far into its wave the process dies, if this script is the wave's first. */
  killAt: fc.integer({ min: 5, max: 80 }),
});

/** A write's note depends on a read that never gives the same twice, on the clock and on chance. */
const codeOf = ({ stages, tool }, id) => `
  for (const [stage, chains] of ${JSON.stringify(stages)}.entries()) {
    await Promise.all(chains.map(async (length, chain) => {
      for (let step = 0; step < length; step++) {
        const note = [await tools.ticker(), Date.now(), Math.random()].join();
        await tools.${tool}({ id: [${id}, stage, chain, step].join("/"), note });
      }
    }));
  }
  return "done";`;

const writesIn = ({ stages }) => stages.flat().reduce((sum, length) => sum + length);

async function runScripts(store) {
  const plans = fc.sample(plan, { seed, numRuns: scripts, unbiased: true });
  const applied = new Map<string, number>();
  const keys = new Set();
  let ticks = 0;
  let onWrite = () => {};
  const upstream = await serve(async ({ method, body, headers }) => {
    const tick = ++ticks;
    if (method === "POST") {
      const [{ id }, key] = [JSON.parse(body), headers["idempotency-key"]];
      if (key === undefined || !keys.has(key)) applied.set(id, (applied.get(id) ?? 0) + 1);
      keys.add(key);
      onWrite();
    }
    await sleep((tick * 7) % 11);
    return tick;
  });
  const payment = { id: string, note: string };
  const tools = [
    read("ticker", {}, { output: integer }),
    write("pay", payment),
    write("pay_with_key", payment, { idempotency: { header: "Idempotency-Key" } }),
    write("pay_if_approved", payment, { approval: "confirm" }),
  ];
  const options = {
    catalog: catalogOf(tools, upstream.url),
    store,
    key: KEY,
    leaseMs: 2000,
    scripts: { computeMs: 120_000 },
  };
  const operator = createReach({ ...options, env: {} });
  await operator.ping();
  let [worker, spare] = [startWorker(options), startWorker(options)];
  onTestFinished(async () => void (await Promise.all([worker.kill(), spare.kill(), operator.close()])));

  const report = {
    scripts,
    writes: 0,
    kills: 0,
    interrupted: 0,
    doubts: 0,
    doubled: [],
    misreported: [],
    unfinished: [],
  };
  const appliedBy = (id) => [...applied.keys()].filter((each) => each.startsWith(`${id}/`));

  /** Asks as a caller would: a call that got no answer is made again as it was. */
  async function finish(id) {
    const context = { user_id: `user-${id}` };
    let args = { code: codeOf(plans[id], id) };
    for (let calls = 0; calls < MAX_CALLS_PER_SCRIPT; calls++) {
      const answer = await worker.call({
        request: { tool_name: "run_script", arguments: args, context },
        fromModel: true,
      });
      if (answer === undefined) {
        report.interrupted++;
        continue;
      }
      const { writes = [], in_doubt = [], error, data } = answer.error?.previous ?? answer;
      const [told, doubted] = [writes, in_doubt].map((some) => some.map((each) => each.arguments.id));
      const isTrue =
        told.every((each) => applied.has(each)) && appliedBy(id).every((each) => [...told, ...doubted].includes(each));
      if (!isTrue) report.misreported.push({ id, answer, applied: appliedBy(id) });
      if (data === "done" && told.length === writesIn(plans[id])) return;
      if (error?.run_id === undefined && error?.retryable) continue;
      if (error?.run_id === undefined) return void report.unfinished.push({ id, answer });
      args = { run_id: error.run_id };
      if (error.code === "approval_required") await operator.approve(error.approval_id, context, { times: id % 4 });
      for (const { call_id, arguments: given } of in_doubt) {
        if (await operator.settle(call_id, applied.has(given.id) ? "applied" : "not_applied")) report.doubts++;
      }
    }
    report.unfinished.push({ id });
  }

  for (let first = 0; first < scripts; first += SCRIPTS_PER_WAVE) {
    const wave = [...plans.keys()].slice(first, first + SCRIPTS_PER_WAVE);
    const total = wave.reduce((sum, id) => sum + writesIn(plans[id]), 0);
    const writesPerLife = Math.ceil((total * plans[first].killAt) / 100);
    let [left, lives] = [writesPerLife, 2];
    let killing: Promise<unknown> | undefined;
    onWrite = () => {
      if (--left !== 0) return;
      killing = sleep(plans[first].killAt % 13).then(() => {
        const doomed = worker;
        [worker, spare] = [spare, startWorker(options)];
        report.kills++;
        // The process that takes over dies too, if the wave lasts so long.
        if (--lives > 0) left = writesPerLife;
        return doomed.kill();
      });
    };
    await Promise.all(wave.map(finish));
    await killing;
  }
  return { ...report, writes: applied.size, doubled: [...applied].filter(([, times]) => times > 1) };
}

test.each([
  ["SQLite", faultySqlite],
  ["PostgreSQL", faultyPostgres],
])(
  "on %s a killed script goes on elsewhere, and no write is doubled or unreported",
  { timeout: scripts * 10_000 },
  async (name, start) => {
    const report = await runScripts((await start()).operatorStore);
    console.log(name, JSON.stringify(report));
    expect(report).toMatchObject({ doubled: [], misreported: [], unfinished: [] });
    expect(report.interrupted).toBeGreaterThan(scripts / 4);
  },
);
