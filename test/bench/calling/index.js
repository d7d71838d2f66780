// What the benchmarks of calls share. Run as a process, it is their upstream, and the network in front of their store.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startRelay } from "../../servers/support/relay.js";

const ROOT = join(import.meta.dirname, "../../..");
const RELEASE_COMMIT = "b1bb2de";

const line = { id: 1, name: "Fountain pen", price: 1999, in_stock: true, note: "A line of an order." };
export const replyOf = (lines) => ({ id: "2025070812345678", status: "shipped", lines: Array(lines).fill(line) });
/** With this many lines, a reply has 1 kB. */
export const KILOBYTE = 11;

const [text, integer] = [{ type: "string" }, { type: "integer" }];
const object = (properties) => ({ type: "object", properties });
const item = object({ id: integer, name: text, price: integer, in_stock: { type: "boolean" }, note: text });
export const ORDER = object({ id: text, status: text, lines: { type: "array", items: item } });

export function catalogFor(url, policy = {}) {
  const shared = { api: "shop", description: "One order.", input: object({ id: text, lines: integer }), output: ORDER };
  const binding = {
    protocol: "http",
    path: "/orders/{id}",
    parameters: { id: { in: "path" }, lines: { in: "query" } },
  };
  const tool = (name, method, more) => ({
    ...shared,
    name,
    operation: `${method} /orders/{id}`,
    permissions: ["order:use"],
    binding: { ...binding, method },
    ...more,
  });
  return {
    apis: [{ name: "shop", env_prefix: "REACH_SHOP", base_url: url, schemas: {} }],
    tools: [
      tool("get_order", "GET", { effect: "read" }),
      tool("pay_order", "POST", { effect: "write", approval: "none" }),
    ],
    policy: { roles: { support: { permissions: ["order:*"] } }, ...policy },
  };
}

/** Starts the upstream in a process of its own, and with `store` a relay that puts it `delayMs` away. */
export async function startSurroundings(store, delayMs) {
  const child = fork(import.meta.filename, store ? [store, String(delayMs)] : [], { execArgv: [] });
  const [urls] = await once(child, "message");
  return { ...urls, stop: () => child.disconnect() };
}

/** Release 0.2.0's `createReach`: from the built copy in REACH_BASELINE, or else from git, built on first use. */
export async function baseline() {
  const cwd = process.env.REACH_BASELINE ?? join(ROOT, ".cache", RELEASE_COMMIT);
  const entry = join(cwd, "dist/runtime/index.js");
  if (!process.env.REACH_BASELINE && !existsSync(entry)) {
    mkdirSync(cwd, { recursive: true });
    const input = execFileSync("git", ["archive", RELEASE_COMMIT], { cwd: ROOT, maxBuffer: 2 ** 30 });
    execFileSync("tar", ["-x"], { cwd, input });
    execFileSync("npm", ["ci", "--no-audit"], { cwd });
  }
  return (await import(pathToFileURL(entry))).createReach;
}

export function mustSucceed(result) {
  if (!result.ok) throw new Error(result.error.message);
}

/** Calls a second, while `callers` each make one after another, and begin none after `seconds`. */
export async function rateOf(callers, seconds, call) {
  const started = performance.now();
  let done = 0;
  async function caller(_, at) {
    for (; performance.now() < started + seconds * 1000; done++) await call(at);
  }
  await Promise.all(Array.from({ length: callers }, caller));
  return Math.round((done * 1000) / (performance.now() - started));
}

if (process.argv[1] === import.meta.filename) {
  const server = createServer((request, response) => {
    const body = JSON.stringify(replyOf(Number(request.url.split("=")[1])));
    response.setHeader("content-type", "application/json").end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = process.argv[2] && (await startRelay(process.argv[2], Number(process.argv[3])));
  process.send({ upstream: `http://127.0.0.1:${server.address().port}`, store: relay?.url });
  process.on("disconnect", () => process.exit());
}
