import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect, createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { jobsSuite } from "../runtime/builtins/jobs-suite.js";
import { scratch } from "../runtime/support.js";
import { sqlSuite } from "../runtime/transports/sql-suite.js";
import { command, HOSTILE, live, READ, sql } from "../runtime/transports/support.js";
import { startPostgres } from "./postgres.js";

describe("PostgreSQL", () => {
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres?.stop());

  async function open(setUp) {
    const url = await postgres.createDatabase();
    await postgres.query(setUp, url);
    return url;
  }
  const database = (REACH_DB_URL, ...tools) => live({ "db.tools.json": tools }, { env: { REACH_DB_URL } });

  sqlSuite(open, { bytes: "BYTEA", runaway: "SELECT pg_sleep(600)" });
  describe("as the store of jobs", () => jobsSuite(() => postgres.createDatabase()));

  test.each(["'{}'::json", "0"])(
    "rows end before the one whose list of %s passes the limit on values",
    async (item) => {
      const query = `SELECT n, (SELECT ${item === "0" ? "array_agg" : "json_agg"}(${item}) FROM generate_series(1, n)) AS items
      FROM unnest(ARRAY[1, 1000000, 2]) AS n`;
      const { call } = await database(await open("SELECT 1"), sql("lists", query, {}, READ));
      const { data, errors } = await call("lists");
      expect([data.map(({ n }) => n), errors]).toEqual([[1], [expect.stringContaining("only the first 1 rows")]]);
    },
  );

  test("decimals, times, JSON and arrays keep what they hold", async () => {
    const query = `SELECT :price::numeric(30, 10) AS price, :day::date AS day, :at::timestamp AS at,
      :at::timestamp AT TIME ZONE 'UTC' AS zoned, :doc::jsonb AS doc, :list::jsonb AS list, :ids::bigint[] AS ids,
      'NaN'::float8 AS nan, interval '1 day' AS span`;
    const ids = { type: "array", items: { type: "integer" } };
    const args = { price: "string", day: "string", at: "string", doc: "object", list: "array", ids };
    const url = await open(
      "ALTER ROLE postgres SET TimeZone = 'Asia/Shanghai'; ALTER ROLE postgres SET DateStyle = SQL",
    );
    const { data } = await database(url, sql("echo", query, args, READ));
    const given = {
      price: "12345678901234567890.0000000001",
      day: "2024-02-29",
      at: "2024-02-29T23:59:59.123456",
      list: [],
      ids: [1, "9007199254740993"],
    };
    expect(await data("echo", { ...given, doc: { n: 9007199254740993n } })).toEqual([
      {
        ...given,
        zoned: "2024-03-01T07:59:59.123456+08:00",
        doc: { n: "9007199254740993" },
        nan: "NaN",
        span: "1 day",
      },
    ]);
  });

  test("a read fetches no more than its limit, and a cancelled query ends on the server", async () => {
    const { data, error } = await database(
      await open("SELECT 1"),
      sql("endless", "SELECT generate_series(1, 1e12::bigint) AS n", {}, { ...READ, max_rows: 1 }),
      sql("nap", "SELECT pg_sleep(601)", {}, READ),
    );
    expect(await data("endless")).toEqual([{ n: 1 }]);
    const naps = () => postgres.query("SELECT 1 FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(601)'");
    const controller = new AbortController();
    const failed = error("nap", {}, {}, { signal: controller.signal });
    await vi.waitFor(async () => expect(await naps()).toHaveLength(1), 10_000);
    controller.abort();
    expect((await failed).code).toBe("cancelled");
    await vi.waitFor(async () => expect(await naps()).toHaveLength(0), 10_000);
  });

  test("a commit whose reply is lost is outcome_unknown, and is not sent again", async () => {
    const url = await open("CREATE TABLE t (x int)");
    const proxy = createServer((client) => {
      const server = connect(postgres.port, "127.0.0.1").on("error", () => {});
      client.on("error", () => {}).pipe(server);
      server.on("data", (chunk) => (chunk.includes("COMMIT") ? client.destroy() : client.write(chunk)));
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void proxy.close());
    const through = url.replace(String(postgres.port), String(proxy.address().port));
    const { error } = await database(through, sql("add", "INSERT INTO t VALUES (1)", {}, { retry: { delay_ms: 1 } }));
    expect((await error("add")).code).toBe("outcome_unknown");
    expect((await error("add")).code).toBe("outcome_unknown");
    expect(await postgres.query("SELECT x FROM t", url)).toEqual([{ x: 1 }]);
  });
});

test("git takes every value as data", async () => {
  const cwd = scratch();
  execFileSync("git", ["init", "--quiet"], { cwd });
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  const { data, error } = await live({
    "git.tools.json": [
      command(
        "commit",
        ["git", ...identity, "commit", "--allow-empty", "--message={text}"],
        { text: "string" },
        { cwd },
      ),
      command(
        "log",
        ["git", "log", "--format=%s", ["-n", "{count}"], "{ref}", "--"],
        { "count?": "integer", "ref?": "string" },
        { cwd, ...READ },
      ),
    ],
  });
  for (const text of [...HOSTILE, "--amend"]) {
    await data("commit", { text });
    expect(await data("log", { count: 1 })).toEqual({ stdout: `${text}\n`, stderr: "", exit_code: 0 });
  }
  expect((await data("log")).stdout.trim().split("\n")).toHaveLength(HOSTILE.length + 1);
  expect((await error("log", { ref: "--output=pwned" })).code).toBe("invalid_arguments");
  expect((await error("log", { ref: "nope" })).message).toBe(
    "The command exited with 128: fatal: bad revision 'nope'.",
  );
  expect(readdirSync(cwd)).toEqual([".git"]);
});
