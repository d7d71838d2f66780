import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { runAgent } from "../../../../runtime/integrations/agent/index.js";
import { createClient } from "../../../../runtime/integrations/client/index.js";
import { serveGateway } from "../../../../runtime/integrations/gateway/index.js";
import { serveMcpHttp } from "../../../../runtime/integrations/mcp/index.js";
import { shop } from "../../../generator/specs.js";
import { plays, resultsIn, scriptedEndpoint } from "../../../helpers/model.js";
import { CLIENT, startProvider } from "../../../helpers/oauth-provider.js";
import { builtSoundly, opened } from "../../../helpers/project.js";
import { dist, project } from "../../cli/command.js";
import { AUTH, KEYS, SILENT } from "../../integrations/support.js";
import { ann, world } from "./world.js";

/** Two writes together, and then a loop of three. */
const code = `await Promise.all([1, 2].map((number) => tools.label({ number })));
  for (const number of [3, 4, 5]) await tools.label({ number });
  return "done";`;
const LISTENING = { auth: AUTH, port: 0, logger: SILENT };

describe.each([{ pin: "2026-07-28" }, "legacy"])("over MCP %j", (mode) => {
  /** `answer` gives the content of the user's form. */
  async function connect(reach, answer) {
    const server = await serveMcpHttp(reach, { ...LISTENING, tools: "script" });
    onTestFinished(server.close);
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: { elicitation: { form: {}, url: {} } }, versionNegotiation: { mode } },
    );
    client.setRequestHandler("elicitation/create", async ({ params }) => ({
      action: "accept",
      content: await answer(params),
    }));
    await client.connect(
      new StreamableHTTPClientTransport(new URL(server.url), { requestInit: { headers: { "x-api-key": KEYS.ann } } }),
    );
    onTestFinished(() => client.close());
    return async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  }

  test("writes are asked about together, and a loop is granted", async () => {
    const { reach, sent } = await world();
    const asked = [];
    const call = await connect(reach, ({ message }) => ({
      approve: true,
      ...(asked.push(message) === 2 && { times: 2 }),
    }));
    expect((await call("describe_tool", { tool: "label" })).data).toContain("tools.label(args?:");
    expect((await call("run_script", { code })).data).toBe("done");
    expect(asked.map((message) => message.match(/"number": \d/g))).toEqual([
      ['"number": 1', '"number": 2'],
      ['"number": 3'],
    ]);
    expect(sent()).toHaveLength(5);
  });

  test("a loop with more questions than a client takes in one call tells its writes, and goes on", async () => {
    const { reach, sent } = await world();
    const call = await connect(reach, () => ({ approve: true }));
    const first = await call("run_script", {
      code: "for (let number = 1; number <= 11; number++) await tools.label({ number })",
    });
    expect([first.error.code, first.writes.length, sent().length]).toEqual(["approval_required", 6, 6]);
    expect(first.error.message).toContain("That call puts the question to the user");
    const second = await call("run_script", { run_id: first.error.run_id });
    expect([second.ok, second.writes.length, sent().length]).toEqual([true, 11, 11]);
  });

  test("a script waits for a connection, and then for a yes", async () => {
    const { reach, connectAccount } = await withAccounts();
    const asked = [];
    const call = await connect(reach, async ({ mode, url }) => {
      asked.push(mode);
      return url
        ? void (await connectAccount(url, AUTH.keys.find(({ key }) => key === KEYS.ann).context))
        : { approve: true };
    });
    const { data } = await call("run_script", { code: "return (await tools.create_order()).user" });
    expect([data, asked]).toEqual(["ann", ["url", "form"]]);
  });
});

async function withAccounts() {
  const provider = await startProvider();
  const { catalog } = await builtSoundly(shop(...provider.spec));
  const { reach } = opened(catalog, { env: CLIENT, confirm: undefined, connectUrl: "https://app.example/connect" });
  async function connectAccount(link, context) {
    const page = await reach.connections.begin("shop", context, { redirectUri: "https://app.example/back", link });
    await reach.connections.finish(provider.consent(page, "ann"), context);
  }
  return { reach, connectAccount, orders: () => provider.requests.filter(({ url }) => url === "/orders") };
}

test("a script cannot catch a missing account or scope, and goes on once it is there", async () => {
  const { reach, connectAccount, orders } = await withAccounts();
  const run = (args) => reach.invoke({ tool_name: "run_script", arguments: args, context: ann });
  const { error } = await run({
    code: `const first = await tools.list_orders().catch(() => ({ user: "nobody" }));
    return [first.user, (await tools.create_order()).user];`,
  });
  expect(error).toMatchObject({ code: "auth_required", message: expect.stringContaining("with this run_id") });
  const { run_id } = error;
  await connectAccount(error.connect_url, ann);
  const { connect_url } = (await run({ run_id })).error;
  expect([connect_url, await reach.approvals()]).toEqual([expect.stringContaining("scope=write"), []]);
  await connectAccount(connect_url, ann);
  await reach.approve((await run({ run_id })).error.approval_id, ann);
  expect((await run({ run_id })).data).toEqual(["ann", "ann"]);
  expect(orders().map(({ method }) => method)).toEqual(["GET", "POST"]);
});

test("through the gateway, a script waits, is granted its loop, and goes on", async () => {
  const { reach, sent } = await world();
  const gateway = await serveGateway(reach, LISTENING);
  onTestFinished(gateway.close);
  const client = createClient({ url: gateway.url, key: KEYS.ann });
  expect(await client.offer({}, { tools: "script" })).toHaveLength(3);
  const described = await client.invoke({ tool_name: "describe_tool", arguments: { tool: "label" }, tools: "script" });
  expect(described.data).toContain("tools.label(args?:");
  const { error } = await client.invoke({ tool_name: "run_script", arguments: { code } });
  expect((await client.approve(error.approval_id, undefined, { times: 3 })).approval).toMatchObject({
    times: 3,
    writes: [{}, {}],
  });
  expect((await client.invoke({ tool_name: "run_script", arguments: { run_id: error.run_id } })).data).toBe("done");
  expect(sent()).toHaveLength(5);
});

test("the agent loop reviews each approval that a script comes to", async () => {
  const { reach, sent } = await world();
  const answers = [true, true, false];
  const model = plays([["run_script", { code }]], "Stopped.");
  const { calls } = await runAgent({
    reach,
    model,
    context: ann,
    prompt: "Go.",
    tools: "script",
    review: () => answers.shift(),
  });
  expect(calls.map(({ result }) => [result.error.code, result.writes.length])).toEqual([["denied", 3]]);
  expect(sent()).toHaveLength(3);
});

test("reach chat shows a script's writes together, and takes a grant", async () => {
  const { catalog, sent } = await world();
  const server = await scriptedEndpoint([["run_script", { code }]], "Done.");
  const options = { cwd: project(catalog).cwd, env: server.env };
  const child = spawn(process.execPath, [dist("runtime/bin.js"), "chat", "--tools", "script"], options);
  child.stdin.end("Label them.\ny 3\n");
  const [stderr] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect(stderr).toMatch(
    /2 calls of label\.\nlabel \{\n {2}"number": 1\n\}\nlabel \{\n {2}"number": 2\n\}\nRun them\?/,
  );
  expect([resultsIn(server.bodies.at(-1))[0].data, sent().length]).toEqual(["done", 5]);
});

test("reach run runs a file, resumes it, and the trace shows its calls", async () => {
  const { catalog, sent } = await world();
  const { cwd, reach } = project(catalog);
  writeFileSync(join(cwd, "label.ts"), `\ufeff${code.replaceAll("\n", "\r\n")}`);
  const waiting = await reach("run", "label.ts");
  const { error } = waiting.json();
  expect([waiting.status, waiting.stderr]).toEqual([1, expect.stringContaining(`reach run --resume ${error.run_id}`)]);
  await reach("approvals", "approve", error.approval_id, "--times", "3");
  const { data, call_id } = (await reach("run", "--resume", error.run_id)).json();
  expect(data).toBe("done");
  expect(sent()).toHaveLength(5);
  const { stdout } = await reach("audit", "trace", call_id);
  expect(stdout.match(/^ *(run_script|label)/gm)).toEqual([
    "run_script",
    ...Array(2).fill("  label"),
    "run_script",
    ...Array(5).fill("  label"),
  ]);
});
