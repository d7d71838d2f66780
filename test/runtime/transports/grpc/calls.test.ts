import { Metadata, status } from "@grpc/grpc-js";
import { describe, expect, test } from "vitest";
import { freePort } from "../../../servers/support/process.js";
import { field, hex, kinds, reply } from "./harness.js";

const key = (name) => field(1, name);
const packed = (type, ...parts) => field(3, field(1, `type.googleapis.com/${type}`), field(2, ...parts));

const failing =
  (code, details = "No.", ...packedDetails) =>
  (call) => {
    const metadata = new Metadata();
    if (packedDetails.length > 0) metadata.set("grpc-status-details-bin", Buffer.concat(packedDetails));
    call.emit("error", { code, details, metadata });
  };

test("the credential, fixed headers and the deadline go with the call", async () => {
  const overrides = { auth: { header: "Token" }, headers: { "X-Team": "a" }, defaults: { timeout_ms: 600_000 } };
  const { invoke, requests } = await kinds({ env: { REACH_KINDS_TOKEN: "s3cret-token" } }, overrides);
  await invoke("get_thing");
  expect(requests[0].metadata).toMatchObject({ token: "s3cret-token", "x-team": "a" });
  expect(Math.round((requests[0].deadline - Date.now()) / 60_000)).toBe(10);
});

test("a credential that metadata cannot carry is neither sent nor shown", async () => {
  const { invoke, requests } = await kinds({ env: { REACH_KINDS_TOKEN: "s3cret-tökén" } });
  const result = await invoke("save_thing");
  expect([result.ok, requests]).toEqual([false, []]);
  expect(JSON.stringify(result)).not.toContain("s3cret");
});

test("a URL with a path is refused", async () => {
  const { invoke } = await kinds({ urls: { kinds: "http://127.0.0.1:1/v1" } });
  expect((await invoke("get_thing")).error.code).toBe("misconfigured");
});

describe("a write that ends in", () => {
  test.each([
    ["INVALID_ARGUMENT", "upstream_error"],
    ["NOT_FOUND", "upstream_error"],
    ["ALREADY_EXISTS", "upstream_error"],
    ["PERMISSION_DENIED", "upstream_error"],
    ["FAILED_PRECONDITION", "upstream_error"],
    ["ABORTED", "upstream_error"],
    ["UNAUTHENTICATED", "upstream_error"],
    ["UNAVAILABLE", "outcome_unknown"],
    ["RESOURCE_EXHAUSTED", "outcome_unknown"],
    ["DEADLINE_EXCEEDED", "outcome_unknown"],
    ["CANCELLED", "outcome_unknown"],
    ["INTERNAL", "outcome_unknown"],
    ["UNKNOWN", "outcome_unknown"],
  ])("%s is %s, and is sent once", async (name, code) => {
    const { invoke, requests } = await kinds(
      { handler: failing(status[name]) },
      { defaults: { retry: { delay_ms: 1 } } },
    );
    expect((await invoke("save_thing")).error).toMatchObject({
      code,
      message: expect.stringContaining(`gRPC ${name}: No.`),
    });
    expect(requests).toHaveLength(1);
  });

  test("no connection was not applied", async () => {
    const { invoke } = await kinds({ urls: { kinds: `http://127.0.0.1:${await freePort()}` } });
    expect((await invoke("save_thing")).error).toMatchObject({
      code: "upstream_error",
      message: expect.stringMatching(/^Could not connect to .*ECONNREFUSED/),
    });
  });

  test("a lost connection may have been", async () => {
    const { invoke, server } = await kinds({ handler: () => server.forceShutdown() });
    expect((await invoke("save_thing")).error.code).toBe("outcome_unknown");
  });

  test("a reply that is too large may have been", async () => {
    const { invoke } = await kinds({ maxReplyBytes: 10 });
    expect((await invoke("save_thing", { displayName: "x".repeat(50) })).error.code).toBe("outcome_unknown");
  });

  test("an unreadable reply was", async () => {
    const { invoke } = await kinds({ handler: reply(hex("0a7f")) });
    expect(await invoke("save_thing")).toMatchObject({
      ok: true,
      data: null,
      errors: [expect.stringContaining("do not send it again")],
    });
    expect((await invoke("get_thing")).error.code).toBe("upstream_error");
  });
});

test("a read is tried again after UNAVAILABLE, and only then", async () => {
  const answers = [failing(status.UNAVAILABLE), reply(key("a")), failing(status.INTERNAL), reply(key("b"))];
  const { invoke } = await kinds(
    { handler: (call) => answers.shift()(call) },
    { defaults: { retry: { delay_ms: 1 } } },
  );
  expect((await invoke("get_thing")).data.displayName).toBe("a");
  expect((await invoke("get_thing")).error.code).toBe("upstream_error");
});

test("a server that never answers is a time-out for a read, and doubt for a write", async () => {
  const { invoke, requests } = await kinds({ handler: () => {} }, { defaults: { timeout_ms: 500, retry: false } });
  expect((await invoke("get_thing")).error.code).toBe("timeout");
  expect((await invoke("save_thing")).error.code).toBe("outcome_unknown");
  expect(requests).toHaveLength(2);
});

test("a status's details reach the model, without the credential", async () => {
  const handler = failing(
    status.INVALID_ARGUMENT,
    "Bad s3cret-token",
    packed("google.rpc.BadRequest", field(1, field(1, "title"), field(2, "Too long."))),
    packed("kinds.v1.QuotaError", field(1, "free")),
    packed("other.Unknown", field(1, "s3cret-token")),
  );
  const { invoke } = await kinds({ handler, env: { REACH_KINDS_TOKEN: "s3cret-token" } });
  const { error } = await invoke("save_thing");
  expect(error.message).toContain("gRPC INVALID_ARGUMENT: Bad [redacted]; title: Too long.");
  expect(error.details).toEqual([
    {
      "@type": "type.googleapis.com/google.rpc.BadRequest",
      fieldViolations: [{ field: "title", description: "Too long." }],
    },
    { "@type": "type.googleapis.com/kinds.v1.QuotaError", plan: "free" },
    { "@type": "type.googleapis.com/other.Unknown" },
  ]);
});

test("a write that is told when to retry was not applied, and is sent again", async () => {
  const answers = [
    failing(status.RESOURCE_EXHAUSTED, "Wait.", packed("google.rpc.RetryInfo", field(1, hex("1001")))),
    reply(key("a")),
  ];
  const { invoke } = await kinds(
    { handler: (call) => answers.shift()(call) },
    { defaults: { retry: { delay_ms: 1 } } },
  );
  expect((await invoke("save_thing")).data.displayName).toBe("a");
});

describe("a server stream", () => {
  const streaming = (count, then) => (call) => {
    for (let index = 0; index < count; index++) call.write(key(String(index)));
    then?.(call);
  };
  const names = (count) => Array.from({ length: count }, (_, index) => ({ name: String(index) }));

  test.each([0, 3, 100])("of %i messages is a list", async (count) => {
    const { invoke } = await kinds({ handler: streaming(count, (call) => call.end()) });
    expect(await invoke("list_things")).toEqual({ ok: true, data: names(count), call_id: expect.any(String) });
  });

  test("is closed at its count", async () => {
    const { invoke } = await kinds({ handler: streaming(150) });
    expect(await invoke("list_things")).toMatchObject({
      data: names(100),
      errors: ["The stream was closed at its limit of 100 messages. There may be more."],
    });
  });

  test("is closed in time to return what it gave", async () => {
    const { invoke, tool } = await kinds({ handler: streaming(2) }, { tools: { ListThings: { timeout_ms: 2000 } } });
    expect(tool("list_things").description).toContain("from its first 1.8 s");
    expect(await invoke("list_things")).toMatchObject({
      data: names(2),
      errors: [expect.stringContaining("limit of 1800 ms")],
    });
  });

  test("that fails midway gives a read its messages, and a write doubt", async () => {
    const { invoke } = await kinds({ handler: streaming(2, failing(status.NOT_FOUND)) });
    expect(await invoke("list_things")).toMatchObject({
      data: names(2),
      errors: [expect.stringContaining("gRPC NOT_FOUND")],
    });
    expect((await invoke("import_things", { name: "a" })).error.code).toBe("outcome_unknown");
  });
});
