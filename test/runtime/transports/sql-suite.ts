import { expect, onTestFinished, test } from "vitest";
import { createSqlTransport } from "../../../runtime/transports/sql/transport.js";
import { HOSTILE, live, READ, sql } from "./support.js";

/** What both databases must do. `open` gives the URL of an empty database, after running `setUp` in it. */
export function sqlSuite(open, { bytes, runaway }) {
  const TABLES = `CREATE TABLE notes (id BIGINT PRIMARY KEY, body TEXT, raw ${bytes});
    CREATE TABLE links (note BIGINT REFERENCES notes (id) DEFERRABLE INITIALLY DEFERRED);
    INSERT INTO notes (id, body) VALUES (1, 'one'), (2, 'two'), (3, 'three')`;
  const all = sql("list_notes", "SELECT id, body FROM notes ORDER BY id;", {}, READ);
  const database = async (...tools) =>
    live({ "db.tools.json": [all, ...tools] }, { env: { REACH_DB_URL: await open(TABLES) } });

  test("values stay data, and big integers and bytes survive", async () => {
    const raw = { type: "string", format: "byte" };
    const { data } = await database(
      sql("add_note", "INSERT INTO notes VALUES (:id, :body, :raw)", { id: "integer", body: "string", "raw?": raw }),
      sql("get_note", "SELECT *, ':id' AS \":x\" /* :y; */ FROM notes WHERE id = :id -- :z", { id: "integer" }, READ),
    );
    for (const [index, body] of HOSTILE.entries()) {
      expect(await data("add_note", { id: 10 + index, body })).toEqual({ changed: 1 });
      expect(await data("get_note", { id: 10 + index })).toEqual([{ id: 10 + index, body, raw: null, ":x": ":id" }]);
    }
    const big = { id: "9007199254740993", body: "é😀", raw: { base64: "AP8=" } };
    await data("add_note", big);
    expect(await data("get_note", { id: big.id })).toMatchObject([big]);
    expect(await data("get_note", { id: "9007199254740992" })).toEqual([]);
    await data("add_note", { id: 4, body: "", raw: { base64: "" } });
    expect(await data("get_note", { id: 4 })).toMatchObject([{ body: "", raw: { base64: "" } }]);
  });

  test("the database refuses a write by a tool that says it reads", async () => {
    const { data, error } = await database(sql("peek", "DELETE FROM notes RETURNING id", {}, READ));
    expect(await error("peek")).toMatchObject({ code: "upstream_error", message: expect.stringMatching(/read-?only/) });
    expect(await data("list_notes")).toHaveLength(3);
  });

  test("the row limit cuts a read, and never a write", async () => {
    const { call, data } = await database(
      sql("some", "SELECT a.id, b.id FROM notes a, notes b ORDER BY 1, 2", {}, { ...READ, max_rows: 2 }),
      sql("just", "SELECT id FROM notes LIMIT :n", { "n?": { type: "integer", default: 2 } }, { ...READ, max_rows: 2 }),
      sql("blank", "UPDATE notes SET body = '' RETURNING id", {}, { max_rows: 1 }),
    );
    expect(await call("some")).toMatchObject({
      data: [
        { id: 1, id_2: 1 },
        { id: 1, id_2: 2 },
      ],
      errors: ["These are only the first 2 rows. Ask for less to see the others."],
    });
    expect(await call("just")).toEqual({ ok: true, data: [{ id: 1 }, { id: 2 }], call_id: expect.any(String) });
    expect((await call("blank")).errors).toEqual(["These are only the first 1 rows. The whole write was applied."]);
    expect((await data("list_notes")).map(({ body }) => body)).toEqual(["", "", ""]);
  });

  test("a write whose lease may have run out is not committed", async () => {
    const url = await open(TABLES);
    const transport = createSqlTransport({ maxReplyBytes: 1000 });
    onTestFinished(() => transport.close());
    const tool = { name: "clear", effect: "write", binding: { protocol: "sql", query: "DELETE FROM notes" } };
    const send = transport.prepare({ tool, api: {}, args: {}, url });
    const attempt = { signal: new AbortController().signal, timeoutMs: 30_000 };
    expect(await send({ ...attempt, mayBegin: () => false })).toMatchObject({ status: "TOO_LATE", applied: "no" });
    expect((await send(attempt)).data).toEqual({ changed: 3 });
  });

  test("a write that was refused or stopped before its commit is a definite failure", async () => {
    const { data, error } = await database(
      sql("clash", "INSERT INTO notes (id) VALUES (4), (1)"),
      sql("dangle", "INSERT INTO links VALUES (99)"),
      sql("slow", `INSERT INTO notes (id) SELECT 7 FROM (${runaway}) t`, {}, { timeout_ms: 1500 }),
      sql("touch", "UPDATE notes SET body = body"),
    );
    expect(await error("clash")).toMatchObject({ code: "upstream_error", message: expect.stringMatching(/unique/i) });
    expect(await error("dangle")).toMatchObject({ code: "upstream_error", message: expect.stringMatching(/foreign/i) });
    expect(await error("slow")).toMatchObject({ code: "timeout" });
    expect(await data("touch")).toEqual({ changed: 3 });
  });
}
