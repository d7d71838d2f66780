import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createReach, type Reach } from "../../runtime/index.js";
import { generateCatalog } from "./support/generate.js";
import { installConda } from "./support/install.js";
import { freePort, startServer } from "./support/process.js";

const TOKEN = "test-only-root";
// Vault's spec leaves out the `data` around each reply, so the second shape is what a user would write first.
const OVERRIDES = `
apis:
  vault:
    include: []
    tools:
      kv-v2-list:
        - { name: list_secrets, result_shape: { keys: { path: data.keys, unchecked: true } } }
        - { name: list_by_the_spec, result_shape: [keys] }
      read-health-status: { name: read_health, accept_status: [429, 501, 503], result_shape: [sealed] }
`;
const home = mkdtempSync(join(tmpdir(), "reach-vault-"));
let url: string;
let server: Awaited<ReturnType<typeof startServer>>;
let reach: Reach;

/** Asks Vault itself, without Reach. */
async function direct(path: string, body?: unknown) {
  const method = body ? "POST" : "GET";
  const response = await fetch(url + path, { method, headers: { "x-vault-token": TOKEN }, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${response.status} ${text}`);
  return text;
}

const invoke = (tool_name: string, args = {}) => reach.invoke({ tool_name, arguments: args });

beforeAll(async () => {
  const bin = await installConda("vault=2.0.1");
  const address = `127.0.0.1:${await freePort()}`;
  url = `http://${address}/v1`;
  const flags = [
    "server",
    "-dev",
    "-dev-no-store-token",
    `-dev-root-token-id=${TOKEN}`,
    `-dev-listen-address=${address}`,
  ];
  server = await startServer(join(bin, "vault"), flags, {
    env: { HOME: home, PATH: "/usr/bin:/bin" },
    // The store of secrets is the last thing to come up.
    isReady: async () => Boolean(await direct("/secret/data/team/shop/db", { data: { password: "one" } })),
  });
  await direct("/secret/data/team/shop/mail", { data: { password: "two" } });

  const specs = join(home, "specs");
  mkdirSync(specs);
  writeFileSync(join(specs, "vault.json"), await direct("/sys/internal/specs/openapi"));
  writeFileSync(join(specs, "reach.overrides.yaml"), OVERRIDES);
  const env = { REACH_VAULT_URL: url, REACH_VAULT_TOKEN: TOKEN };
  reach = createReach({ catalog: await generateCatalog(specs), env, store: ":memory:" });
});

afterAll(async () => {
  await reach?.close();
  await server?.stop();
  rmSync(home, { recursive: true, force: true });
});

test("the secrets in a folder are listed through a result_shape", async () => {
  const { data, errors } = await invoke("list_secrets", { path: "team/shop" });
  expect([data, errors]).toEqual([{ keys: ["db", "mail"] }, undefined]);
});

test("a shape that trusts the spec does not pass for an empty folder", async () => {
  const { data, errors } = await invoke("list_by_the_spec", { path: "team/shop" });
  expect([data, errors]).toEqual([{}, [expect.stringContaining("does not mean that there is nothing")]]);
});

test("the health of a sealed server is data", async () => {
  expect((await invoke("read_health")).data).toEqual({ sealed: false });
  await direct("/sys/seal", {});
  expect(await invoke("read_health")).toMatchObject({ ok: true, data: { sealed: true }, status: "503" });
});
