import { describe, expect, test } from "vitest";
import { built, connected } from "../../helpers/project.js";
import { status } from "../../runtime/support.js";
import { array, object, parameter, reply, shop, string } from "../specs.js";

const read = (overrides = "", responses = reply(object({ keys: array(string) }))) =>
  shop({ "GET /keys": { operationId: "listKeys", responses } }, {}, `tools: { listKeys: { ${overrides} } }`);
const resultOf = async (specs, handler) => (await connected(specs, { handler })).invoke("list_keys");

describe("a result_shape that does not fit the reply", () => {
  test.each([
    ["[keys]", { data: { keys: ["a"] } }],
    ["[keys]", [{ data: 1 }]],
    ["[keys]", "text"],
    ["[data.keys]", { data: { names: ["a"] } }],
    ['{ names: "items[].name" }', { items: [{ id: 1 }] }],
  ])("says so: %s on %j", async (shape, data) => {
    const { errors } = await resultOf(read(`result_shape: ${shape}`, reply({})), () => data);
    expect(errors).toEqual([expect.stringContaining("does not mean that there is nothing")]);
  });

  test.each([{}, [], null, { keys: [] }, { keys: null }, { size: 1, other: 2 }])(
    "%j is an honest answer",
    async (data) => {
      const { ok, errors } = await resultOf(read("result_shape: [keys, size]", reply({})), () => data);
      expect([ok, errors]).toEqual([true, undefined]);
    },
  );

  test("a path that the spec lacks is an error, until it is marked unchecked", async () => {
    const { errors } = await built(read("result_shape: { keys: data.keys }"));
    expect(errors).toEqual([expect.stringContaining("If the spec is wrong, write { path: PATH, unchecked: true }.")]);
    const result = await resultOf(read("result_shape: { keys: { path: data.keys, unchecked: true } }"), () => ({
      data: { keys: ["a"] },
    }));
    expect([result.data, result.errors]).toEqual([{ keys: ["a"] }, undefined]);
  });
});

describe("headers", () => {
  const write = (overrides = "", more = {}) =>
    shop({ "POST /jobs": { operationId: "createJob", ...more } }, {}, `tools: { createJob: { ${overrides} } }`);
  const HEADERS = { Location: "/jobs/1", ETag: '"v1"', "X-Request-Id": "r", "Azure-AsyncOperation": "/ops/1" };
  const empty = (code, headers) => (_, response) => response.writeHead(code, headers).end();

  test.each([
    ["by default", write(), { location: "/jobs/1" }],
    [
      "with If-Match",
      write("", { parameters: [parameter("If-Match", "header")] }),
      { location: "/jobs/1", etag: '"v1"' },
    ],
    [
      "as declared",
      write("", { responses: { 201: { headers: { "Azure-AsyncOperation": {}, "X-Request-Id": {} } } } }),
      { location: "/jobs/1", "azure-asyncoperation": "/ops/1" },
    ],
    ["as the overrides list them", write("result_headers: [X-Request-Id]"), { "x-request-id": "r" }],
    ["none", write("result_headers: []"), undefined],
  ])("%s", async (_, specs, headers) => {
    const result = await (await connected(specs, { handler: empty(201, HEADERS) })).invoke("create_job");
    expect([result.data, result.headers, result.unfinished]).toEqual([null, headers, undefined]);
  });

  test("a declared header that names what was made, or the next page, is returned", async () => {
    const sent = { "x-job-id": "7", "x-next-cursor": "c", "x-correlation-id": "r" };
    const headers = Object.fromEntries(Object.keys(sent).map((name) => [name, {}]));
    const { invoke } = await connected(write("", { responses: { 201: { headers } } }), { handler: empty(201, sent) });
    expect((await invoke("create_job")).headers).toEqual({ "x-job-id": "7", "x-next-cursor": "c" });
  });

  test("a 202 says that it is unfinished, also when it is replayed", async () => {
    const { reach, requests } = await connected(write(), { handler: empty(202, { "Operation-Location": "/ops/1" }) });
    const send = () => reach.invoke({ tool_name: "create_job", arguments: {}, context: { idempotency_key: "k" } });
    const expected = {
      ok: true,
      headers: { "operation-location": "/ops/1" },
      unfinished: expect.stringContaining("has not finished"),
    };
    expect([await send(), await send()]).toMatchObject([expected, { ...expected, replayed: true }]);
    expect(requests).toHaveLength(1);
  });

  test("no credential comes back in one", async () => {
    const handler = empty(201, { Location: "/jobs/1?key=s3cret-token" });
    const { invoke } = await connected(write(), { handler, env: { REACH_SHOP_TOKEN: "s3cret-token" } });
    expect((await invoke("create_job")).headers.location).toMatch(/^\/jobs\/1\?key=(?!s3cret)/);
    expect((await built(write("result_headers: [Set-Cookie]"))).errors).toEqual([
      expect.stringContaining("A cookie is a credential"),
    ]);
  });
});

describe("accept_status", () => {
  const responses = { ...reply(object({ up: string })), 503: reply(object({ sealed: { type: "boolean" } }))[200] };
  const specs = read("accept_status: [503], result_shape: [up, sealed], retry: { delay_ms: 1 }", responses);

  test("the reply is data, after one try, and its fields can be shaped", async () => {
    const { invoke, requests } = await connected(specs, {
      handler: (_, response) => status(response, 503, { sealed: true }),
    });
    expect(await invoke("list_keys")).toMatchObject({ ok: true, data: { sealed: true }, status: "503" });
    expect(requests).toHaveLength(1);
  });

  test("any other status still fails", async () => {
    expect((await resultOf(specs, (_, response) => status(response, 404))).error.status).toBe("404");
  });
});

test("a long text keeps its head and its tail, and read_result gives what lies between", async () => {
  const log = Array.from({ length: 4000 }, (_, line) => `line ${line} 😀 ok\n`).join("");
  const handler = (_, response) => response.setHeader("content-type", "text/plain").end(log);
  const { invoke } = await connected(read("", reply(string, "text/plain")), { handler });
  const result = await invoke("list_keys");
  const [, start, gap, end] = /^(.*)\n\[… (\d+) characters left out …\]\n(.*)$/s.exec(result.data);
  expect([log.startsWith(start), log.endsWith(end), start.length + Number(gap) + end.length]).toEqual([
    true,
    true,
    log.length,
  ]);
  expect(Math.min(start.length, end.length)).toBeGreaterThan(5000);
  expect(Buffer.byteLength(JSON.stringify(result))).toBeLessThanOrEqual(16_384);
  const { data } = await invoke("read_result", { call_id: result.call_id, offset: result.truncated.cuts[0].kept });
  expect(log.startsWith(start + data.value)).toBe(true);
});

test.each([
  ["application/stream+json", object({ id: string })],
  ["application/stream+json", array(object({ id: string }))],
  ["application/json;stream=watch", object({ id: string })],
])("a stream of %s is typed as the list that a call gives: %j", async (type, schema) => {
  const handler = (_request, response) => response.setHeader("content-type", type).end('{"id":"a"}\n{"id":"b"}\n');
  const specs = shop({ "GET /events": { operationId: "listEvents", responses: reply(schema, type) } });
  const { invoke, output } = await connected(specs, { handler });
  expect(output("list_events")).toMatchObject({ type: "array", items: { properties: { id: string } } });
  expect((await invoke("list_events")).data).toEqual([{ id: "a" }, { id: "b" }]);
});
