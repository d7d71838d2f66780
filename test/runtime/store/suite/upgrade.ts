import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { readLock } from "../../../../runtime/contract/lock.js";
import { createReach } from "../../../../runtime/index.js";
import { repository } from "../../../helpers/project.js";
import { serve } from "../../../helpers/upstream.js";
import { scratch } from "../../support.js";
import { codeOf, collect } from "./harness.js";

const RELEASED = repository("test/fixtures/released/1");

/** The SQLite file that release 0.2.0 wrote, with a keyed success and a write in doubt of the user u1. */
export function releasedStore() {
  const file = join(scratch(), "reach.db");
  writeFileSync(file, gunzipSync(readFileSync(join(RELEASED, "reach.db.gz"))));
  return file;
}

/** The statements that make the same store on PostgreSQL. */
export function releasedStatements() {
  const db = new DatabaseSync(releasedStore());
  const parts = db.prepare("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL").all();
  const rows = parts.flatMap(({ type, name }) =>
    (type === "table" ? db.prepare(`SELECT * FROM ${name}`).all() : []).map((row) => {
      const values = Object.values(row);
      return [`INSERT INTO ${name} VALUES (${values.map((_, at) => `$${at + 1}`)})`, values];
    }),
  );
  db.close();
  return [...parts.map(({ sql }) => [sql.replaceAll("BLOB", "BYTEA")]), ...rows];
}

/** What version 1 stored has no tenant. `oldStore` gives the location of such a store. */
export function upgradeSuite(oldStore) {
  async function start() {
    const upstream = await serve();
    const reach = createReach({
      catalog: readLock(join(RELEASED, "reach.lock.json")),
      store: await oldStore(),
      key: "a-test-only-key-for-the-released-store",
      urls: { shop: upstream.url },
      env: { REACH_SHOP_TOKEN: "test-only-token" },
      confirm: () => true,
    });
    onTestFinished(reach.close);
    const caller = (more) => ({ user_id: "u1", roles: ["customer"], ...more });
    const send = (text, more) =>
      reach.invoke({ tool_name: "send_message", arguments: { channel: "app", text }, context: caller(more) });
    return { reach, send, caller, requests: upstream.requests };
  }

  test("a key and a doubt of version 1 stop every tenant's resend, and give none of them a result", async () => {
    const { reach, send, caller, requests } = await start();
    const { call_id } = (await collect(reach.audit.records({ outcome: "ok" }))).find(
      ({ result }) => result.data?.messageId,
    );
    for (const tenant_id of ["north", "south"]) {
      const results = [
        await send("sent", { tenant_id, idempotency_key: "k1" }),
        await send("other", { tenant_id, idempotency_key: "k1" }),
        await send("lost", { tenant_id, idempotency_key: "k2" }),
        await send("lost", { tenant_id }),
        await send("reworded", { tenant_id }),
        await reach.invoke({ tool_name: "read_result", arguments: { call_id }, context: caller({ tenant_id }) }),
      ];
      expect(results.map(codeOf)).toEqual([
        "repeated_call",
        "invalid_arguments",
        "outcome_unknown",
        "outcome_unknown",
        "approval_required",
        "denied",
      ]);
      expect(JSON.stringify(results)).not.toContain("M-1");
    }
    expect(await send("sent", { idempotency_key: "k1" })).toMatchObject({ replayed: true, data: { messageId: "M-1" } });
    expect(requests).toEqual([]);
  });

  test("once such a doubt is settled, a tenant's write goes through", async () => {
    const { reach, send, requests } = await start();
    expect(await reach.settle((await reach.unsettled())[0].call_id, "not_applied")).toBe(true);
    expect([codeOf(await send("lost", { tenant_id: "north", idempotency_key: "k2" })), requests.length]).toEqual([
      "ok",
      1,
    ]);
  });
}
