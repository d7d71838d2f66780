// Calls with PostgreSQL 5 ms away and 50 callers, beside release 0.2.0.
import { createReach } from "../../dist/runtime/index.js";
import { importSource } from "../../scripts/import-source.js";
import { baseline, catalogFor, mustSucceed, rateOf, startSurroundings } from "./calling/index.js";
import { median } from "./support.js";

const [CALLERS, DELAY_MS, SECONDS, ROUNDS] = [50, 5, 1, 3];
const { startPostgres } = await importSource("test/servers/postgres.ts");
const postgres = await startPostgres({ fsync: true });
const around = await startSurroundings(await postgres.createDatabase(), DELAY_MS);
const key = "a key for the benchmark, and for nothing else";
let id = 0;

async function measure(create, store, rounds) {
  const open = (rate_limit) => create({ catalog: catalogFor(around.upstream, { rate_limit }), store, key, env: {} });
  const [free, idle, tight] = [open(), open({ global_per_minute: 1e6 }), open({ per_user: 1 })];
  const call = (reach, tool_name, user_id) =>
    reach.invoke({ tool_name, arguments: { id: `${++id}`, lines: 2 }, context: { user_id, roles: ["support"] } });
  const loads = {
    many: (at) => call(free, "pay_order", `user ${at}`),
    one: () => call(free, "pay_order", "one user"),
    unlimited: (at) => call(free, "get_order", `user ${at}`),
    limited: (at) => call(idle, "get_order", `user ${at}`),
  };
  const rates = { many: [], one: [], unlimited: [], limited: [] };
  // The loads take turns, so that a busy moment costs each alike. The first round only warms up.
  for (let round = -1; round < rounds; round++) {
    for (const [name, load] of Object.entries(loads)) {
      const rate = await rateOf(round < 0 ? 10 : CALLERS, SECONDS, (at) => load(at).then(mustSucceed));
      if (round >= 0) rates[name].push(rate);
    }
  }

  async function bystander() {
    const times = [];
    await rateOf(1, SECONDS, async () => {
      const started = performance.now();
      mustSucceed(await call(tight, "get_order", `bystander ${id}`));
      times.push(performance.now() - started);
    });
    return median(times);
  }
  const alone = await bystander();
  mustSucceed(await call(tight, "get_order", "flooder"));
  const [beside, refused] = await Promise.all([
    bystander(),
    rateOf(CALLERS, SECONDS, async () => {
      if ((await call(tight, "get_order", "flooder")).error?.code !== "rate_limited") throw new Error("Not refused.");
    }),
  ]);
  await Promise.all([free, idle, tight].map((reach) => reach.close()));
  return {
    ...Object.fromEntries(Object.entries(rates).map(([name, all]) => [name, median(all)])),
    alone,
    beside,
    refused,
  };
}

try {
  const oldStore = around.store.replace(/\/[^/]*$/, new URL(await postgres.createDatabase()).pathname);
  const now = await measure(createReach, around.store, ROUNDS);
  const before = await measure(await baseline(), oldStore, 1);
  for (const [label, { many, one, unlimited, limited, alone, beside, refused }] of Object.entries({
    now,
    "0.2.0": before,
  })) {
    const ratio = (a, b) => `${a.toFixed(0)} against ${b.toFixed(0)}, ratio ${(a / b).toFixed(2)}`;
    console.log(`${label}: writes a second by one user and by many: ${ratio(one, many)}`);
    console.log(`${label}: reads a second under an idle limit and none: ${ratio(limited, unlimited)}`);
    console.log(`${label}: ms for a read beside ${refused} refusals a second and alone: ${ratio(beside, alone)}`);
  }
  console.log(`Many users' writes run at ${(now.many / before.many).toFixed(1)} times 0.2.0's rate.`);
} finally {
  around.stop();
  await postgres.stop();
}
