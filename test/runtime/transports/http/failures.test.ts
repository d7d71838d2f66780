import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { describe, expect, onTestFinished, test } from "vitest";
import { serve } from "../../../helpers/upstream.js";
import { answering, replyTo, send } from "./harness.js";

const POST = { method: "POST" };
const json = (status, body) => answering(status, { "content-type": "application/json" }, JSON.stringify(body));

test.each([
  [400, {}, "no", false],
  [404, {}, "no", false],
  [403, { "retry-after": "1" }, "no", true],
  [408, {}, "maybe", true],
  [409, {}, "no", false],
  [429, {}, "no", true],
  [500, {}, "maybe", true],
  [500, { "stripe-should-retry": "false" }, "maybe", false],
  [501, {}, "maybe", false],
  [503, {}, "maybe", true],
  [302, {}, "maybe", false],
])("%i %j: applied %s, transient %s", async (status, headers, applied, transient) => {
  const reply = await replyTo(answering(status, headers), POST);
  expect(reply).toMatchObject({ ok: false, status: String(status), applied, transient });
  expect(reply.unauthenticated).toBeUndefined();
});

test("401 says that the credential was not accepted", async () => {
  expect(await replyTo(answering(401))).toMatchObject({ message: "HTTP 401 Unauthorized.", unauthenticated: true });
});

describe("lost connections", () => {
  test("no connection proves that nothing was applied", async () => {
    const upstream = await serve();
    await upstream.close();
    expect(await send(upstream.url, POST)).toMatchObject({ status: "ECONNREFUSED", applied: "no", transient: true });
  });

  test("a lost reply proves nothing, and is not sent again", async () => {
    const upstream = await serve((_, response) => response.destroy());
    expect(await send(upstream.url, POST)).toMatchObject({ ok: false, applied: "maybe", transient: true });
    expect(upstream.requests).toHaveLength(1);
  });

  test("an abort leaves doubt only once the request is on its way", async () => {
    const late = new AbortController();
    const upstream = await serve(({ url }) => (url === "/late" ? late.abort() : {}));
    const early = new AbortController();
    const abortEarly = () => early.abort();
    subscribe("undici:client:beforeConnect", abortEarly);
    onTestFinished(() => unsubscribe("undici:client:beforeConnect", abortEarly));
    const reply = send(upstream.url, { ...POST, path: "/early" }, {}, { signal: early.signal });
    expect(await reply).toMatchObject({ status: "ABORTED", applied: "no" });
    const lateReply = await send(upstream.url, { ...POST, path: "/late" }, {}, { signal: late.signal });
    expect(lateReply).toMatchObject({ status: "ABORTED", kind: "timeout", applied: "maybe" });
    expect(upstream.requests.map(({ url }) => url)).toEqual(["/late"]);
  });
});

test.each([
  ["2", 2000],
  ["Sun, 06 Nov 1994 08:49:37 GMT", 7000],
  ["Sunday, 06-Nov-94 08:49:37 GMT", 7000],
  ["Sun Nov  6 08:49:37 1994", 7000],
  ["Sun, 06 Nov 1994 08:00:00 GMT", 0],
  ["-1", undefined],
  ["soon", undefined],
])("Retry-After: %s", async (value, ms) => {
  const reply = await replyTo(answering(429, { "retry-after": value, date: "Sun, 06 Nov 1994 08:49:30 GMT" }));
  expect(reply.retryAfterMs).toBe(ms);
});

test.each([
  [429, {}, "throttled", undefined],
  [429, { "retry-after": "2", "retry-after-ms": "1500" }, "throttled", 1500],
  [503, { "x-ms-retry-after-ms": "250" }, undefined, 250],
  [403, { "x-ratelimit-remaining": "0" }, "throttled", undefined],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1700000060" }, "throttled", 60_000],
  [429, { "x-rate-limit-remaining": "0", "x-rate-limit-reset": "1700000000500" }, "throttled", 500],
  [429, { "ratelimit-remaining": "0", "ratelimit-reset": "7" }, "throttled", 7000],
  [403, { "x-ratelimit-remaining": "12", "x-ratelimit-reset": "1700000060" }, undefined, undefined],
  [404, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1700000060" }, undefined, undefined],
  [403, { ratelimit: '"default";r=0;t=30' }, "throttled", 30_000],
  [403, { ratelimit: "limit=100, remaining=0, reset=5" }, "throttled", 5000],
  [403, { ratelimit: '"default";r=10;t=30' }, undefined, undefined],
  [429, { "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m30s" }, "throttled", 90_000],
  [403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "2023-11-14T22:13:30Z" }, "throttled", 10_000],
  [409, {}, "in_progress", undefined],
])("%i %j is of the kind %s, with a wait of %s ms", async (status, headers, kind, ms) => {
  const reply = await replyTo(answering(status, { ...headers, date: "Tue, 14 Nov 2023 22:13:20 GMT" }));
  expect([reply.kind, reply.retryAfterMs]).toEqual([kind, ms]);
  if (kind === "throttled") expect(reply).toMatchObject({ transient: true, applied: "no" });
});

test.each([
  ["User Rate Limit Exceeded", "throttled"],
  ["You have exceeded a secondary rate limit.", "throttled"],
  ["You may not change the rate limit.", undefined],
])("a 403 that says %j is of the kind %s", async (message, kind) => {
  expect((await replyTo(answering(403, {}, JSON.stringify({ error: { message } })))).kind).toBe(kind);
});

describe("messages", () => {
  test.each([
    [{ title: "Out of credit", detail: "It costs 50.", status: 400 }, "Out of credit: It costs 50."],
    [{ title: "Out of credit", detail: 5 }, "Out of credit"],
    [{ error: { message: "No such price" } }, "No such price"],
    [{ message: "Validation failed", errors: [{ message: "a" }, "b"] }, "Validation failed: a; b"],
    [{ detail: [{ loc: ["body"], msg: "Field required" }] }, "Field required"],
  ])("%j", async (body, message) => {
    expect(await replyTo(json(400, body))).toMatchObject({
      message: `HTTP 400 Bad Request: ${message}`,
      details: body,
    });
  });

  test("a page is cut down to its words", async () => {
    const page = "<html><style>p{}</style><script>x<1</script><!-- c --><h1>Down &amp; out</h1>\n<p>Sorry</p>";
    const reply = await replyTo(answering(502, { "content-type": "text/html" }, page));
    expect(reply.message).toBe("HTTP 502 Bad Gateway: Down & out Sorry");
  });

  test("are bounded, and a secret is removed before the cut", async () => {
    const secret = "sk_live_0123456789";
    const body = { message: `${"a".repeat(488)} ${secret} ${"b".repeat(10_000)}` };
    const reply = await replyTo(json(400, body), {}, { secrets: { values: [secret] } });
    expect(JSON.stringify(reply)).not.toContain("sk_live");
    expect(JSON.stringify(reply).length).toBeLessThan(5000);
  });
});
