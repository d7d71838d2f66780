// Reads a second through `reach mcp --http`, with its audit in SQLite, beside FastMCP on the same spec.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { request } from "undici";
import { importSource } from "../../scripts/import-source.js";
import { KILOBYTE, ORDER, rateOf, startSurroundings } from "./calling/index.js";
import { median, REACH_GEN, scratch } from "./support.js";

const [CALLERS, SECONDS, ROUNDS] = [20, 2, 3];
const WARM_UP_READS = 1500;
const FASTMCP = "4.2.12";
const { freePort, startServer } = await importSource("test/servers/support/process.ts");

const venv = join(import.meta.dirname, `../../.cache/fastmcp-${FASTMCP}`);
if (!existsSync(join(venv, "bin/fastmcp"))) {
  execFileSync("python3", ["-m", "venv", venv]);
  execFileSync(join(venv, "bin/pip"), ["install", "--quiet", `fastmcp==${FASTMCP}`]);
}

const around = await startSurroundings();
const cwd = scratch();
const parameters = [
  { name: "id", in: "path", required: true, schema: { type: "string" } },
  { name: "lines", in: "query", schema: { type: "integer" } },
];
const responses = { 200: { description: "The order.", content: { "application/json": { schema: ORDER } } } };
const spec = {
  openapi: "3.1.0",
  info: { title: "Shop", version: "1" },
  servers: [{ url: around.upstream }],
  paths: {
    "/orders/{id}": { get: { operationId: "get_order", summary: "Look up one order.", parameters, responses } },
  },
};
mkdirSync(join(cwd, "specs"));
writeFileSync(join(cwd, "specs/shop.json"), JSON.stringify(spec));
execFileSync(process.execPath, [REACH_GEN, "specs"], { cwd, stdio: "pipe" });

const token = "a-key-for-the-benchmark-".repeat(2);
const env = { PATH: process.env.PATH, REACH_API_KEY: token, FASTMCP_CHECK_FOR_UPDATES: "off" };
// Plain JSON replies and no access log are FastMCP's faster settings.
const python = `import json, sys
from fastmcp import FastMCP
server = FastMCP.from_openapi(json.load(open("specs/shop.json")))
server.run("http", host="127.0.0.1", port=int(sys.argv[1]), json_response=True, log_level="warning", show_banner=False)`;
const commands = {
  reach: [process.execPath, join(import.meta.dirname, "../../dist/runtime/bin.js"), "mcp", "--http", "--port"],
  [`FastMCP ${FASTMCP}`]: [join(venv, "bin/python"), "-c", python],
};

let id = 0;
/** Opens a session, and gives the function that makes one read in it. */
async function connect(url) {
  const protocolVersion = "2025-06-18";
  const headers = {
    accept: "application/json, text/event-stream",
    authorization: `Bearer ${token}`,
    "content-type": "application/json",
    "mcp-protocol-version": protocolVersion,
  };
  async function post(message) {
    const reply = await request(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
    if (reply.headers["mcp-session-id"]) headers["mcp-session-id"] = reply.headers["mcp-session-id"];
    return reply.body.text();
  }
  const clientInfo = { name: "bench", version: "1" };
  await post({ id: 0, method: "initialize", params: { protocolVersion, capabilities: {}, clientInfo } });
  await post({ method: "notifications/initialized" });
  return async () => {
    const params = { name: "get_order", arguments: { id: `${++id}`, lines: KILOBYTE } };
    const reply = await post({ id, method: "tools/call", params });
    if (!reply.includes("Fountain pen") || reply.includes('"isError":true')) throw new Error(reply);
  };
}

const servers = [];
try {
  for (const [label, [command, ...args]] of Object.entries(commands)) {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/mcp`;
    const server = await startServer(command, [...args, String(port)], { cwd, env, readyUrl: url });
    servers.push({ ...server, label, rates: [] });
    servers.at(-1).reads = await Promise.all(Array.from({ length: CALLERS }, () => connect(url)));
  }
  // A server's first reads run before its code is compiled.
  for (let made = 0; made < WARM_UP_READS; made += CALLERS) {
    for (const { reads } of servers) await Promise.all(reads.map((read) => read()));
  }
  for (let round = 0; round < ROUNDS; round++) {
    for (const { reads, rates } of servers) rates.push(await rateOf(CALLERS, SECONDS, (at) => reads[at]()));
  }
  const [ours, theirs] = servers.map(({ rates }) => median(rates));
  console.log(`Reads a second: reach ${ours}, ${servers[1].label} ${theirs}; ratio ${(ours / theirs).toFixed(2)}`);
} finally {
  around.stop();
  await Promise.all(servers.map(({ stop }) => stop()));
}
