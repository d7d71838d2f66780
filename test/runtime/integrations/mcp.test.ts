import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { serveMcpHttp } from "../../../runtime/integrations/mcp/index.js";
import { project } from "../../helpers/project.js";
import { integer, read, setUp, string, write } from "../support.js";
import { AUTH, heldReply, KEYS, lockOf, REACH, SILENT, send } from "./support.js";

const TOOLS = [
  read("get_order", { id: integer, note: string }),
  write("add_note"),
  write("refund", { note: string }, { approval: "confirm", arguments: { shop: { value: 2 } } }),
  write("set_flag", {}, { approval: "confirm", repeatable: true }),
  write("pay_out", {}, { approval: "dual" }),
  write("wipe", {}, { effect: "destructive", approval: "confirm" }),
];
const ERAS = { 2026: { pin: "2026-07-28" }, 2025: "legacy" };

async function served({ tools, catalog = TOOLS, ...options } = {}) {
  const made = await setUp(catalog, options);
  const serve = async (reach) => {
    const server = await serveMcpHttp(reach, { auth: AUTH, port: 0, logger: SILENT, tools });
    onTestFinished(server.close);
    return server.url;
  };
  return { ...made, serve, url: await serve(made.reach) };
}

/** With `answers`, a client that can be asked, and gives them in turn. */
async function connect(transport, era, answers) {
  const options = { capabilities: answers && { elicitation: {} }, versionNegotiation: { mode: ERAS[era] } };
  const client = new Client({ name: "test", version: "1" }, options);
  const asked = [];
  if (answers) client.setRequestHandler("elicitation/create", ({ params }) => answers[asked.push(params.message) - 1]);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  return { client, asked, call, transport };
}

const http = (url, options) =>
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { "x-api-key": KEYS.ann } }, ...options });
const YES = { action: "accept", content: { approve: true } };
const [NO, DISMISS] = ["decline", "cancel"].map((action) => ({ action, content: {} }));

describe.each([2026, 2025])("a client of %i", (era) => {
  test("lists tools with their effects, and calls one as its key's user", async () => {
    const { url, reach } = await served();
    const { client, call } = await connect(http(url), era);
    const { tools } = await client.listTools();
    const hints = Object.fromEntries(tools.map(({ name, annotations }) => [name, Object.values(annotations)]));
    expect(Object.keys(tools[0].annotations).sort()).toEqual(["destructiveHint", "idempotentHint", "readOnlyHint"]);
    expect(hints).toMatchObject({
      get_order: [true, false, true],
      refund: [false, false, false],
      set_flag: [false, false, true],
      wipe: [false, true, false],
    });
    expect(await reach.audit.record((await call("get_order")).call_id)).toMatchObject({
      outcome: "ok",
      user_id: "ann",
    });
    expect(await client.callTool({ name: "get_order", arguments: { id: "x" } })).toMatchObject({ isError: true });
    await expect(call("get_ordre")).rejects.toThrow('Did you mean "get_order"?');
  });

  test("is shown the final arguments, and approves, declines or dismisses", async () => {
    const { url, bodies } = await served({ tools: "search" });
    const { call, asked } = await connect(http(url), era, [YES, NO, DISMISS]);
    const refund = (note) => call("call_tool", { tool: "refund", arguments: { note } });
    expect((await refund("a\n\u202eb")).ok).toBe(true);
    expect(asked).toEqual([
      'refund needs approval.\n\nAllow refund (shop: POST /refund) with these arguments?\n\n{\n  "shop": 2,\n  "note": "a\\n\\u202eb"\n}',
    ]);
    expect((await refund("b")).error.code).toBe("denied");
    expect((await refund("c")).error.code).toBe("approval_required");
    expect((await call("pay_out")).error.code).toBe("approval_required");
    expect((await call("call_tool", { tool: "nothing" })).error.code).toBe("unknown_tool");
    expect([asked.length, bodies().length]).toEqual([3, 1]);
  });

  test("repeats a write only if the user ticks the box", async () => {
    const { url, requests } = await served();
    const { call, asked } = await connect(
      http(url),
      era,
      [false, true].map((again) => ({ action: "accept", content: { again } })),
    );
    await call("add_note");
    expect([(await call("add_note")).error.code, asked.length]).toEqual(["repeated_call", 0]);
    expect([(await call("add_note")).error.code, requests.length]).toEqual(["repeated_call", 1]);
    expect([(await call("add_note")).ok, requests.length]).toEqual([true, 2]);
  });

  test("that accepts a form without filling it in approves nothing", async () => {
    const { url, requests } = await served();
    const { client, call } = await connect(http(url), era, []);
    const forms = [];
    const contents = [{}, { approve: false }];
    client.setRequestHandler("elicitation/create", ({ params }) => ({
      action: "accept",
      content: contents[forms.push(params.requestedSchema) - 1],
    }));
    expect((await call("refund")).error.code).toBe("approval_required");
    expect((await call("refund")).error.code).toBe("denied");
    expect([forms[0].required, requests]).toEqual([["approve"], []]);
  });

  test.each([
    ["can", []],
    ["cannot", undefined],
  ])("that %s be asked cancels a write that waits, and not its twin's", async (_, answers) => {
    const waiting = [];
    const authorize = (request) => new Promise((allow) => waiting.push({ ...request, allow }));
    const { url, bodies } = await served({ authorize, catalog: [write("add_note", { note: string })] });
    const [first, second] = [await connect(http(url), era, answers), await connect(http(url), era, answers)];
    const cancellation = new AbortController();
    const cancelled = first.client.callTool({ name: "add_note", arguments: { note: "a" } }, cancellation);
    await vi.waitFor(() => expect(waiting).toHaveLength(1), 20_000);
    const kept = second.call("add_note", { note: "b" });
    await vi.waitFor(() => expect(waiting).toHaveLength(2), 20_000);
    cancellation.abort();
    await expect(cancelled).rejects.toThrow();
    await vi.waitFor(() => expect(waiting[0].signal.aborted).toBe(true), 20_000);
    for (const { allow } of waiting) allow(true);
    expect([(await kept).ok, bodies()]).toEqual([true, ['{"note":"b"}']]);
  });

  test("joins the trace in its _meta", async () => {
    const { url, reach } = await served();
    const { client } = await connect(http(url), era);
    const trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    const _meta = { traceparent: `00-${trace}-00f067aa0ba902b7-01` };
    const { structuredContent } = await client.callTool({ name: "get_order", _meta });
    expect((await reach.audit.record(structuredContent.call_id)).trace_id).toBe(trace);
  });

  test("is told of a reload, and does not hold up the server's end", async () => {
    const { reach, catalog } = await setUp(TOOLS);
    const server = await serveMcpHttp(reach, { auth: AUTH, port: 0, logger: SILENT, graceMs: 600_000 });
    const onChanged = vi.fn();
    const options = { versionNegotiation: { mode: ERAS[era] }, listChanged: { tools: { onChanged, debounceMs: 0 } } };
    const client = new Client({ name: "test", version: "1" }, options);
    await client.connect(http(server.url));
    onTestFinished(() => client.close());
    // The client opens its stream in the background.
    await vi.waitFor(() => {
      reach.reload({ ...catalog, tools: [read("get_invoice")] });
      expect(onChanged).toHaveBeenCalled();
    }, 20_000);
    expect(onChanged.mock.calls[0][1][0].name).toBe("get_invoice");
    await server.close();
  });

  test("that cannot be asked is pointed to reach approvals", async () => {
    const { url, reach } = await served();
    const { call } = await connect(http(url), era);
    const { error } = await call("refund");
    expect(error.message).toContain(`reach approvals approve ${error.approval_id}`);
    await reach.approve(error.approval_id, { user_id: "ann" });
    expect((await call("refund")).ok).toBe(true);
  });

  test("approves over stdio, whatever the config prints", async () => {
    const { catalog, requests } = await setUp(TOOLS);
    const { cwd } = project({
      "generated/reach.lock.json": lockOf(catalog),
      "reach.config.js": 'export default { authorize: () => (process.stdout.write("noise"), true) };',
    });
    const transport = new StdioClientTransport({
      command: process.execPath,
      args: [REACH, "mcp"],
      cwd,
      stderr: "ignore",
    });
    const { call } = await connect(transport, era, [YES]);
    expect([(await call("refund")).ok, requests.length]).toEqual([true, 1]);
  });
});

/** A 2026 call by hand. `more` is further params, or their JSON text. */
function post(url, name, more = {}, { key = KEYS.ann, headers, ...options } = {}) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
  };
  const message = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, _meta, ...more } };
  return send(url, {
    body: JSON.stringify(message).replace('"BIG"', "9007199254740993"),
    headers: {
      "x-api-key": key,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": name,
      ...headers,
    },
    ...options,
  });
}

test("a yes counts once, for its own caller and call, on any replica", async () => {
  const { url, requests, serve, open } = await served({ store: `${project().cwd}/reach.db` });
  const inputResponses = { approval: YES };
  const { requestState } = (await post(url, "set_flag", { inputResponses })).body.result;
  const answer = { inputResponses, requestState };
  for (const refused of [
    post(url, "refund", answer),
    post(url, "set_flag", { ...answer, arguments: { x: 1 } }),
    post(url, "set_flag", answer, { key: KEYS.bob }),
    post(url, "set_flag", { ...answer, requestState: requestState.slice(0, -1) }),
  ]) {
    expect((await refused).body.error.code).toBe(-32602);
  }
  expect(requests).toHaveLength(0);
  expect((await post(await serve(open()), "set_flag", answer)).body.result.isError).toBe(false);
  expect((await post(url, "set_flag", answer)).body.result.structuredContent.error.code).toBe("approval_required");
  expect(requests).toHaveLength(1);
});

test("a resend after a broken stream gets the first write's result", async () => {
  const { handler, release } = heldReply();
  const { url, requests } = await served({ handler });
  const { requestState } = (await post(url, "refund")).body.result;
  const answer = { inputResponses: { approval: YES }, requestState };
  const stream = new AbortController();
  const broken = post(url, "refund", answer, { signal: stream.signal }).catch(() => {});
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  stream.abort();
  await broken;
  await post(url, "describe_tool", { arguments: { tool: "refund" } });
  release({ id: 7 });
  const { error } = (await post(url, "refund", answer)).body.result.structuredContent;
  expect(error).toMatchObject({ code: "repeated_call", previous: { data: { id: 7 } } });
  expect(requests).toHaveLength(1);
});

test("HTTP follows the gateway's rules, and a session is its owner's", async () => {
  const { url, requests } = await served();
  const { transport } = await connect(http(url), 2025, []);
  const statusWith = async (options) => (await post(url, "get_order", { arguments: { id: "BIG" } }, options)).status;
  expect(await statusWith({ key: "test-only-wrong-key" })).toBe(401);
  expect(await statusWith({ headers: { origin: "https://other.example" } })).toBe(403);
  expect(await statusWith({ headers: { host: "rebound.example" } })).toBe(403);
  expect(await statusWith({ headers: { "x-reach-context": '{"user_id":"bob"}' } })).toBe(403);
  expect(await statusWith({ key: KEYS.bob, headers: { "mcp-session-id": transport.sessionId } })).toBe(404);
  expect(await statusWith({})).toBe(200);
  expect(requests.map((request) => request.url)).toEqual(["/get_order?id=9007199254740993"]);
});

test("a 2025 client that cannot be asked is served by any replica", async () => {
  const { url, serve, open } = await served();
  const { sessionId } = (await connect(http(url), 2025)).transport;
  const moved = http(await serve(open()), { sessionId });
  expect((await (await connect(moved, 2025)).call("get_order")).ok).toBe(true);
});

test("a session that works is not evicted, and an idle one is", async () => {
  const { handler, release } = heldReply();
  const { url, requests } = await served({ handler });
  const [working, idle] = [await connect(http(url), 2025, []), await connect(http(url), 2025, [])];
  const result = working.call("add_note");
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  const params = {
    protocolVersion: "2025-11-25",
    capabilities: { elicitation: {} },
    clientInfo: { name: "t", version: "1" },
  };
  const headers = {
    "x-api-key": KEYS.ann,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  for (let id = 0; id < 200; id++)
    await send(url, { headers, body: { jsonrpc: "2.0", id, method: "initialize", params } });
  release({ id: 7 });
  expect((await result).data).toEqual({ id: 7 });
  await expect(idle.call("get_order")).rejects.toThrow("no such session");
});

test("a chunked request is served", async () => {
  const { url } = await served();
  const { body } = await post(url, "get_order", {}, { headers: { "transfer-encoding": "chunked" } });
  expect(body.result.isError).toBe(false);
});

test("an image comes as an image", async () => {
  const png = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]);
  const { url } = await served({ handler: (_, response) => response.setHeader("content-type", "image/png").end(png) });
  const { content, structuredContent } = (await post(url, "get_order")).body.result;
  expect(content[1]).toEqual({ type: "image", mimeType: "image/png", data: png.toString("base64") });
  expect(JSON.parse(content[0].text).data).toEqual({ content_type: "image/png", attachment: 1 });
  expect(structuredContent).toBeUndefined();
});

test("a very long list comes in pages", async () => {
  const catalog = Array.from({ length: 1600 }, (_, at) => read(`get_${at}`));
  const { client } = await connect(http((await served({ catalog, tools: "all" })).url), 2026);
  const first = await client.request({ method: "tools/list" });
  const second = await client.request({ method: "tools/list", params: { cursor: first.nextCursor } });
  expect([first.tools.length, second.tools[0].name, second.nextCursor]).toEqual([1500, "get_1500", undefined]);
});

test("stdio keeps every digit and character, outlives a faulty line, and answers before it ends", async () => {
  const { catalog, requests } = await setUp(TOOLS);
  const { cwd } = project({ "generated/reach.lock.json": lockOf(catalog) });
  const run = promisify(execFile)(process.execPath, [REACH, "mcp"], { cwd, env: {} });
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  run.child.stdin.end(
    [
      JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params }),
      "{",
      '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_order","arguments":{"id":9007199254740993,"note":"\u2028"}}}',
    ].join("\r\n"),
  );
  const lines = (await run).stdout.trim().split("\n");
  expect(
    lines
      .map((line) => JSON.parse(line))
      .map(({ id, error }) => id ?? error.code)
      .sort(),
  ).toEqual([-32700, 1, 2]);
  expect(requests[0].url).toBe("/get_order?id=9007199254740993&note=%E2%80%A8");
});
