import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeOf, collect } from "../runtime/store/suite/harness.js";
import { scratch, setUp, string, write } from "../runtime/support.js";
import { runFaults } from "./fault-run.js";
import { faultyPostgres, faultySqlite } from "./fault-stores.js";

// The long run: FAULT_WRITES=100000 npx vitest run test/servers/faults
const writes = Number(process.env.FAULT_WRITES ?? 600);
const seed = Number(process.env.FAULT_SEED ?? 1);
const minutes = Number(process.env.FAULT_MINUTES ?? Infinity);

test.each([
  ["SQLite", faultySqlite],
  ["PostgreSQL", faultyPostgres],
])("on %s no write doubles, goes unrecorded or is falsely ok", { timeout: writes * 1000 }, async (name, start) => {
  const store = await start();
  const report = await runFaults({ ...store, writes, seed, stopAt: Date.now() + minutes * 60_000 });
  console.log(name, JSON.stringify(report));
  expect(report).toMatchObject({ doubled: [], unrecorded: [], okButNotApplied: [] });
  expect(report.applied).toBeGreaterThan(report.writes * 0.7);
  expect(Object.keys(report.outcomes)).toEqual(
    expect.arrayContaining(["ok", "repeated_call", "outcome_unknown", "killed"]),
  );
  const expected = [
    ...Object.keys({ ...store.faults, ...store.midway }),
    "settled as applied",
    "settled as not_applied",
  ];
  expect(Object.keys(report.events)).toEqual(expect.arrayContaining(expected));
});

test("where the processes share no store, the same run doubles writes", async () => {
  const { doubled } = await runFaults({ store: ":memory:", writes: 90, seed });
  expect(doubled.length).toBeGreaterThan(30);
});

test("while the disk is full no write is sent, and afterwards calls work without a restart", async () => {
  const store = join(scratch(), "reach.db");
  const { invoke, reach, requests } = await setUp([write("pay", { note: string })], { store, onError: () => {} });
  expect(codeOf(await invoke("pay", { note: "before" }))).toBe("ok");

  // A limit on the size of this process's files stands in for a full disk, and needs no privileges.
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", String(process.pid), `--fsize=${bytes}:`]);
  limitFiles(1024);
  const [refused, health] = await Promise.all([invoke("pay", { note: "during" }), reach.ping().catch(String)]).finally(
    () => limitFiles("unlimited"),
  );
  expect(health).toMatch(/cannot be used: .*disk/);
  expect(refused.error).toMatchObject({
    code: "misconfigured",
    retryable: true,
    message: expect.stringMatching(/cannot be used: .*disk.* Nothing was sent, because it could not be recorded\./),
  });
  expect(requests).toHaveLength(1);

  await reach.ping();
  expect(codeOf(await invoke("pay", { note: "during" }))).toBe("ok");
  expect((await collect(reach.audit.records())).map(({ outcome }) => outcome)).toEqual(["ok", "misconfigured", "ok"]);
});
