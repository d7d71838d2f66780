import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { dist } from "../cli/command.js";
import { read, scratch, setUp, string, write } from "../support.js";
import { codeOf, collect } from "./suite/harness.js";

const tools = [read("get"), write("pay", { card: string })];
const quiet = { onError: () => {} };

test.each([".reach/reach.db", "data.db", "touched.db"])(
  "%s and its key are private, encrypted and ignored by git",
  async (path) => {
    const project = scratch();
    execFileSync("git", ["init", "--quiet", project]);
    writeFileSync(join(project, ".gitignore"), ".gitignore");
    const store = join(project, path);
    if (path === "touched.db") writeFileSync(store, "", { mode: 0o644 });
    const { invoke } = await setUp(tools, { store, handler: () => ({ name: "Private Reply" }) });
    await invoke("pay", { card: "4111111111111111" }, { idempotency_key: "order-key-1" });

    const folder = join(store, "..");
    const files = readdirSync(folder).filter((name) => !name.startsWith(".git"));
    expect(files).toHaveLength(4);
    for (const name of files) {
      expect(statSync(join(folder, name)).mode & 0o777).toBe(0o600);
      expect(execFileSync("cat", [join(folder, name)]).toString("latin1")).not.toMatch(
        /4111111111111111|Private Reply|order-key-1/,
      );
    }
    expect(execFileSync("git", ["-C", project, "status", "--porcelain"]).toString()).toBe("");
  },
);

test("a lost key file is reported, and no new one is made", async () => {
  const folder = scratch();
  const { invoke, open } = await setUp(tools, { store: join(folder, "reach.db"), ...quiet });
  await invoke("get");
  const key = readFileSync(join(folder, "reach.key"), "utf8");
  rmSync(join(folder, "reach.key"));
  expect((await open().invoke({ tool_name: "get" })).error.message).toContain(
    "its key is missing. Set REACH_KEY, or restore",
  );
  expect(readdirSync(folder)).not.toContain("reach.key");
  expect(codeOf(await open({ env: { REACH_KEY: key } }).invoke({ tool_name: "get" }))).toBe("ok");
});

test("while the store cannot be opened no write is sent, and afterwards nothing is lost", async () => {
  const obstacle = join(scratch(), "folder");
  writeFileSync(obstacle, "");
  const { invoke, reach, requests } = await setUp(tools, { store: join(obstacle, "reach.db"), ...quiet });
  expect((await invoke("pay")).error).toMatchObject({
    code: "misconfigured",
    retryable: true,
    message: expect.stringMatching(
      /^The store cannot be opened: EEXIST.* Nothing was sent, because it could not be recorded\./,
    ),
  });
  expect([codeOf(await invoke("get")), requests.length]).toEqual(["ok", 1]);
  rmSync(obstacle);
  expect(codeOf(await invoke("pay"))).toBe("ok");
  expect((await collect(reach.audit.records())).map(({ outcome }) => outcome)).toEqual(["misconfigured", "ok", "ok"]);
});

test("no write is sent while the store's file is gone", async () => {
  const store = join(scratch(), "reach.db");
  const { invoke, requests } = await setUp(tools, { store, ...quiet });
  await invoke("get");
  renameSync(store, `${store}.moved`);
  expect([(await invoke("pay")).error.message, requests.length]).toEqual([
    expect.stringContaining("moved or deleted"),
    1,
  ]);
  renameSync(`${store}.moved`, store);
  expect(codeOf(await invoke("pay"))).toBe("ok");
});

test("the bundled SQLite has the fix for the race that loses commits when a log is reset", () => {
  const { version } = new DatabaseSync(":memory:").prepare("SELECT sqlite_version() AS version").get();
  expect(version.localeCompare("3.51.3", "en", { numeric: true })).toBeGreaterThanOrEqual(0);
});

test("a URL of another database is refused, and not repeated", async () => {
  const { invoke } = await setUp(tools, { store: "mysql://root:password@127.0.0.1/reach", ...quiet });
  expect((await invoke("get")).error.message).toMatch(
    /^REACH_STORE must be a file's path, or a URL that begins with postgres:\/\/\./,
  );
});

test.each(["await reach.close()", "process.exit()", "", 'process.kill(process.pid, "SIGKILL")'])(
  "a burst of records outlasts the end of its process by %j",
  async (end) => {
    const store = join(scratch(), "reach.db");
    const script = `import { createReach } from "${pathToFileURL(dist("runtime/index.js"))}";
    const reach = createReach({ store: process.argv[1] });
    for (let made = 0; made < 450; made++) await reach.invoke({ tool_name: "none" });
    ${end}`;
    spawnSync(process.execPath, ["--input-type=module", "-e", script, store], { env: {} });
    expect(await (await setUp([], { store })).reach.audit.summary()).toMatchObject([{ calls: 450 }]);
  },
);
