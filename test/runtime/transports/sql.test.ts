import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { scanSql } from "../../../runtime/transports/sql/scan.js";
import { freePort } from "../../servers/support/process.js";
import { scratch } from "../support.js";
import { sqlSuite } from "./sql-suite.js";
import { live, READ, sql } from "./support.js";

function sqlite(setUp) {
  const file = join(scratch(), "my data?.db");
  const db = new DatabaseSync(file);
  db.exec(setUp);
  db.close();
  return file;
}

sqlSuite(sqlite, {
  bytes: "BLOB",
  runaway: "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n",
});

test.each([
  ["postgres", "SELECT :a::int, :b, :a", "SELECT  $1::int,  $2,  $1"],
  ["postgres", "SELECT $$ :a; $$, $x$ $$ :b $x$, a$b$, :c", "SELECT $$ :a; $$, $x$ $$ :b $x$, a$b$,  $1"],
  [
    "postgres",
    String.raw`SELECT E'\' :a', 'x\', :b, date'\', :c`,
    String.raw`SELECT E'\' :a', 'x\',  $1, date'\',  $2`,
  ],
  [
    "postgres",
    "SELECT /* /* :a */ :b */ x[1:n], ARRAY[:c], j ? 'k'; -- end",
    "SELECT /* /* :a */ :b */ x[1:n], ARRAY[ $1], j ? 'k'",
  ],
  ["sqlite", "SELECT [:a], `:b`, 'it''s :c' /* /* */ LIMIT:d", "SELECT [:a], `:b`, 'it''s :c' /* /* */ LIMIT ?1"],
])("%s: the scanner reads %s", (dialect, query, text) => {
  expect(scanSql(query, dialect)).toEqual({ text, names: expect.any(Array) });
});

test("a whole number compares with text as its digits, and a list is JSON", async () => {
  const query = "SELECT :n || '' AS n, :yes AS yes, (SELECT sum(value) FROM json_each(:ids)) AS sum";
  const tools = [sql("echo", query, { n: "integer", yes: "boolean", ids: "array" }, READ)];
  const REACH_DB_URL = `sqlite://${encodeURI(sqlite("CREATE TABLE t (x)")).replace("?", "%3F")}`;
  const { data } = await live({ "db.tools.json": tools }, { env: { REACH_DB_URL } });
  expect(await data("echo", { n: 5, yes: true, ids: [1, 2] })).toEqual([{ n: "5", yes: 1, sum: 3 }]);
});

test("bytes can be the first parameter, and a tiny number is not rounded to zero", async () => {
  const input = { raw: { type: "string", format: "byte" }, n: "number" };
  const tools = [sql("echo", "SELECT hex(:raw) AS raw, :n AS n", input, READ)];
  const { data, error } = await live({ "db.tools.json": tools }, { env: { REACH_DB_URL: sqlite("VACUUM") } });
  expect(await data("echo", { raw: "a", n: 1e-15 })).toEqual([{ raw: "61", n: 1e-15 }]);
  expect((await error("echo", { raw: "a", n: 1e-20 })).message).toContain("n: is too close to zero");
});

test("no error shows the URL, and a missing file is not created", async () => {
  const missing = join(scratch(), "hunter2.db");
  const urls = [missing, `postgres://ann:hunter2@127.0.0.1:${await freePort()}/x`, "mysql://ann:hunter2@db/x", ""];
  const errors = [];
  for (const REACH_DB_URL of urls) {
    const { error } = await live({ "db.tools.json": [sql("add", "DELETE FROM t")] }, { env: { REACH_DB_URL } });
    errors.push(await error("add"));
  }
  expect(errors.map(({ code }) => code)).toEqual([
    "upstream_error",
    "upstream_error",
    "misconfigured",
    "misconfigured",
  ]);
  expect(JSON.stringify(errors)).not.toMatch(/hunter2|127\.0/);
  expect(existsSync(missing)).toBe(false);
});

test("a list works through json_each and never as one member, and text that is not UTF-8 is marked", async () => {
  const tools = [
    sql("each", "SELECT 2 IN (SELECT value FROM json_each(:ids)) AS found", { ids: "array" }, READ),
    sql("untyped", "SELECT 2 IN (:id)", { id: {} }, READ),
    sql("latin", "SELECT CAST(x'e9ff' AS TEXT) AS text", {}, READ),
  ];
  const { data, error } = await live(
    { "db.tools.json": tools },
    { env: { REACH_DB_URL: sqlite("CREATE TABLE t (x)") } },
  );
  expect(await data("each", { ids: [1, 2] })).toEqual([{ found: 1 }]);
  expect((await error("untyped", { id: [2] })).message).toContain("id: must be a single value");
  expect(await data("latin")).toEqual([{ text: "\ufffd\ufffd" }]);
});
