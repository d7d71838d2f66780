import { describe, expect, onTestFinished, test } from "vitest";
import { NO_SECRETS } from "../../../runtime/auth/index.js";
import { createMcpTransport } from "../../../runtime/transports/mcp/transport.js";
import { serve } from "../../helpers/upstream.js";
import { apiOf, toolOf } from "./http/harness.js";
import { answer } from "./mcp-server.js";

const event = (message) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;
const done = (id, text = "done") => event({ id, result: { content: [{ type: "text", text }] } });

/** A server with a session, whose calls `onCall` answers on an open event stream. */
async function streaming(onCall) {
  const pong = {};
  const ponged = new Promise((resolve) => Object.assign(pong, { resolve }));
  const session = {};
  const upstream = await serve(({ method, body }, response) => {
    const message = JSON.parse(String(body) || "{}");
    if (message.id === "p1" && message.result) pong.resolve();
    if (method !== "GET" && !(message.method && "id" in message)) return response.writeHead(202).end();
    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": "s1" }).flushHeaders();
    if (method === "GET") session.own = response;
    else if (message.method === "tools/call") onCall({ id: message.id, response, ...session, ponged });
    else response.end(`data: ${answer(String(body))}\n\n`);
    return response;
  });
  const transport = createMcpTransport({ maxReplyBytes: 2 ** 25 });
  onTestFinished(transport.close);
  const tool = toolOf({ protocol: "mcp", tool: "do", method: "POST" });
  const attempt = { signal: AbortSignal.timeout(30_000), timeoutMs: 30_000, secrets: NO_SECRETS, headers: {} };
  const send = (more = {}) =>
    transport.prepare({ tool, api: apiOf(), args: {}, url: upstream.url })({ ...attempt, ...more });
  return { send, calls: () => upstream.requests.filter(({ body }) => body.includes("tools/call")) };
}

describe("a write gets its result from a server that", () => {
  const pinging = (where) => async (call) => {
    call[where].write(event({ id: "p1", method: "ping" }));
    await call.ponged;
    call.response.end(done(call.id));
  };

  test.each([
    ["pings on the call's stream", pinging("response")],
    ["pings on the session's stream", pinging("own")],
    ["keeps the stream open", ({ id, response }) => response.write(`: hello\n\n${done(99, "another's")}${done(id)}`)],
    ["breaks the connection after answering", ({ id, response }) => response.write(done(id), () => response.destroy())],
  ])("%s", async (_, onCall) => {
    const { send, calls } = await streaming(onCall);
    expect(await send()).toMatchObject({ ok: true, data: "done" });
    expect(calls().map(({ headers }) => [headers.connection, headers["reach-call"]])).toEqual([["close", undefined]]);
  });
});

test("a write that may no longer begin after the handshake is not sent", async () => {
  const { send, calls } = await streaming(({ id, response }) => response.end(done(id)));
  expect(await send({ mayBegin: () => false })).toMatchObject({ status: "TOO_LATE", applied: "no" });
  expect(calls()).toEqual([]);
});

test.each([
  ["the message", (id, many) => event({ id, result: { content: [], structuredContent: { many } } })],
  ["its text", (id, many) => done(id, JSON.stringify(many))],
])("too many values in %s are refused", async (_, reply) => {
  const { send } = await streaming(({ id, response }) => response.write(reply(id, Array(1_000_000).fill(0))));
  expect(await send()).toMatchObject({ status: "REPLY_TOO_LARGE", applied: "maybe", transient: false });
});
