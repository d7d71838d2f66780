// From the start of an MCP server for GitHub to its first tool list, beside openapi-mcp-generator's server.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { githubSpec, median, peer, REACH_GEN, scratch } from "./support.js";

const ROUNDS = 21;
const REACH = join(import.meta.dirname, "../../dist/runtime/bin.js");
const cwd = scratch();
const run = (...args) => execFileSync(process.execPath, args, { cwd, stdio: "ignore" });

// With this override Reach lists the destructive tools too, as the peer does.
mkdirSync(join(cwd, "specs"));
cpSync(githubSpec(), join(cwd, "specs/github.json"));
writeFileSync(join(cwd, "specs/reach.overrides.yaml"), "apis: { github: { defaults: { approval: confirm } } }");
run(REACH_GEN, "specs");

// The peer's server runs on a lock of the dependencies that it asks for.
const rival = join(cwd, "rival");
run(peer(".bin/openapi-mcp-generator"), "-i", githubSpec(), "-o", rival);
cpSync(join(import.meta.dirname, "peers/mcp-server"), rival, { recursive: true });
execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit"], { cwd: rival });
buildSync({ entryPoints: [join(rival, "src/index.ts")], outdir: join(rival, "build"), logLevel: "error" });

async function firstList(args) {
  const started = performance.now();
  const server = spawn(process.execPath, args, { cwd, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "bench", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  for await (const line of createInterface({ input: server.stdout })) {
    const { id, result } = JSON.parse(line);
    if (id === 2) {
      const seconds = (performance.now() - started) / 1000;
      server.kill();
      await once(server, "exit");
      return { seconds, tools: result.tools.length };
    }
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/list" });
  }
  throw new Error(`${args.join(" ")} gave no list.`);
}

const servers = [
  { label: "openapi-mcp-generator", args: [join(rival, "build/index.js")], runs: [] },
  { label: "reach mcp --tools all", args: [REACH, "mcp", "--tools", "all"], runs: [] },
  { label: "reach mcp", args: [REACH, "mcp"], runs: [] },
];
for (let round = 0; round < ROUNDS; round++) for (const { args, runs } of servers) runs.push(await firstList(args));

const timeOf = ({ runs }) => median(runs.map(({ seconds }) => seconds));
for (const server of servers) {
  const ratio = (timeOf(server) / timeOf(servers[0])).toFixed(2);
  console.log(`${server.label}: ${timeOf(server).toFixed(2)} s for ${server.runs[0].tools} tools; time ratio ${ratio}`);
}
