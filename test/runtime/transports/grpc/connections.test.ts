import { once } from "node:events";
import { connect, createServer } from "node:net";
import { status } from "@grpc/grpc-js";
import { expect, onTestFinished, test } from "vitest";
import { NO_SECRETS } from "../../../../runtime/auth/index.js";
import { createGrpcTransport } from "../../../../runtime/transports/grpc/transport.js";
import { hex, kinds, reply } from "./harness.js";

/** The sample API behind a relay, which can stop passing bytes on without closing anything, as a NAT gateway does. */
async function relayed(options = {}) {
  const served = await kinds(options);
  const sockets = [];
  const relay = createServer((near) => {
    const far = connect(served.port, "127.0.0.1");
    for (const socket of [near, far]) sockets.push(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const transport = createGrpcTransport({ maxReplyBytes: 2 ** 25 });
  onTestFinished(async () => {
    await transport.close();
    for (const socket of sockets) socket.destroy();
    relay.close();
  });
  const request = { api: served.catalog.apis[0], args: {}, url: `http://127.0.0.1:${relay.address().port}` };
  const send = (name, { timeoutMs = 30_000, ...more } = {}) => {
    const attempt = { signal: AbortSignal.timeout(timeoutMs), timeoutMs, secrets: NO_SECRETS, headers: {}, ...more };
    return transport.prepare({ ...request, tool: served.tool(name) })(attempt);
  };
  return { ...served, send, drop: () => sockets.map((socket) => socket.unpipe()) };
}

test("a connection that was dropped silently costs one read, and no write", async () => {
  const { send, drop } = await relayed();
  for (const name of ["get_thing", "save_thing"]) expect((await send(name)).ok).toBe(true);
  drop();
  expect((await send("save_thing")).ok).toBe(true);
  expect(await send("get_thing", { timeoutMs: 200 })).toMatchObject({ kind: "timeout" });
  expect((await send("get_thing")).ok).toBe(true);
});

test("a write that may no longer begin is not sent", async () => {
  const { send, requests } = await relayed();
  expect(await send("save_thing", { mayBegin: () => false })).toMatchObject({ status: "TOO_LATE", applied: "no" });
  await send("get_thing");
  expect(requests).toHaveLength(1);
});

test("a server's own early deadline is no time-out of ours", async () => {
  const handler = (call) => call.emit("error", { code: status.DEADLINE_EXCEEDED, details: "The index is slow." });
  const failure = await (await relayed({ handler })).send("get_thing");
  expect([failure.message, failure.kind]).toEqual(["gRPC DEADLINE_EXCEEDED: The index is slow.", undefined]);
});

test.each([
  ["packed numbers", Buffer.concat([hex("4a c0843d"), Buffer.alloc(1_000_000)])],
  ["empty map entries", hex("6200".repeat(500_000))],
])("too many values are refused: %s", async (_, bytes) => {
  const { send } = await relayed({ handler: reply(bytes) });
  expect(await send("get_thing")).toMatchObject({ ok: false, status: "REPLY_TOO_LARGE", transient: false });
  expect(await send("save_thing")).toMatchObject({ ok: true, data: null });
});
