import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../../../runtime/contract/transport.js";
import { compileRoute } from "../../../../runtime/transports/http/route.js";
import { serve } from "../../../helpers/upstream.js";
import { refusalOf, send, wire } from "./harness.js";

const one = (place, encoding = {}) => ({
  path: place === "path" ? "/x/{p}" : "/x",
  parameters: { p: { in: place, ...encoding } },
});
const blamed = (argument) => ({ code: "invalid_arguments", argument });

test.each([
  ["path", "simple", false, "/x/a,b", "/x/x,1,y,2"],
  ["path", "simple", true, "/x/a,b", "/x/x=1,y=2"],
  ["path", "label", false, "/x/.a,b", "/x/.x,1,y,2"],
  ["path", "label", true, "/x/.a.b", "/x/.x=1.y=2"],
  ["path", "matrix", false, "/x/;p=a,b", "/x/;p=x,1,y,2"],
  ["path", "matrix", true, "/x/;p=a;p=b", "/x/;x=1;y=2"],
  ["query", undefined, undefined, "/x?p=a&p=b", "/x?x=1&y=2"],
  ["query", "form", false, "/x?p=a,b", "/x?p=x,1,y,2"],
  ["query", "pipeDelimited", undefined, "/x?p=a%7Cb", "/x?p=x%7C1%7Cy%7C2"],
  ["query", "spaceDelimited", false, "/x?p=a%20b", "/x?p=x%201%20y%202"],
  ["query", "tabDelimited", false, "/x?p=a%09b", "/x?p=x%091%09y%092"],
  ["query", "deepObject", true, "/x?p%5B0%5D=a&p%5B1%5D=b", "/x?p%5Bx%5D=1&p%5By%5D=2"],
])("%s in style %s, explode %s", async (place, style, explode, list, object) => {
  expect((await wire(one(place, { style, explode }), { p: ["a", "b"] })).url).toBe(list);
  expect((await wire(one(place, { style, explode }), { p: { x: 1, y: 2 } })).url).toBe(object);
});

describe("queries", () => {
  test.each([
    [{}, "a b&c=d#é+", "?p=a%20b%26c%3Dd%23%C3%A9%2B"],
    [{}, 9007199254740993n, "?p=9007199254740993"],
    [{}, false, "?p=false"],
    [{}, "", "?p="],
    [{}, null, ""],
    [{}, [], ""],
    [{}, [{ a: 1 }], "?p=%7B%22a%22%3A1%7D"],
    [{ name: "DateSent<" }, 1, "?DateSent%3C=1"],
    [{ explode: false }, ["a,b", "c"], "?p=a%2Cb,c"],
    [{ explode: false }, [], "?p="],
    [{ style: "deepObject" }, 5, "?p=5"],
    [{ allow_reserved: true }, "a/b:c%20&d=e#f%", "?p=a/b:c%20%26d%3De%23f%25"],
    [{ content_type: "application/json" }, { a: [1] }, "?p=%7B%22a%22%3A%5B1%5D%7D"],
  ])("%o with %o", async (encoding, p, query) => {
    expect((await wire(one("query", encoding), { p })).url).toBe(`/x${query}`);
  });

  test.each([
    [undefined, { a: "1 2", b: [1, 2] }, "/x?a=1%202&b=1&b=2"],
    [undefined, "a=1&b=#", "/x?a=1&b=%23"],
    ["application/json", { a: 1 }, "/x?%7B%22a%22%3A1%7D"],
  ])("a whole query string as %s", async (content_type, p, url) => {
    expect((await wire(one("querystring", { content_type }), { p })).url).toBe(url);
  });

  test("a value that the API would read as another is refused", () => {
    expect(refusalOf(one("query", { style: "pipeDelimited" }), { p: ["a|b"] })).toMatchObject(blamed("p"));
    expect(refusalOf(one("query", { style: "deepObject" }), { p: { "a][b": 1 } })).toMatchObject(blamed("p"));
    expect(refusalOf({ method: "DELETE", ...one("query") }, { p: [] })).toMatchObject(blamed("p"));
  });

  test.each(["tenant_id", "TENANT_ID", "tenant.id", "tenant_id[]", "api_key", "fixed", "_method"])(
    "an exploded object cannot pose as %s",
    (key) => {
      const api = { credentials: { key: { type: "token", token_env: "KEY", query: "api_key" } } };
      for (const place of ["query", "querystring"]) {
        const binding = { path: "/x?fixed=1", parameters: { p: { in: place }, t: { in: "query", name: "tenant_id" } } };
        expect(refusalOf(binding, { p: { [key]: 1 } }, api)).toMatchObject(blamed("p"));
        expect(refusalOf(binding, { p: { other: 1 } }, api)).toBeUndefined();
      }
    },
  );
});

describe("paths", () => {
  test("a value is one segment", async () => {
    expect((await wire(one("path"), { p: "a/b?c#d e%2e" })).url).toBe("/x/a%2Fb%3Fc%23d%20e%252e");
    expect((await wire(one("path", { allow_reserved: true }), { p: "a/b?c#d" })).url).toBe("/x/a/b%3Fc%23d");
    expect((await wire(one("path"), { p: "v1..v2" })).url).toBe("/x/v1..v2");
  });

  test("the spec's own text is encoded, and keeps its query but not its fragment", async () => {
    const binding = { path: "/é b/{a.b}:go?beta=true#two", parameters: { p: { in: "path", name: "a.b" } } };
    expect((await wire(binding, { p: 0 })).url).toBe("/%C3%A9%20b/0:go?beta=true");
  });

  test.each([
    ...["", ".", "..", "../admin", "a\\..\\b", null, undefined, [], [""], [".."], {}].map((p) => [{}, p]),
    ...["", ".", ["", ""]].map((p) => [{ style: "label", explode: true }, p]),
    ...["a/../b", "%2e%2E", "a//b", "/", "a/"].map((p) => [{ allow_reserved: true }, p]),
  ])("%o refuses %o", (encoding, p) => {
    expect(refusalOf(one("path", encoding), { p })).toMatchObject(blamed("p"));
  });

  test("no two values change the route", () => {
    const value = fc.string({ unit: fc.constantFrom(".", "/", "\\", "%2e", "?", "#", ";", "a"), maxLength: 3 });
    const style = fc.constantFrom("simple", "label", "matrix");
    const staysOnRoute = fc.property(value, value, style, (a, b, style) => {
      const parameters = { a: { in: "path", style }, b: { in: "path", style } };
      try {
        const { path } = compileRoute({ path: "/items/{a}{b}/info", parameters })({ a, b });
        expect(new URL(path, "http://shop.invalid").pathname).toMatch(/^\/items\/[^/]+\/info$/);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    });
    fc.assert(staysOnRoute, { seed: 1, numRuns: 1000 });
  });
});

describe("headers and cookies", () => {
  test("are sent in their styles", async () => {
    const parameters = {
      list: { in: "header", name: "X-List" },
      json: { in: "header", content_type: "application/json" },
      length: { in: "header", name: "Content-Length" },
      a: { in: "cookie" },
      b: { in: "cookie", style: "cookie" },
    };
    const { headers } = await wire(
      { parameters },
      { list: ["é", 2], json: ["中"], length: 9, a: "x; y", b: { c: "%/" } },
    );
    expect(headers).toMatchObject({ "x-list": "é,2", json: '["\\u4e2d"]', cookie: "a=x%3B%20y; c=%/" });
    expect(headers["content-length"]).toBeUndefined();
  });

  test.each([
    ["header", {}, "a\r\nX-Admin: 1"],
    ["header", {}, "中文"],
    ["header", { name: "Host" }, "other"],
    ["cookie", { style: "cookie" }, "a; admin=1"],
    ["cookie", { style: "cookie" }, { "admin=1": 1 }],
    ["query", {}, "\ud83d"],
    ["path", {}, "\ud83d"],
  ])("%s %o refuses %j", (place, encoding, p) => {
    expect(refusalOf(one(place, encoding), { p })).toMatchObject(blamed("p"));
  });

  test("credentials, fixed headers and the pipeline's own win over arguments", async () => {
    const parameters = {
      key: { in: "query" },
      sid: { in: "cookie" },
      ...Object.fromEntries(["X-Key", "X-Version", "Idempotency-Key"].map((name) => [name, { in: "header" }])),
    };
    const args = Object.fromEntries(Object.keys(parameters).map((name) => [name, "model"]));
    const { url, headers } = await wire({ parameters }, args, {
      api: { headers: { "X-Version": "2", Cookie: "lang=en" } },
      headers: { "Idempotency-Key": "k1" },
      secrets: { headers: { "x-key": "h" }, query: { key: "q&" }, cookies: { sid: "c" } },
    });
    expect(url).toBe("/x?key=q%26");
    expect(headers).toMatchObject({
      "x-key": "h",
      "x-version": "2",
      "idempotency-key": "k1",
      cookie: "lang=en; sid=c",
    });
  });
});

test.each(["QUERY", "PURGE", "DELETE"])("the method %s", async (method) => {
  // Node's own server parses only the methods that it knows.
  expect((await wire({ method })).method).toBe(method);
});

describe("base URLs", () => {
  test.each([
    [{ base: "@/v1/" }, "/v1/x"],
    [{ base: "@/v1?version=2" }, "/v1/x?version=2"],
    [{ base: "@/v1", server: "@/upload" }, "/upload/x"],
    [{ base: "@/v1?version=2", server: "/v2" }, "/v2/x?version=2"],
    [{ base: "@/v1", server: "@/upload", url: "@/set" }, "/set/x"],
    [{ url: "@", server: "/v2" }, "/v2/x"],
    [{ url: "@", base_path: "/myapp" }, "/myapp/x"],
    [{ url: "@/other", base_path: "/myapp" }, "/other/x"],
  ])("%o", async ({ base, server, url, base_path }, expected) => {
    const upstream = await serve();
    const at = (text) => text?.replace("@", upstream.url);
    await send(at(base), { server: at(server) }, {}, { url: at(url), api: { base_path } });
    expect(upstream.requests.map((request) => request.url)).toEqual([expected]);
  });

  test.each([
    [undefined, "is not known"],
    ["shop.invalid:8080", "is not a valid http:// or https:// URL"],
    ["https://{region}.shop.invalid", "has a {variable} with no value"],
    ["https://me:hunter2@shop.invalid", "holds a user name or password, which belong in its auth"],
  ])("%s is refused", (base_url, fault) => {
    expect(refusalOf({}, {}, { base_url })).toEqual({
      code: "misconfigured",
      message: `The URL of the API "shop" ${fault}. The operator must set REACH_SHOP_URL, or base_url in the overrides.`,
    });
  });
});
