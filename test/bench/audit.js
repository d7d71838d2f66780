// Queries of the audit with a million calls in SQLite, beside release 0.2.0. Each reads a store that it made itself.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { createReach } from "../../dist/runtime/index.js";
import { baseline } from "./calling/index.js";
import { scratch } from "./support.js";

const CALLS = 1_000_000;

for (const [label, create] of Object.entries({ now: createReach, "0.2.0": await baseline() })) {
  const store = join(scratch(), "reach.db");
  const reach = create({ store, env: {} });
  await reach.invoke({ tool_name: "none", context: { session_id: "wanted" } });
  // Another copy of SQLite in this process would not see the first one's locks, so nothing else runs meanwhile.
  await reach.close();
  const db = new DatabaseSync(store);
  db.exec(`PRAGMA synchronous = OFF;
    WITH RECURSIVE n (x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n WHERE x < ${CALLS})
    INSERT INTO reach_calls (id, started_at, ended_at, session_id, tool, outcome, duration_ms, tokens, drifted, sealed)
    SELECT printf('%036d', x), x, x, 's' || (x / 20), 'tool_' || (x % 40), iif(x % 17, 'ok', 'timeout'),
      (x * 7919 % 100003) / 100.0, 100, 0, zeroblob(700) FROM n;
    PRAGMA wal_checkpoint(TRUNCATE)`);
  db.close();

  const { audit, close } = create({ store, env: {} });
  await audit.usage("none");
  const queries = {
    "audit --session": () => audit.records({ session_id: "wanted" }, { last: 50 }).next(),
    summary: () => audit.summary(),
  };
  for (const [name, query] of Object.entries(queries)) {
    const [started, used] = [performance.now(), process.cpuUsage()];
    await query();
    const { user, system } = process.cpuUsage(used);
    console.log(
      `${label}: ${name} ${(performance.now() - started).toFixed(0)} ms, CPU ${((user + system) / 1000).toFixed(0)} ms`,
    );
  }
  await close();
  rmSync(store);
}
