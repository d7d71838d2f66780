import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { NO_SECRETS } from "../../../runtime/auth/index.js";
import { MAX_REPLY_VALUES } from "../../../runtime/net/values.js";
import { createHttpTransport } from "../../../runtime/transports/http/transport.js";
import { serve } from "../../helpers/upstream.js";
import { answering, apiOf, replyTo, toolOf } from "../transports/http/harness.js";

/** Sends through one transport, so that connections can be kept. */
function sender(base_url) {
  const transport = createHttpTransport({ maxReplyBytes: 1000 });
  onTestFinished(transport.close);
  const attempt = { signal: new AbortController().signal, timeoutMs: 30_000, secrets: NO_SECRETS, headers: {} };
  return (method, more = {}) =>
    transport.prepare({ tool: toolOf({ method }), api: apiOf({ base_url }), args: {} })({ ...attempt, ...more });
}

test("a write never meets a connection that the server has given up, and reads still share one", async () => {
  const used = new Set();
  const upstream = await serve(({ method }, response) => {
    if (method === "POST" && used.has(response.socket)) return response.destroy();
    used.add(response.socket);
    return {};
  });
  const send = sender(upstream.url);
  for (const method of ["GET", "POST", "POST", "GET", "POST"]) {
    expect((await send(method)).ok).toBe(true);
    await new Promise(setImmediate);
  }
  expect(used.size).toBe(4);
});

test("a write that may no longer begin is not sent, nor sent on by a redirect", async () => {
  const upstream = await serve(answering(307, { location: "/moved" }));
  const send = sender(upstream.url);
  expect(await send("POST", { mayBegin: () => false })).toMatchObject({ status: "TOO_LATE", applied: "no" });
  const mayBegin = () => upstream.requests.length === 0;
  expect(await send("POST", { mayBegin })).toMatchObject({ status: "TOO_LATE", applied: "no" });
  expect(upstream.requests.map(({ url }) => url)).toEqual(["/x"]);
});

const latin1 = (text) => Buffer.from(text, "latin1");
const XML = '<?xml version="1.0" encoding="ISO-8859-1"?><a>é</a>';

test.each([
  ["application/stream+json", '{"a":1}\r\n\r\n{"a":2}', [{ a: 1 }, { a: 2 }]],
  ["application/stream+json", '{\n  "a": 1\n}\n', [{ a: 1 }]],
  ["application/json;stream=watch", '{"a":1}\n{"a":2}\n', [{ a: 1 }, { a: 2 }]],
  ["application/geo+json-seq", '\x1e{"a":1}\n\x1e2\n', [{ a: 1 }, 2]],
  ["text/plain; charset=windows-1252", latin1("\x80 \x93a\x94"), "€ “a”"],
  ["application/json; charset=ISO-8859-1", latin1('"\x80é"'), "€é"],
  ["application/xml", latin1(XML), XML],
  ["application/atom+xml", Buffer.from("\ufeff<a>é</a>", "utf16le"), "<a>é</a>"],
  ["text/xml; charset=utf-8", XML, XML],
])("a reply of the type %s is read", async (type, body, data) => {
  expect((await replyTo(answering(200, { "content-type": type }, body))).data).toEqual(data);
});

describe("a reply with too many values", () => {
  const large = { maxReplyBytes: 2 ** 25 };
  const packed = (status, type, text) =>
    answering(status, { "content-type": type, "content-encoding": "gzip" }, gzipSync(text));
  const list = (values) => `[${"{},".repeat(values - 2)}{}]`;
  const message = "The reply has more than the limit of 1000000 values.";

  test("is refused from one past the limit, and not asked for again", async () => {
    const { data } = await replyTo(packed(200, "application/json", list(MAX_REPLY_VALUES)), {}, large);
    expect(data.length).toBe(MAX_REPLY_VALUES - 1);
    const reply = await replyTo(packed(200, "text/plain", list(MAX_REPLY_VALUES + 1)), {}, large);
    expect(reply).toMatchObject({ ok: false, status: "REPLY_TOO_LARGE", message, transient: false });
  });

  test("leaves a write applied, and an error its status", async () => {
    const body = list(MAX_REPLY_VALUES + 1);
    expect(await replyTo(packed(200, "application/json", body), { method: "POST" }, large)).toMatchObject({
      ok: true,
      data: null,
      errors: [`${message} The upstream accepted the request, so do not send it again.`],
    });
    expect((await replyTo(packed(400, "application/json", body), {}, large)).message).toBe("HTTP 400 Bad Request.");
  });

  test.each([
    ["text/event-stream", `data: ${list(1000)}\n\n`, 998],
    ["application/x-ndjson", `${list(1000)}\n`, 1000],
  ])("of the type %s gives its first events", async (type, event, kept) => {
    const { data, errors } = await replyTo(packed(200, type, event.repeat(1100)), {}, large);
    expect([data.length, errors]).toEqual([kept, [`${message} These are the events that came before.`]]);
  });
});
