import { expect, onTestFinished, test } from "vitest";
import { StoreError } from "../../../runtime/store/database.js";
import { Recorder } from "../../../runtime/store/recorder.js";
import { openSqlite } from "../../../runtime/store/sqlite.js";

async function start() {
  const db = await openSqlite(":memory:");
  await db.run("CREATE TABLE t (n INTEGER CHECK (n >= 0))");
  const state = { isDown: false, commits: 0 };
  async function connect() {
    if (state.isDown) throw new StoreError("down");
    state.commits++;
    return { db };
  }
  const recorder = new Recorder(connect, () => {});
  onTestFinished(() => void recorder.stop());
  const record = (n, bytes = 1) =>
    recorder.record(() => [{ sql: "INSERT INTO t VALUES ($1)", params: [n] }], { bytes });
  return { recorder, record, state, stored: async () => (await db.all("SELECT n FROM t")).map(({ n }) => n) };
}

test("records that arrive together share a commit, and resolve after it", async () => {
  const { record, state, stored } = await start();
  await Promise.all([1, 2, 3].map((n) => record(n)));
  expect([await stored(), state.commits]).toEqual([[1, 2, 3], 1]);
});

test("a new record does not wait for the backlog, which drains in batches", async () => {
  const { recorder, record, state, stored } = await start();
  state.isDown = true;
  await Promise.all(Array.from({ length: 1000 }, (_, n) => record(n)));
  await recorder.catchUp();
  expect(recorder.outage?.message).toBe("down");
  state.isDown = false;
  await record(5000);
  await recorder.catchUp();
  const all = await stored();
  expect([all.length, all[0], recorder.outage]).toEqual([1001, 5000, undefined]);
  expect(state.commits).toBeLessThanOrEqual(5);
});

test("a record in the backlog that the store refuses holds back no other, and counts as lost", async () => {
  const { recorder, record, state, stored } = await start();
  state.isDown = true;
  await Promise.all([1, -1, 2].map((n) => record(n)));
  state.isDown = false;
  for (const _ of [1, 2]) await recorder.catchUp();
  await record(3);
  expect([await stored(), recorder.stop()]).toEqual([[1, 2, 3], 1]);
});

test("records past the backlog's room count as lost too", async () => {
  const { recorder, record, state } = await start();
  state.isDown = true;
  for (const n of [1, 2, 3]) await record(n, 70 * 2 ** 20);
  expect(recorder.isFull).toBe(true);
  state.isDown = false;
  await recorder.catchUp();
  expect([recorder.isFull, recorder.stop()]).toEqual([false, 1]);
});
