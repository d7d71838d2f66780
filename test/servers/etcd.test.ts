import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createReach, type Reach } from "../../runtime/index.js";
import { corpus } from "../corpus/checks.js";
import { startEtcd } from "./support/etcd.js";
import { generateCatalog } from "./support/generate.js";

const PASSWORD = "test-only-pass";
const folder = mkdtempSync(join(tmpdir(), "reach-etcd-"));
const env = {};
let bin: string;
let url: string;
let server: Awaited<ReturnType<typeof startEtcd>>;
let reach: Reach;

const etcdctl = (...args) =>
  execFileSync(join(bin, "etcdctl"), ["--endpoints", url, ...args], { encoding: "utf8", env: { ETCDCTL_API: "3" } });
const asRoot = (...args) => etcdctl("--user", `root:${PASSWORD}`, ...args);
const invoke = (tool_name, args = {}) => reach.invoke({ tool_name, arguments: args });

beforeAll(async () => {
  server = await startEtcd(join(folder, "data"));
  ({ bin, url } = server);
  etcdctl("user", "add", `root:${PASSWORD}`);
  etcdctl("user", "grant-role", "root", "root");
  etcdctl("auth", "enable");

  const specs = join(folder, "specs");
  cpSync(corpus("proto/etcd"), join(specs, "etcd"), { recursive: true });
  writeFileSync(join(specs, "reach.overrides.yaml"), "apis: { etcd: { auth: { header: token } } }");
  reach = createReach({
    catalog: await generateCatalog(specs),
    urls: { etcd: url },
    env,
    store: ":memory:",
    confirm: () => true,
  });
  const body = JSON.stringify({ name: "root", password: PASSWORD });
  env.REACH_ETCD_TOKEN = (await (await fetch(`${url}/v3/auth/authenticate`, { method: "POST", body })).json()).token;
});

afterAll(async () => {
  await reach?.close();
  await server?.stop();
  rmSync(folder, { recursive: true });
});

test("/app/foo is put and read as text, and etcdctl sees the same key", async () => {
  expect((await invoke("put_kv", { key: "/app/foo", value: "值 bar" })).error).toBeUndefined();
  expect(asRoot("get", "/app/", "--prefix")).toBe("/app/foo\n值 bar\n");
  const { data } = await invoke("get_kv_range", { key: "/app/foo" });
  expect(data).toMatchObject({ kvs: [{ key: "/app/foo", value: "值 bar", version: "1" }], more: false, count: "1" });
});

test("64-bit ids keep every digit", async () => {
  await invoke("grant_lease", '{"ID": 9007199254740993, "TTL": 600}');
  expect(asRoot("lease", "list")).toContain((2n ** 53n + 1n).toString(16));
  const [hex] = asRoot("member", "list").split(",");
  expect((await invoke("list_members")).data.members[0].ID).toBe(BigInt(`0x${hex}`).toString());
});

test("a transaction's oneofs and nested bytes arrive", async () => {
  const compare = [{ key: "lock", target: "VERSION", result: "EQUAL", version: 0 }];
  const { data } = await invoke("txn", { compare, success: [{ requestPut: { key: "lock", value: "mine" } }] });
  expect([data.succeeded, asRoot("get", "lock")]).toEqual([true, "lock\nmine\n"]);
});

test("a wrong token is a definite failure", async () => {
  const { REACH_ETCD_TOKEN: token } = env;
  env.REACH_ETCD_TOKEN = "not-a-token.1";
  const { error } = await invoke("put_kv", { key: "refused", value: "x" });
  env.REACH_ETCD_TOKEN = token;
  expect(error).toMatchObject({ code: "upstream_error", status: "UNAUTHENTICATED" });
  expect(asRoot("get", "refused")).toBe("");
});
