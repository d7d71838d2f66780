import { execFileSync } from "node:child_process";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { blocksOf } from "../helpers/manual.js";
import { ann, codeOf, collect, KEY } from "../runtime/store/suite/harness.js";
import { storeSuite } from "../runtime/store/suite/index.js";
import { releasedStatements, upgradeSuite } from "../runtime/store/suite/upgrade.js";
import { integer, read, scratch, setUp, write } from "../runtime/support.js";
import { startPostgres } from "./postgres.js";

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

storeSuite(() => postgres.createDatabase());

upgradeSuite(async () => {
  const connectionString = await postgres.createDatabase();
  const client = new pg.Client({ connectionString });
  await client.connect();
  for (const [sql, values] of releasedStatements()) await client.query(sql, values);
  await client.end();
  return connectionString;
});

const tools = [read("get"), write("pay", { amount: integer })];

test("PostgreSQL needs a key", async () => {
  const { invoke } = await setUp(tools, { store: await postgres.createDatabase(), onError: () => {} });
  expect((await invoke("pay")).error.message).toContain("A PostgreSQL store needs REACH_KEY");
});

test("while the server is down no write is sent, and afterwards nothing is lost", async () => {
  const store = (await postgres.createDatabase()).replace("postgres@", "postgres:url-password@");
  const reported = [];
  const { reach, open, invoke, requests } = await setUp(tools, {
    store,
    key: KEY,
    onError: (error) => reported.push(error.message),
    async handler({ body }) {
      if (String(body) === '{"amount":1}') await postgres.halt();
      return { done: true };
    },
  });
  const interrupted = () => invoke("pay", { amount: 1 }, { ...ann, idempotency_key: "k" });
  expect(codeOf(await interrupted())).toBe("ok");
  const late = open();
  for (const each of [reach, late]) {
    expect((await each.invoke({ tool_name: "pay" })).error).toMatchObject({
      code: "misconfigured",
      retryable: true,
      message: expect.stringMatching(/^The PostgreSQL store cannot be used: connect ECONNREFUSED .* Nothing was sent/),
    });
  }
  expect(codeOf(await invoke("get"))).toBe("ok");
  expect(requests.map(({ url }) => url)).toEqual(["/pay", "/get"]);

  await postgres.resume();
  expect(await interrupted()).toMatchObject({ data: { done: true }, replayed: true });
  expect(codeOf(await late.invoke({ tool_name: "pay" }))).toBe("ok");
  const outcomes = (await collect(reach.audit.records())).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(["ok", "misconfigured", "misconfigured", "ok", "ok", "ok"]);
  expect(reported).toHaveLength(2);
  expect(reported.join()).not.toContain("url-password");
});

test("the manual's steps back a store up and restore it", async () => {
  const asking = [write("ask", {}, { approval: "confirm" }), ...tools];
  const [store, empty] = [await postgres.createDatabase(), await postgres.createDatabase()];
  const { invoke, open } = await setUp(asking, { store, key: KEY, policy: { rate_limit: { per_user: 9 } } });
  await Promise.all([invoke("ask"), invoke("pay", {}, { idempotency_key: "k" })]);
  const [, backUp, restore] = blocksOf("docs/guides/postgresql.md");
  const cwd = scratch();
  for (const [{ text }, REACH_STORE] of [
    [backUp, store],
    [restore, empty],
  ])
    execFileSync("sh", ["-ec", text], { cwd, env: { PATH: `${postgres.bin}:${process.env.PATH}`, REACH_STORE } });
  const restored = open({ store: empty });
  expect(await restored.approvals()).toEqual([]);
  expect((await restored.call(tools[1], {}, { idempotency_key: "k" })).replayed).toBe(true);
  expect(codeOf(await restored.call(tools[0], {}))).toBe("ok");
});
