import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { PERSONAL_TABLES } from "../../../runtime/store/tables.js";
import { repository } from "../../helpers/project.js";
import { project } from "../cli/command.js";
import { scratch, setUp } from "../support.js";
import { ann, bob, codeOf, collect, keyed, pay } from "./suite/harness.js";
import { act, handler, NEW_KEY, tools } from "./suite/upkeep.js";

async function local(options = {}) {
  const store = options.store ?? join(scratch(), "reach.db");
  return { store, ...(await setUp(tools, { store, handler, onError: () => {}, ...options })) };
}

function query(file, sql) {
  const db = new DatabaseSync(file);
  try {
    return db.prepare(sql).all();
  } finally {
    db.close();
  }
}

const sealedIn = (file) =>
  query(file, "SELECT m.name FROM sqlite_master m, pragma_table_info(m.name) c WHERE c.name = 'sealed'").flatMap(
    ({ name }) => query(file, `SELECT sealed FROM ${name} WHERE sealed IS NOT NULL`),
  );

/** How many pieces of these values are anywhere in the store's folder. A key is of no use without them. */
function tracesOf(values, store) {
  const folder = dirname(store);
  const bytes = Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
  const pieces = values.flatMap(({ sealed }) =>
    Array.from({ length: Math.floor(sealed.length / 64) }, (_, n) => sealed.subarray(n * 64, n * 64 + 16)),
  );
  return pieces.filter((piece) => bytes.includes(piece)).length;
}

test("every table that holds a sealed value or a user is erased and rotated", async () => {
  const { reach, store } = await local();
  await reach.ping();
  const holding = `SELECT DISTINCT m.name FROM sqlite_master m, pragma_table_info(m.name) c
    WHERE m.type = 'table' AND (c.type = 'BLOB' OR c.name = 'user_id')`;
  const names = query(store, holding).map(({ name }) => name);
  expect(names.sort()).toEqual(PERSONAL_TABLES.map(({ name }) => `reach_${name}`).sort());
});

test.each([
  ["forget", (reach) => reach.forget({ user_id: "ann-to-erase" })],
  ["a rotation", (reach) => reach.rotateKey()],
])("after %s, no piece of what was stored is in the file, its log or its free pages", async (name, work) => {
  const { reach, open, store } = await local();
  for (const size of [10, 20_000])
    await act(reach, { user_id: "ann-to-erase", app_id: `${size}` }, "x".repeat(size / 4));
  const values = sealedIn(store);
  await act(reach, bob, "kept");
  expect(tracesOf(values, store)).toBeGreaterThan(100);
  await work(open());
  expect(tracesOf(values, store)).toBe(0);
  expect(readFileSync(store).includes("ann-to-erase")).toBe(name !== "forget");
  expect((await act(reach, bob, "kept"))[2]).toMatchObject({ replayed: true, data: { done: true } });
});

test.each([{ user_id: "u1" }, { tenant_id: "t", user_id: "u1" }])(
  "forget %j reaches the rows of 0.2.0",
  async (subject) => {
    const store = join(scratch(), "reach.db");
    writeFileSync(store, gunzipSync(readFileSync(repository("test/fixtures/released/1/reach.db.gz"))));
    const values = sealedIn(store);
    const { reach } = await local({ store, key: "a-test-only-key-for-the-released-store" });
    expect(await reach.forget({ tenant_id: "t" })).toMatchObject({ erased: { calls: 0 }, untenanted: true });
    await reach.forget(subject);
    expect([values.length > 2, tracesOf(values, store), (await reach.unsettled()).length]).toEqual([true, 0, 1]);
  },
);

test("a rotation that is cut short loses nothing, and the next finishes it", async () => {
  const { reach, open, store } = await local();
  await act(reach, ann, "before");
  const [values, keyFile] = [sealedIn(store), store.replace(/db$/, "key")];
  const oldKey = readFileSync(keyFile, "utf8");
  query(store, "CREATE TRIGGER crash BEFORE UPDATE ON reach_approvals BEGIN SELECT RAISE(FAIL, 'crash'); END");
  await expect(open().rotateKey()).rejects.toThrow("crash");
  query(store, "DROP TRIGGER crash");
  for (const each of [reach, open()]) expect(await each.approvals()).toMatchObject([{ arguments: { note: "before" } }]);
  expect(await collect(reach.audit.records())).toHaveLength(4);

  expect(await open().rotateKey()).toEqual({ encrypted: 1, damaged: 0, key_file: keyFile });
  expect([tracesOf(values, store), existsSync(`${keyFile}.next`)]).toEqual([0, false]);
  expect(codeOf(await reach.call(pay, {}))).toBe("ok");
  await expect(open({ key: oldKey }).ping()).rejects.toThrow("has been rotated");
});

test("a backup of a live store is whole, and restoring it revives no approval and forgets no write", async () => {
  const { reach, open, requests } = await local();
  const file = join(scratch(), "backups/monday.db");
  const [, asked] = await act(reach, ann, "n");
  await reach.approve(asked.error.approval_id, ann);
  await reach.backup(file);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  await expect(reach.backup(file)).rejects.toThrow("exists");
  expect(codeOf((await act(reach, ann, "n"))[1])).toBe("ok");
  await act(reach, bob, "later");

  expect(await open().restore(file)).toMatchObject({ voided_approvals: 1, knows_later_writes: true });
  expect(await collect(reach.audit.records(ann))).toHaveLength(4);
  expect((await reach.unsettled()).map((record) => record.arguments.note)).toEqual(["lost n", "lost later"]);
  const sent = requests.length;
  expect((await reach.call(tools[2], { note: "n" }, ann)).error.code).toBe("approval_required");
  expect((await reach.call(pay, { amount: 1, note: "later" }, keyed("paid", bob))).replayed).toBe(true);
  expect(requests).toHaveLength(sent);
});

test("a backup from before a rotation is restored under the new key", async () => {
  const { reach, store } = await local();
  const file = join(scratch(), "old.db");
  await act(reach, ann, "n");
  await reach.backup(file);
  await reach.rotateKey();
  await reach.restore(file);
  expect([(await collect(reach.audit.records())).length, tracesOf(sealedIn(file), store)]).toEqual([4, 0]);
});

test.each(["gone", "damaged", "made anew"])("a store that is %s is replaced by the backup", async (state) => {
  const [{ reach, open }, file, store] = [
    await local({ key: NEW_KEY }),
    join(scratch(), "b.db"),
    join(scratch(), "x/r.db"),
  ];
  await act(reach, ann, "n");
  await reach.backup(file);
  if (state !== "gone") mkdirSync(dirname(store));
  if (state === "damaged") writeFileSync(store, "ruined".repeat(100));
  const running = open({ store });
  if (state === "made anew") await running.ping();
  expect((await open({ store }).restore(file)).knows_later_writes).toBe(false);
  const restored = open({ store });
  expect([(await collect(restored.audit.records())).length, await restored.approvals()]).toEqual([4, []]);
  expect(codeOf(await running.call(pay, {}))).toBe(state === "made anew" ? "misconfigured" : "ok");
});

test("a file that is no backup, is cut off or has another key restores nothing", async () => {
  const [{ reach, open, store }, other] = [await local(), await local({ key: NEW_KEY })];
  const at = (name) => join(dirname(other.store), name);
  for (const each of [reach, other.reach]) await act(each, ann, "n");
  await other.reach.backup(at("other"));
  await reach.backup(at("cut"));
  await reach.close();
  writeFileSync(at("cut"), readFileSync(at("cut")).subarray(0, 20_000));
  writeFileSync(at("empty"), "");
  const causes = { none: "no file", empty: "not a backup", cut: "damaged", other: "not the key", "reach.db": "in use" };
  for (const [name, cause] of Object.entries(causes)) await expect(open().restore(at(name))).rejects.toThrow(cause);
  expect(readdirSync(dirname(store)).join()).not.toMatch(/replaced|restored/);
  expect(await collect(open().audit.records())).toHaveLength(4);
});

test("the commands say what they did", async () => {
  const { cwd, reach } = project({ apis: [], tools: [], policy: {} });
  expect(await reach("forget", "--user", "ann")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("no store at"),
  });
  const world = await local({ store: join(cwd, ".reach/reach.db") });
  await act(world.reach, ann, "n");
  await world.reach.close();
  expect((await reach("key", "rotate")).stdout).toMatch(/^The store is under its new key\. Values encrypted anew: 6\./);
  expect((await reach("backup", "copy.db")).stdout).toMatch(/^Wrote copy\.db\./);
  expect((await reach("restore", "copy.db")).stdout).toMatch(
    /^Restored copy\.db\. Open approvals that were voided: 1\./,
  );
  expect((await reach("forget", "--user", "ann")).stdout).toMatch(/^Erased: calls 4, writes 2, approvals 1\.\n/);
});
