import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { shop } from "../../generator/specs.js";
import { CLIENT, startProvider } from "../../helpers/oauth-provider.js";
import { builtSoundly } from "../../helpers/project.js";
import { freePort } from "../../servers/support/process.js";
import { REACH, send } from "../integrations/support.js";
import { project } from "./command.js";

const AS_ANN = ["--context", '{"user_id":"ann"}'];

async function setUp() {
  const provider = await startProvider({ user: "ann" });
  const env = { ...CLIENT, REACH_CONNECT_PORT: String(await freePort()) };
  return { provider, env, ...project((await builtSoundly(shop(...provider.spec))).catalog, env) };
}

test("a call's link works while reach connect runs, and the connection can be listed and removed", async () => {
  const { reach, cwd, env, provider } = await setUp();
  const { message, connect_url } = (await reach("call", "list_orders", ...AS_ANN)).json().error;
  expect(message).toMatch(/: reach connect shop --context '{"user_id":"ann"}'$/);

  const child = spawn(process.execPath, [REACH, "connect", "shop", ...AS_ANN], { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [lines, ended] = [[], once(child, "close")];
  await once(
    createInterface(child.stdout).on("line", (line) => lines.push(line)),
    "line",
  );
  const { origin } = new URL(connect_url);
  expect((await send(`${origin}/connect/shop`)).status).toBe(403);
  expect((await send(connect_url, { headers: { host: "rebound.example" } })).status).toBe(403);
  expect((await send(`${origin}/connect/shop/callback?code=x&state=y`)).status).toBe(400);
  expect(await (await fetch(connect_url)).text()).toContain("Your shop account is connected.");
  expect([(await ended)[0], lines.at(-1)]).toEqual([0, "Connected shop."]);
  expect(lines[2]).toContain(`${provider.url}/authorize?`);

  expect((await reach("connections", ...AS_ANN)).stdout).toMatch(
    /^API +STATE +SINCE +SCOPES\nshop +connected +\S+ +read\n$/,
  );
  expect((await reach("connections", "remove", "shop", ...AS_ANN)).stdout).toBe(
    "Removed the connection, and revoked its tokens.\n",
  );
  expect(provider.grants[0].ended).toBe(true);
});

test("over stdio the link is served on loopback, and forget erases the tokens", async () => {
  const { reach, cwd, env } = await setUp();
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { url: {} } } });
  client.setRequestHandler("elicitation/create", async ({ params }) => ({
    action: (await fetch(params.url)).ok ? "accept" : "cancel",
  }));
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [REACH, "mcp", ...AS_ANN], cwd, env }),
  );
  onTestFinished(() => client.close());
  const call = async () => (await client.callTool({ name: "list_orders" })).structuredContent;
  expect((await call()).data.user).toBe("ann");

  expect((await reach("forget", "--user", "ann")).status).toBe(0);
  expect((await reach("connections", "--format", "json", ...AS_ANN)).json()).toEqual([
    { api: "shop", state: "none", scopes: [] },
  ]);
});
