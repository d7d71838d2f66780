import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { BYTES_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import { capResult } from "../../../runtime/core/pipeline/cap.js";
import { integer, object, read, setUp, status, string, write } from "../support.js";

const size = (value) => Buffer.byteLength(JSON.stringify(value));
const once = async (tool, reply, args = {}) => (await setUp([tool], { handler: () => reply })).invoke(tool.name, args);

test("a result is an envelope, with every digit kept", async () => {
  const { invoke } = await setUp([read("get")], {
    handler: (_, response) => response.setHeader("content-type", "application/json").end('{"id":9007199254740993}'),
  });
  expect(await invoke("get")).toEqual({ ok: true, data: { id: "9007199254740993" }, call_id: expect.any(String) });
  expect((await invoke("gett")).error).toEqual({
    code: "unknown_tool",
    message: 'There is no tool named "gett". Did you mean "get"?',
    retryable: false,
  });
});

test("an upstream's refusal comes with its status and details", async () => {
  const { invoke } = await setUp([read("get")], {
    handler: (_, response) => status(response, 404, { message: "Gone" }),
  });
  expect((await invoke("get")).error).toMatchObject({
    code: "upstream_error",
    message: expect.stringContaining("HTTP 404 Not Found: Gone"),
    retryable: false,
    status: "404",
    details: { message: "Gone" },
  });
});

describe("shaping", () => {
  const result_shape = {
    product: "items[0].name",
    events: { path: "tracking[]", fields: { place: "place" } },
    no: "no",
  };
  const order = { items: [{ name: "Pen" }], tracking: [{ place: "Oslo", driver: "x" }], cost: 1 };
  const shaped = { product: "Pen", events: [{ place: "Oslo" }] };
  test.each([
    [order, {}, shaped],
    [[order, null], {}, [shaped, null]],
    ["unexpected text", {}, {}],
    [order, { response_mode: "full" }, order],
  ])("%j with %j", async (reply, more, data) => {
    expect((await once(read("get", {}, { result_shape, ...more }), reply)).data).toEqual(data);
  });
});

test.each([
  [write("t"), { ok: false, error: "no_channel" }, "upstream_error", "reported a failure: no_channel"],
  [
    read("t", {}, { success: { path: "code", equals: 0, message: "why" } }),
    { code: 7, why: "Late" },
    "upstream_error",
    "Late",
  ],
  [write("t", {}, { success: { path: "code", equals: 0 } }), { other: 1 }, "outcome_unknown", "Its code is missing."],
])("a failure inside a 200 %#", async (tool, reply, code, message) => {
  expect((await once(tool, reply)).error).toMatchObject({ code, message: expect.stringContaining(message) });
});

test("a read may return ok: false as data", async () => {
  expect((await once(read("t"), { ok: false })).data).toEqual({ ok: false });
});

test("bytes come back as text where they are printable", async () => {
  const tool = read("get", {}, { output: object({ values: { type: "array", items: BYTES_SCHEMA }, plain: string }) });
  const { data } = await once(tool, { values: ["L2FwcC9mb28=", "/w==", "AAE=", "not base64!"], plain: "YQ==" });
  expect(data).toEqual({ values: ["/app/foo", { base64: "/w==" }, { base64: "AAE=" }, "not base64!"], plain: "YQ==" });
});

describe("next_page", () => {
  const properties = { q: string, cursor: string, page: integer, offset: integer, filter: object({ after: string }) };
  test.each([
    [{ param: "cursor", next: "next" }, { q: "a" }, { next: "c2" }, { q: "a", cursor: "c2" }],
    [{ param: "cursor", next: "next" }, { cursor: "c2" }, { next: "c2" }, undefined],
    [{ param: "cursor", next: "next" }, {}, { next: "" }, undefined],
    [
      { param: "cursor", next: "data[].id", more: "more" },
      {},
      { data: [{ id: 1 }, { id: 2 }], more: true },
      { cursor: "2" },
    ],
    [{ param: "cursor", next: "data[].id", more: "more" }, {}, { data: [{ id: 1 }], more: false }, undefined],
    [{ param: "filter.after", next: "end" }, {}, { end: "x" }, { filter: { after: "x" } }],
    [{ param: "offset", next: "next" }, {}, { next: "https://shop.example/a?offset=20" }, { offset: 20 }],
    [{ param: "page" }, { page: "2" }, [1], { page: 3 }],
    [{ param: "page" }, { page: 3 }, { items: [] }, undefined],
    [{ param: "offset" }, {}, { items: [1, 2] }, { offset: 2 }],
  ])("%j after %j and %j", async (paging, args, reply, next) => {
    const tool = read("list", properties, { paging, result_shape: { none: "none" } });
    expect((await once(tool, reply, args)).next_page).toEqual(next);
  });

  test("from a Link header is in the caller's names and types", async () => {
    const rules = { p: { name: "page_number" }, view: { enum: { brief: 1 } } };
    const { invoke } = await setUp(
      [read("list", { page_number: integer, view: { enum: ["brief"] } }, { arguments: rules })],
      {
        handler: (_, response) => status(response, 200, [], { link: '</list?p=2&view=1>; rel="next"' }),
      },
    );
    expect((await invoke("list", { view: "brief" })).next_page).toEqual({ view: "brief", page_number: 2 });
  });

  test.each(["dG9rZW4=", "/wAB", "77u/YQ=="])("carries the token %s there and back", async (token) => {
    const more = { paging: { param: "token", next: "next" }, output: object({ next: BYTES_SCHEMA }) };
    const { invoke, requests } = await setUp([read("list", { token: BYTES_SCHEMA }, more)], {
      handler: () => ({ next: token }),
    });
    await invoke("list", JSON.stringify((await invoke("list")).next_page));
    expect(requests[1].url).toBe(`/list?token=${encodeURIComponent(token)}`);
  });
});

describe("the size cap", () => {
  const reply = {
    total: 900,
    items: Array.from({ length: 900 }, (_, id) => ({ id, text: "é".repeat(50) })),
    next: "c",
  };

  test("keeps whole items and small fields, for a model only", async () => {
    const tool = read("list", { cursor: string }, { paging: { param: "cursor", next: "next" } });
    const { invoke, reach } = await setUp([tool], { handler: () => reply });
    const result = await invoke("list");
    const kept = result.data.items.length;
    expect(size(result)).toBeLessThanOrEqual(16_384);
    expect(kept).toBeGreaterThan(120);
    expect(result.data).toEqual({ ...reply, items: reply.items.slice(0, kept) });
    expect(result.truncated.cuts).toEqual([{ path: "items", kept, total: 900 }]);
    expect(result.truncated.message).toContain("before next_page");
    expect((await reach.call(tool, {})).data).toEqual(reply);
  });

  test("holds for any JSON", () => {
    const values = fc.array(fc.jsonValue({ stringUnit: "binary" }), { size: "large" });
    const shapes = fc.oneof(
      values,
      values.map((list) => ({ ...list })),
      fc.string({ unit: "binary", size: "xlarge" }),
    );
    fc.assert(
      fc.property(shapes, (data) => {
        const capped = capResult({ ok: true, data, call_id: "c" }, 1500);
        expect(size(capped)).toBeLessThanOrEqual(1500);
        expect("truncated" in capped).toBe(JSON.stringify(capped.data) !== JSON.stringify(data));
      }),
      { seed: 1, numRuns: 25 },
    );
  });
});
