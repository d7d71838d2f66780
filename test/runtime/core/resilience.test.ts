import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../../../runtime/index.js";
import { startUpstream } from "../../helpers/upstream.js";
import { ann, codeOf, inTurn } from "../store/suite/harness.js";
import { read, setUp, status, string, write } from "../support.js";

afterEach(() => vi.useRealTimers());

const tools = {
  read: read("t"),
  write: write("t"),
  repeatable: write("t", {}, { repeatable: true }),
  keyed: write("t", {}, { idempotency: { header: "Key" } }),
};

test.each([
  ["read", [503, "drop", {}], "ok", 3],
  ["read", [500], "upstream_error", 3],
  ["read", [404], "upstream_error", 1],
  ["read", [429], "rate_limited", 3],
  ["read", ["hang"], "timeout", 3],
  ["write", [429, {}], "ok", 2],
  ["write", [429], "rate_limited", 3],
  ["write", [400], "upstream_error", 1],
  ["write", [429, 503, {}], "outcome_unknown", 2],
  ["write", ["drop", {}], "outcome_unknown", 1],
  ["write", ["hang", {}], "outcome_unknown", 1],
  ["repeatable", ["drop", 500, {}], "ok", 3],
  ["repeatable", ["drop", 404], "outcome_unknown", 2],
  ["repeatable", [500, 429], "outcome_unknown", 3],
  ["keyed", ["hang", 409, {}], "ok", 3],
  ["keyed", [409, {}], "upstream_error", 1],
])("a %s that meets %j is %s after %i attempts", async (kind, replies, code, attempts) => {
  const tool = { ...tools[kind], timeout_ms: replies.includes("hang") ? 250 : 5000 };
  const { invoke, reach } = await setUp([tool], { handler: inTurn(...replies) });
  const result = await invoke("t");
  expect([codeOf(result), (await reach.audit.record(result.call_id)).attempts.length]).toEqual([code, attempts]);
});

test("a write that finds no connection is retried, and is not in doubt", async () => {
  const gone = await startUpstream();
  const { invoke, reach } = await setUp([tools.write], { urls: { shop: gone.url } });
  await gone.close();
  const result = await invoke("t");
  expect(result.error).toMatchObject({ code: "upstream_error", retryable: true, status: "ECONNREFUSED" });
  expect((await reach.audit.record(result.call_id)).attempts).toHaveLength(3);
});

test("attempts are about 1 s and 3 s apart", async () => {
  const times = [];
  const run = () => {
    times.push(Date.now());
    throw new ToolError("Busy", { retryable: true });
  };
  const { invoke } = await setUp([], {
    tools: [defineTool({ name: "t", description: "", effect: "read", input: z.object({}), run })],
  });
  await invoke("warm_up");
  vi.useFakeTimers();
  const result = invoke("t");
  await vi.advanceTimersByTimeAsync(5000);
  expect([codeOf(await result), times.length]).toEqual(["upstream_error", 3]);
  expect(Math.abs(times[1] - times[0] - 1000)).toBeLessThanOrEqual(201);
  expect(Math.abs(times[2] - times[1] - 3000)).toBeLessThanOrEqual(601);
});

test("Retry-After is waited out, or passed on if it is long", async () => {
  const after = (seconds) => (_, response) => status(response, 429, {}, { "retry-after": seconds });
  const { invoke, reach } = await setUp([tools.write], { handler: inTurn(after("0.3"), after("3600")) });
  const result = await invoke("t");
  expect(result.error).toMatchObject({ code: "rate_limited", retry_after_ms: 3_600_000 });
  const { attempts } = await reach.audit.record(result.call_id);
  expect(attempts).toHaveLength(2);
  expect(attempts[1].start_ms - attempts[0].start_ms).toBeGreaterThan(295);
});

test.each([
  ["read", "hang", "cancelled"],
  ["write", "hang", "outcome_unknown"],
  ["write", 429, "cancelled"],
  ["keyed", 500, "outcome_unknown"],
])("a %s that is cancelled at %s is %s", async (kind, reply, code) => {
  const { invoke, requests } = await setUp([{ ...tools[kind], retry: { delay_ms: 60_000 } }], {
    handler: inTurn(reply),
  });
  const controller = new AbortController();
  const result = invoke("t", {}, {}, { signal: controller.signal });
  await vi.waitFor(() => expect(requests).toHaveLength(1));
  // The reply has left the upstream, and needs a turn of the event loop to be read.
  await sleep(50);
  controller.abort();
  expect([codeOf(await result), requests.length]).toEqual([code, 1]);
  expect([codeOf(await invoke("t", {}, ann, { signal: controller.signal })), requests.length]).toEqual([
    "cancelled",
    1,
  ]);
});

test("a refused OAuth2 token is renewed once", async () => {
  let issued = 0;
  const credential = { type: "oauth2", token_url: "/token", client_id_env: "ID", client_secret_env: "SECRET" };
  const { invoke, requests } = await setUp([tools.write], {
    api: { credentials: { o: credential }, auth: [["o"]] },
    env: { ID: "id", SECRET: "client-secret" },
    handler: ({ url }, response) =>
      url === "/token" ? { access_token: `token-${++issued}`, token_type: "Bearer" } : status(response, 401),
  });
  expect((await invoke("t")).error.status).toBe("401");
  expect(requests.filter(({ url }) => url === "/t").map(({ headers }) => headers.authorization)).toEqual([
    "Bearer token-1",
    "Bearer token-2",
  ]);
});

describe("the circuit breaker", () => {
  const policy = { circuit_breaker: { error_threshold: 30, window_seconds: 60, open_ms: 10_000 } };
  const tool = read("t", { status: string }, { retry: { attempts: 1 } });
  const handler = ({ url }, response) => status(response, Number(url.slice(-3)));
  async function start() {
    vi.useFakeTimers({ toFake: ["Date"] });
    const world = await setUp([tool, write("w")], { policy, handler });
    const send = async (code, times = 1) => {
      let result: unknown;
      for (let sent = 0; sent < times; sent++) result = await world.reach.call(tool, { status: String(code) });
      return codeOf(result);
    };
    return { ...world, send };
  }

  test("opens for the whole upstream, lets one trial through, and closes when that succeeds", async () => {
    const { send, invoke, requests } = await start();
    expect(await send(503, 5)).toBe("upstream_error");
    expect((await invoke("w")).error).toMatchObject({ code: "circuit_open", retryable: true, retry_after_ms: 10_000 });
    vi.advanceTimersByTime(10_000);
    expect(await Promise.all([send(503), send(200)])).toEqual(["upstream_error", "circuit_open"]);
    vi.advanceTimersByTime(10_000);
    expect([await send(200, 2), requests.length]).toEqual(["ok", 8]);
  });

  test("stays open no longer than its pause when the clock is set back", async () => {
    const { send, invoke } = await start();
    await send(503, 5);
    vi.setSystemTime(Date.now() - 3_600_000);
    expect((await invoke("w")).error.retry_after_ms).toBe(10_000);
    vi.advanceTimersByTime(10_000);
    expect(await send(200)).toBe("ok");
  });

  test("stays closed for refusals, a small share of failures, and old ones", async () => {
    const { send } = await start();
    expect([await send(404, 6), await send(429, 6), await send(503, 5), await send(200)].at(-1)).toBe("ok");
    vi.advanceTimersByTime(62_000);
    expect([await send(503, 4), await send(200)].at(-1)).toBe("ok");
  });
});

describe("fallback", () => {
  const handler = ({ url }, response) =>
    url.startsWith("/cache") ? { url } : status(response, url.includes("missing") ? 404 : 503);
  const get = (fallback) => read("get", { id: string, fresh: string }, { fallback });

  test("gives a value or another tool's result, and says so", async () => {
    const valued = await setUp([get({ value: [] })], { handler });
    expect(await valued.invoke("get")).toMatchObject({
      ok: true,
      data: [],
      fallback: { reason: expect.stringContaining("is down") },
    });
    expect(codeOf(await valued.invoke("get", { id: "missing" }))).toBe("upstream_error");
    const { invoke } = await setUp([get({ tool: "cache" }), read("cache", { id: string })], { handler });
    expect(await invoke("get", { id: "1", fresh: "y" })).toMatchObject({
      data: { url: "/cache?id=1" },
      fallback: { tool: "cache" },
    });
  });

  test.each([
    [404, { status: "404" }],
    [202, { unfinished: expect.stringContaining("has not finished") }],
  ])("does not pass the other tool's %i off as data", async (code, said) => {
    const cache = read("cache", {}, { binding: { ...read("cache").binding, accept_status: [404] } });
    const { invoke } = await setUp([get({ tool: "cache" }), cache], {
      handler: ({ url }, response) => status(response, url.startsWith("/cache") ? code : 503),
    });
    expect(await invoke("get")).toMatchObject({ ok: true, ...said });
  });

  test.each([
    read("cache", {}, { permissions: ["secret"] }),
    write("cache"),
    read("cache", {}, { fallback: { tool: "get" }, binding: read("get").binding }),
  ])("never oversteps a permission, writes or loops %#", async (other) => {
    const { invoke, requests } = await setUp([get({ tool: "cache" }), other], { handler });
    expect((await invoke("get")).error.status).toBe("503");
    expect(requests.filter(({ url }) => url.startsWith("/cache"))).toEqual([]);
  });
});
