import { brotliCompressSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { DOWNLOAD_SCHEMA } from "../../../../runtime/contract/schema/bytes.js";
import { answering, replyTo } from "./harness.js";

const typed = (type, body, headers = {}) => answering(200, { ...(type && { "content-type": type }), ...headers }, body);
const POST = { method: "POST" };

test.each([
  ["application/json", '{"id":9007199254740993}', { id: "9007199254740993" }],
  ["application/vnd.api+json", "\ufeff[1]", [1]],
  ["application/json", "", null],
  ["text/html", ' {"a":1}', { a: 1 }],
  [undefined, "[1]", [1]],
  ["text/plain", "123", "123"],
  ["text/plain", "[info] up", "[info] up"],
  ["text/plain; charset=ISO-8859-1", Buffer.from([0xe9]), "é"],
  ['text/csv; charset="gbk"', Buffer.from([0xd6, 0xd0]), "中"],
  [
    "text/html",
    Buffer.from('<html><meta charset="windows-1252">\x80', "latin1"),
    '<html><meta charset="windows-1252">€',
  ],
  ["text/plain", Buffer.from([0xff]), { base64: "/w==", content_type: "text/plain" }],
  ["image/png", Buffer.from([0x89, 0x50]), { base64: "iVA=", content_type: "image/png" }],
  ["application/octet-stream", "words", "words"],
  ["application/octet-stream", "\0", { base64: "AA==", content_type: "application/octet-stream" }],
  ["application/json-seq", '\x1e{\n"a":1}\n\x1e2\n', [{ a: 1 }, 2]],
  ["application/x-ndjson", '{"a":1}\r\n\n{"a":2}', [{ a: 1 }, { a: 2 }]],
  [
    "text/event-stream",
    ': ping\n\nevent: add\r\nid: 1\r\ndata: {"a":\r\ndata:1}\r\n\r\ndata: [DONE]\n\n',
    [{ event: "add", id: "1", data: { a: 1 } }, { data: "[DONE]" }],
  ],
])("%s: %j", async (type, body, data) => {
  expect(await replyTo(typed(type, body))).toEqual({ ok: true, status: "200", data });
});

test.each([DOWNLOAD_SCHEMA, { anyOf: [DOWNLOAD_SCHEMA, { type: "null" }] }])(
  "file %# is not parsed",
  async (output) => {
    const reply = await replyTo(typed("application/json", '{ "a": 1.0 }'), {}, { tool: { output } });
    expect(reply.data).toBe('{ "a": 1.0 }');
  },
);

test.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("%s is inflated, up to the limit", async (coding, compress) => {
  const handler = typed("text/plain", compress("a".repeat(5000)), { "content-encoding": coding });
  expect((await replyTo(handler, {}, { maxReplyBytes: 5000 })).data).toBe("a".repeat(5000));
  expect(await replyTo(handler, {}, { maxReplyBytes: 4999 })).toMatchObject({ ok: false, status: "REPLY_TOO_LARGE" });
});

describe("a success whose body cannot be read", () => {
  const cutOff = (type, text) => (_, response) => {
    response.writeHead(200, { "content-type": type }).write(text, () => response.destroy());
  };
  const options = { maxReplyBytes: 100 };

  test.each([
    ["too large", typed("application/json", JSON.stringify("a".repeat(200))), false],
    ["cut off", cutOff("application/json", '{"a":'), true],
    ["badly compressed", typed("application/json", "{}", { "content-encoding": "gzip" }), true],
  ])("%s fails a read, but not a write", async (_, handler, transient) => {
    expect(await replyTo(handler, {}, options)).toMatchObject({ ok: false, transient });
    expect(await replyTo(handler, POST, options)).toMatchObject({
      ok: true,
      data: null,
      errors: [expect.stringContaining("do not send it again")],
    });
    const judgedByBody = { ...options, tool: { success: { path: "ok" } } };
    expect(await replyTo(handler, POST, judgedByBody)).toMatchObject({ ok: false, applied: "maybe" });
  });

  test.each(['{"a":', "[".repeat(20_000) + "]".repeat(20_000)])(
    "malformed JSON %# comes back as text",
    async (text) => {
      expect(await replyTo(typed("application/json", text), POST)).toMatchObject({
        ok: true,
        data: text,
        errors: [expect.stringContaining("not valid JSON")],
      });
    },
  );

  test("a broken stream gives its whole events", async () => {
    expect(await replyTo(cutOff("text/event-stream", "data: 1\n\ndata: 2"))).toMatchObject({
      data: [{ data: "1" }],
      errors: [expect.stringContaining("cut off")],
    });
  });
});

describe("Link headers", () => {
  const parameters = {
    page_number: { in: "query", name: "page[number]" },
    limit: { in: "query" },
    ids: { in: "query", explode: false },
    key: { in: "query" },
  };
  const options = { args: { limit: 2, ids: [1] }, secrets: { query: { key: "secret-key" }, values: ["secret-key"] } };
  const linking = (link) => replyTo(typed("application/json", "[]", { link }), { parameters }, options);

  test.each([
    [
      '</x?limit=9>; rel="prev", </x?limit=2&page%5Bnumber%5D=2&key=secret-key&odd=1>; rel="next"',
      { page_number: "2" },
    ],
    [['</x?limit=9>; title="a, <b>; rel=next"; rel=last', "</x?ids=2,3>; REL=next"], { ids: ["2", "3"] }],
    ['</x?limit=3>; rel="next last"', { limit: "3" }],
    ['</x?limit=3>; rel="next-archive"', undefined],
  ])("%s", async (link, next) => {
    expect(await linking(link)).toEqual({ ok: true, status: "200", data: [], next });
  });

  test("a next page that no argument reaches is not passed off as the last", async () => {
    expect((await linking("</x?limit=2&cursor=c>; rel=next")).next).toEqual({});
  });
});
