import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import * as v2Stdio from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { repository, runNode } from "../helpers/project.js";
import { startUpstream } from "../helpers/upstream.js";
import { KEYS, REACH, startServing } from "../runtime/integrations/support.js";
import { installNpm } from "./support/install.js";

const require = createRequire(join(await installNpm("mcp"), "index.js"));
const sdk = (path) => require(`@modelcontextprotocol/sdk/${path}.js`);
const CLIENTS = {
  v1: {
    ...sdk("client/index"),
    ...sdk("client/stdio"),
    ...sdk("client/streamableHttp"),
    question: sdk("types").ElicitRequestSchema,
  },
  v2: {
    ...v2,
    ...v2Stdio,
    question: "elicitation/create",
    options: { versionNegotiation: { mode: { pin: "2026-07-28" } } },
  },
};

const cwd = mkdtempSync(join(tmpdir(), "reach-mcp-"));
afterAll(() => rmSync(cwd, { recursive: true, force: true }));
beforeAll(async () => {
  const spec = join(await installNpm("github"), "@octokit/openapi/generated/api.github.com.json");
  cpSync(spec, join(cwd, "specs/github.json"));
  // The destructive tools are unlisted until an override allows them.
  const overrides = "apis: { github: { defaults: { approval: confirm }, tools: { repos/get: { approval: none } } } }";
  writeFileSync(join(cwd, "specs/reach.overrides.yaml"), overrides);
  expect(await runNode(repository("dist/generator/bin.js"), ["specs"], { cwd })).toMatchObject({ status: 0 });
});

async function connect(version, over, flags) {
  const upstream = await startUpstream(() => ({ id: 1 }));
  onTestFinished(upstream.close);
  const env = { REACH_GITHUB_URL: upstream.url, REACH_STORE: ":memory:", REACH_API_KEY: KEYS.ann };
  const { Client, StdioClientTransport, StreamableHTTPClientTransport, question, options } = CLIENTS[version];
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} }, ...options });
  client.setRequestHandler(question, ({ params }) => ({
    action: params.message.includes('"yes"') ? "accept" : "decline",
    content: { approve: true },
  }));
  if (over === "stdio") {
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [REACH, "mcp", ...flags], cwd, env }),
    );
  } else {
    const { url, stop } = await startServing(["mcp", "--http", ...flags], { cwd, env });
    onTestFinished(stop);
    const requestInit = { headers: { authorization: `Bearer ${KEYS.ann}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
  }
  onTestFinished(() => client.close());
  return { client, requests: upstream.requests };
}

test.each([
  ["v1", "stdio"],
  ["v1", "http"],
  ["v2", "stdio"],
  ["v2", "http"],
])("the %s client over %s lists all of GitHub, reads, approves and declines", async (version, over) => {
  const { client, requests } = await connect(version, over, ["--tools", "all"]);
  expect((await client.listTools()).tools.map(({ name }) => name).indexOf("describe_tool")).toBe(1234);
  const call = async (name, more) =>
    (await client.callTool({ name, arguments: { owner: "o", repo: "r", ...more } })).structuredContent;
  expect(await call("get_repo")).toMatchObject({ ok: true, data: { id: 1 } });
  expect(await call("create_issue", { title: "yes" })).toMatchObject({ ok: true });
  expect(await call("create_issue", { title: "no" })).toMatchObject({ error: { code: "denied" } });
  expect(requests.map(({ method, url, body }) => `${method} ${url} ${body}`)).toEqual([
    "GET /repos/o/r ",
    'POST /repos/o/r/issues {"title":"yes"}',
  ]);
});

test("by default GitHub starts with under 1,000 tokens of tools, and they find the rest", async () => {
  const { client } = await connect("v2", "stdio", []);
  const tokens = require("gpt-tokenizer/encoding/o200k_base").encode(
    JSON.stringify((await client.listTools()).tools),
  ).length;
  console.log(`GitHub in search mode: ${tokens} tokens`);
  expect(tokens).toBeLessThan(1000);
  const found = await client.callTool({ name: "search_tools", arguments: { query: "create an issue" } });
  expect(found.structuredContent.data.tools[0].name).toBe("create_issue");
});
