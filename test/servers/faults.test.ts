import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { codeOf, collect } from "../runtime/store/suite/harness.js";
import { scratch, setUp, string, write } from "../runtime/support.js";
import { runFaults } from "./fault-run.js";
import { startPostgres } from "./postgres.js";

// The long run: FAULT_WRITES=10000 npx vitest run test/servers/faults
const writes = Number(process.env.FAULT_WRITES ?? 600);
const seed = Number(process.env.FAULT_SEED ?? 1);

const stores = {
  SQLite: () => join(scratch(), "reach.db"),
  async PostgreSQL() {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    return postgres.createDatabase();
  },
};

test.each(Object.keys(stores))(
  "on %s no write doubles, goes unrecorded or is falsely ok",
  { timeout: writes * 400 },
  async (name) => {
    const report = await runFaults({ store: await stores[name](), writes, seed });
    console.log(name, JSON.stringify(report));
    expect(report).toMatchObject({ doubled: [], unrecorded: [], okButNotApplied: [] });
    expect(report.applied).toBeGreaterThan(writes * 0.7);
    expect(Object.keys(report.outcomes)).toEqual(
      expect.arrayContaining(["ok", "repeated_call", "outcome_unknown", "killed"]),
    );
  },
);

test("without the claim step, the same run doubles writes", async () => {
  const execArgv = ["--import", new URL("without-claim.js", import.meta.url).href];
  const { doubled } = await runFaults({ store: stores.SQLite(), writes: 150, seed, execArgv });
  console.log(`Without the claim: ${doubled.length} of 150 doubled.`);
  expect(doubled.length).toBeGreaterThan(50);
});

test("while the disk is full no write is sent, and afterwards calls work without a restart", async () => {
  const store = join(scratch(), "reach.db");
  const { invoke, reach, requests } = await setUp([write("pay", { note: string })], { store, onError: () => {} });
  expect(codeOf(await invoke("pay", { note: "before" }))).toBe("ok");

  // A limit on the size of this process's files stands in for a full disk, and needs no privileges.
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", String(process.pid), `--fsize=${bytes}:`]);
  limitFiles(1024);
  const refused = await invoke("pay", { note: "during" }).finally(() => limitFiles("unlimited"));
  expect(refused.error).toMatchObject({
    code: "misconfigured",
    retryable: true,
    message: expect.stringMatching(/cannot be used: .*disk.* Nothing was sent, because it could not be recorded\./),
  });
  expect(requests).toHaveLength(1);

  expect(codeOf(await invoke("pay", { note: "during" }))).toBe("ok");
  expect((await collect(reach.audit.records())).map(({ outcome }) => outcome)).toEqual(["ok", "misconfigured", "ok"]);
});
