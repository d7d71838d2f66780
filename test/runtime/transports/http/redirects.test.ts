import { expect, test } from "vitest";
import { serve } from "../../../helpers/upstream.js";
import { answering, send } from "./harness.js";

const POST = { method: "POST", body: { content_type: "application/json", required: true } };
const KEYED = {
  api: { headers: { "x-fixed": "fixed-value" } },
  headers: { "idempotency-key": "k1" },
  secrets: {
    headers: { "x-api-key": "header-secret" },
    query: { key: "query-secret" },
    cookies: { sid: "cookie-secret" },
    values: ["header-secret", "query-secret", "cookie-secret"],
  },
};

/** Redirects the first request, and leaves the rest to `then`. */
const redirecting = (status, location, then = () => ({ done: true })) =>
  serve((request, response) =>
    request.url.startsWith("/x") ? response.writeHead(status, { location }).end() : then(request, response),
  );
const trail = ({ requests }) => requests.map(({ method, url, body }) => `${method} ${url} ${body}`.trim());

test("credentials follow within the origin", async () => {
  const upstream = await redirecting(301, "/moved");
  expect((await send(upstream.url, {}, {}, KEYED)).data).toEqual({ done: true });
  expect(upstream.requests[1]).toMatchObject({
    url: "/moved?key=query-secret",
    headers: { "x-api-key": "header-secret" },
  });
});

test("another origin gets nothing of ours, nor does a way back from it", async () => {
  const other = await serve((_, response) => response.writeHead(302, { location: `${upstream.url}/back` }).end());
  const upstream = await redirecting(302, `${other.url}/file?sig=a%2fb&key=query-secret`);
  const reply = await send(upstream.url, { parameters: { token: { in: "header" } } }, { token: "t" }, KEYED);
  expect(reply.data).toEqual({ done: true });
  expect([other.requests[0].url, upstream.requests[1].url]).toEqual(["/file?sig=a%2fb", "/back"]);
  for (const { headers } of [other.requests[0], upstream.requests[1]]) {
    expect(Object.keys(headers).sort()).toEqual(["accept", "accept-encoding", "connection", "host", "user-agent"]);
  }
});

test("another origin's 401 is not blamed on our credential", async () => {
  const other = await serve(answering(401));
  const reply = await send((await redirecting(302, other.url)).url);
  expect(reply.message).toBe(`Redirected to ${other.url}, which gets no credentials. HTTP 401 Unauthorized.`);
  expect(reply.unauthenticated).toBeUndefined();
});

test.each([
  ["a credential inside the URL", 302, "/login?back=%2Fx%3Fkey%3Dquery-secret", {}, {}],
  ["a write", 307, "/", { method: "DELETE" }, {}],
  ["a read's body", 308, "/", POST, { effect: "read" }],
])("%s does not cross to another origin", async (_, status, path, binding, tool) => {
  const other = await serve();
  const reply = await send((await redirecting(status, other.url + path)).url, binding, {}, { ...KEYED, tool });
  expect(reply).toMatchObject({ ok: false, status: String(status), transient: false });
  expect(JSON.stringify(reply)).not.toContain("secret");
  expect(other.requests).toEqual([]);
});

test.each([
  [301, { ok: false, applied: "no" }, []],
  [302, { ok: false, applied: "maybe" }, []],
  [303, { ok: true, data: { done: true } }, ["GET /next"]],
  [307, { ok: true }, ["POST /next {}"]],
  [308, { ok: true }, ["POST /next {}"]],
])("a write that meets %i", async (status, reply, later) => {
  const upstream = await redirecting(status, "/next");
  expect(await send(upstream.url, POST)).toMatchObject(reply);
  expect(trail(upstream)).toEqual(["POST /x {}", ...later]);
});

test("a read by POST stays a POST", async () => {
  const upstream = await redirecting(302, "/next");
  await send(upstream.url, POST, {}, { tool: { effect: "read" } });
  expect(trail(upstream)).toEqual(["POST /x {}", "POST /next {}"]);
});

test.each([
  ["a sign-in page", answering(200, { "content-type": "text/html" }, "<form>")],
  ["a 429", answering(429)],
  ["a 401", answering(401)],
])("after a 303, %s leaves the write in doubt", async (_, then) => {
  const reply = await send((await redirecting(303, "/next", then)).url, POST);
  expect(reply).toEqual({ ok: false, status: "303", message: expect.any(String), applied: "maybe", transient: false });
});

test("a loop ends", async () => {
  const upstream = await redirecting(307, "/x");
  expect((await send(upstream.url)).message).toMatch(/too many/);
  expect(upstream.requests).toHaveLength(6);
});

test("only HTTP URLs are followed", async () => {
  expect((await send((await redirecting(302, "data:,hello")).url)).message).toMatch(/names no HTTP URL/);
});
