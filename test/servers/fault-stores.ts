import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { scratch } from "../runtime/support.js";
import { startPostgres } from "./postgres.js";
import { startRelay } from "./support/relay.js";

// Each gives the store's address for the processes and for the operator, and the faults that it can have. A fault is
// given a time that is longer than a lease. `midway` happens once.

export function faultySqlite() {
  const store = join(scratch(), "reach.db");
  const faults = {
    async "locked by another program"(ms) {
      const db = new DatabaseSync(store, { timeout: 0 });
      for (; !db.isTransaction; await sleep(1)) {
        try {
          db.exec("BEGIN IMMEDIATE");
        } catch (error) {
          if (error.errstr !== "database is locked") throw error;
        }
      }
      await sleep(ms);
      db.close();
    },
  };
  return { store, operatorStore: store, faults };
}

export async function faultyPostgres() {
  const primary = await startPostgres();
  onTestFinished(primary.stop);
  const url = await primary.createDatabase();
  const standby = await startPostgres({ standbyOf: primary });
  onTestFinished(standby.stop);
  await primary.query("ALTER SYSTEM SET synchronous_standby_names = '*'");
  await primary.query("SELECT pg_reload_conf()");
  const [relay, direct] = [await startRelay(url), await startRelay(url)];
  for (const each of [relay, direct]) onTestFinished(each.close);

  // The next few commits that claim or end a write meet these.
  const fates = [];
  relay.onRequest = (bytes) =>
    fates.length > 0 && bytes.includes("INTO reach_writes") && bytes.includes("COMMIT") ? fates.shift() : undefined;
  const faults = {
    "late COMMIT replies": (ms) => fates.push(ms, ms, ms),
    "lost COMMIT replies": () => fates.push("lose", "lose", "lose"),
    async "silent outage"(ms) {
      relay.isSilent = true;
      await sleep(ms);
      relay.cut();
      relay.isSilent = false;
    },
    async "outage with resets"(ms) {
      const resetting = setInterval(relay.cut, 2);
      await sleep(ms / 4);
      clearInterval(resetting);
    },
  };
  const midway = {
    async failover() {
      await primary.halt();
      await standby.query("SELECT pg_promote()");
      for (const each of [relay, direct]) each.port = standby.port;
    },
  };
  return { store: relay.url, operatorStore: direct.url, faults, midway };
}
