import { describe, expect, test } from "vitest";
import { built, connected } from "../../../helpers/project.js";
import { array, body, integer, object, parameter, reply, shop, string, withBody } from "../../specs.js";

const withParameters = (path, ...parameters) => shop({ [`GET ${path}`]: { operationId: "getIt", parameters } });
const withMedia = (requestBody, more = {}) =>
  shop({ "POST /things": { operationId: "createThing", requestBody, ...more } });
const binary = { type: "string", format: "binary" };

describe("argument names", () => {
  test("the same name in the path, the query and the body reaches each place", async () => {
    const operation = {
      parameters: [parameter("id", "query"), parameter("id", "path")],
      requestBody: body(object({ id: string })),
    };
    const { sent } = await connected(shop({ "PUT /things/{id}": operation }));
    expect(await sent("update_thing", { id: "p", query_id: "q", body_id: "b" })).toMatchObject({
      url: "/things/p?id=q",
      text: '{"id":"b"}',
    });
  });

  test("odd names are made safe and distinct, and keep their spelling on the wire", async () => {
    const names = [
      "DateSent",
      "DateSent<",
      "DateSent>",
      "filter[name]",
      "filter_name",
      "$expand",
      "ids[]",
      "__proto__",
      "constructor",
    ];
    const { sent, input } = await connected(withParameters("/a", ...names.map((name) => parameter(name, "query"))));
    const keys = Object.keys(input("get_it").properties);
    expect(keys).toEqual([
      "DateSent",
      "DateSent_lt",
      "DateSent_gt",
      "query_filter_name",
      "filter_name",
      "expand",
      "ids",
      "proto",
      "constructor",
    ]);
    const { url } = await sent("get_it", Object.fromEntries(keys.map((key) => [key, key])));
    expect([...new URLSearchParams(url.slice(2))]).toEqual(names.map((name, index) => [name, keys[index]]));
  });

  test("a name in another script is told in the description", async () => {
    const { input } = await built(withParameters("/a", parameter("名称", "query"), parameter("年龄", "query")));
    expect(Object.values(input("get_it").properties).map((schema) => schema.description)).toEqual(["名称", "年龄"]);
  });
});

describe("parameters", () => {
  test.each([
    [{}, array(string), ["a", "b"], "p=a&p=b"],
    [{ explode: false }, array(string), ["a", "b"], "p=a,b"],
    [{ style: "pipeDelimited", explode: false }, array(string), ["a", "b"], "p=a%7Cb"],
    [{ style: "deepObject" }, object({ id: integer, type: string }), { id: 1, type: "x" }, "p%5Bid%5D=1&p%5Btype%5D=x"],
    [
      { content: { "application/json": { schema: object({ a: integer }) } } },
      undefined,
      { a: 1 },
      "p=%7B%22a%22%3A1%7D",
    ],
  ])("%j", async (style, schema, p, query) => {
    const { sent } = await connected(withParameters("/a", { name: "p", in: "query", schema, ...style }));
    expect((await sent("get_it", { p })).url).toBe(`/a?${query}`);
  });

  test("a path value is one segment, and cannot change the route", async () => {
    const { sent, invoke, requests } = await connected(withParameters("/items/{id}/info", parameter("id", "path")));
    expect((await sent("get_it", { id: "a/b?c#d e" })).url).toBe("/items/a%2Fb%3Fc%23d%20e/info");
    for (const id of ["..", ".", ""]) expect((await invoke("get_it", { id })).error.code).toBe("invalid_arguments");
    expect(requests).toHaveLength(1);
  });

  test("headers and cookies are sent, and the connection's own headers are not arguments", async () => {
    const headers = ["X-Trace", "Accept", "Authorization", "Host"].map((name) => parameter(name, "header"));
    const { sent, input } = await connected(withParameters("/a", ...headers, parameter("theme", "cookie")));
    expect(Object.keys(input("get_it").properties)).toEqual(["X_Trace", "theme"]);
    expect((await sent("get_it", { X_Trace: "t", theme: "dark" })).headers).toMatchObject({
      "x-trace": "t",
      cookie: "theme=dark",
    });
  });

  test.each([
    ["an undeclared placeholder", "/a/{id}", [], { id: "1" }, "/a/1"],
    ["a parameter without a placeholder", "/a", [parameter("id", "path")], {}, "/a"],
    ["a blank parameter", "/a", [parameter("", "header")], {}, "/a"],
    ["another spelling", "/a/{user_id}", [parameter("userId", "path")], { userId: "1" }, "/a/1"],
    ["a suffix that tells operations apart", "/a#shared", [], {}, "/a"],
    ["a query in the path", "/a?beta=true&q={q}", [], { q: "x y" }, "/a?beta=true&q=x%20y"],
    ["no leading slash", "@other.example/a", [], {}, "/@other.example/a"],
  ])("%s", async (_, path, parameters, args, url) => {
    expect((await (await connected(withParameters(path, ...parameters))).sent("get_it", args)).url).toBe(url);
  });

  test("an operation's parameter replaces its path's", async () => {
    const specs = withParameters("/a", parameter("n", "query", integer, { required: "true" }));
    specs["shop.json"].paths["/a"].parameters = [parameter("n", "query"), parameter("m", "query")];
    expect((await built(specs)).input("get_it")).toMatchObject({
      properties: { n: integer, m: string },
      required: ["n"],
    });
  });

  test("OpenAPI 3.2's methods and whole query strings", async () => {
    const form = { "application/x-www-form-urlencoded": { schema: object({ a: string, b: integer }) } };
    const specs = shop(
      { "QUERY /a": { operationId: "findThings", parameters: [{ name: "q", in: "querystring", content: form }] } },
      { openapi: "3.2.0" },
    );
    specs["shop.json"].paths["/a"].additionalOperations = { COPY: { operationId: "copyThings" } };
    const { sent, tool } = await connected(specs);
    expect([tool("find_things").effect, tool("find_things").binding.method]).toEqual(["read", "QUERY"]);
    expect((await sent("copy_things")).method).toBe("COPY");
    expect(tool("find_things").binding.parameters).toEqual({
      q: { in: "querystring", content_type: "application/x-www-form-urlencoded" },
    });
  });
});

describe("bodies", () => {
  test("form fields are validated arguments, nested as the spec says", async () => {
    const schema = object({ amount: integer, items: array(object({ price: string })) }, ["amount"]);
    const { sent, invoke } = await connected(
      withMedia(
        body(schema, "application/x-www-form-urlencoded", {
          encoding: { items: { style: "deepObject", explode: true } },
        }),
      ),
    );
    const { headers, text } = await sent("create_thing", { amount: 5, items: [{ price: "p1" }] });
    expect([headers["content-type"], decodeURIComponent(text)]).toEqual([
      "application/x-www-form-urlencoded",
      "amount=5&items[0][price]=p1",
    ]);
    expect((await invoke("create_thing", { amount: "x" })).error.code).toBe("invalid_arguments");
  });

  test("multipart fields and files", async () => {
    const { sent } = await connected(
      withMedia(body(object({ title: string, file: binary, more: array(binary) }), "multipart/form-data")),
    );
    const { headers, body: bytes } = await sent("create_thing", {
      title: "t",
      file: { base64: "AP8=", filename: "a.bin" },
      more: ["x", "y"],
    });
    const form = await new Response(bytes, { headers: { "content-type": headers["content-type"] } }).formData();
    expect([form.get("title"), form.get("file").name, form.getAll("more").length]).toEqual(["t", "a.bin", 2]);
    expect([...new Uint8Array(await form.get("file").arrayBuffer())]).toEqual([0, 255]);
  });

  test.each([
    ["a list", array(string), ["a"]],
    ["a number", integer, 1],
    ["a map", { type: "object", additionalProperties: integer }, { a: 1 }],
    ["a union", { oneOf: [object({ a: string }, ["a"]), object({ b: string }, ["b"])] }, { b: "x" }],
  ])("%s is the argument body", async (_, schema, value) => {
    expect((await (await connected(withBody(schema))).sent("create_thing", { body: value })).json()).toEqual(value);
  });

  test("raw bytes go with their declared type", async () => {
    const { headers, body: bytes } = await (await connected(withMedia(body(binary, "application/zip")))).sent(
      "create_thing",
      { body: { base64: "UEsD" } },
    );
    expect([headers["content-type"], bytes.toString("hex")]).toEqual(["application/zip", "504b03"]);
  });

  test.each([
    [["application/xml", "application/json"], "application/json"],
    [["application/json-patch+json", "application/merge-patch+json"], "application/merge-patch+json"],
    [["*/*"], "application/json"],
  ])("of %j, %s is sent", async (types, chosen) => {
    const content = Object.fromEntries(types.map((type) => [type, { schema: object({ a: string }) }]));
    expect(
      (await (await connected(withMedia({ content }))).sent("create_thing", { a: "x" })).headers["content-type"],
    ).toBe(chosen);
  });

  test("a tool keeps its media type when the spec adds a better one", async () => {
    const form = body(object({ a: string }), "application/x-www-form-urlencoded");
    const locked = (await built(withMedia(form))).catalog;
    const both = withMedia({ content: { ...form.content, ...body(object({ b: string })).content } });
    expect(Object.keys((await built(both, { locked })).input("create_thing").properties)).toEqual(["a"]);
  });

  test("an open body takes further fields, but none that it declares", async () => {
    const { sent, invoke } = await connected(withBody(object({ a: string }, [], { additionalProperties: string })));
    expect((await sent("create_thing", { a: "1", extra_fields: { b: "2" } })).json()).toEqual({ a: "1", b: "2" });
    expect((await invoke("create_thing", { extra_fields: { a: "2" } })).error.code).toBe("invalid_arguments");
  });

  test("an optional body is left out whole, or needs its required fields", async () => {
    const { sent, invoke } = await connected(
      withMedia({ ...body(object({ a: string, b: string }, ["a"])), required: false }),
    );
    expect((await sent("create_thing")).text).toBe("");
    expect((await invoke("create_thing", { b: "x" })).error.message).toContain("Give a.");
  });

  test("a body that may be null is optional", async () => {
    const { content } = body({ anyOf: [object({ a: string }, ["a"]), { type: "null" }] });
    expect((await (await connected(withMedia({ content }))).sent("create_thing")).text).toBe("");
  });

  test("a union that only says which fields are needed leaves the body flat", async () => {
    const { sent, invoke } = await connected(
      withBody(object({ a: string, b: string }, [], { oneOf: [{ required: ["a"] }, { required: ["b"] }] })),
    );
    expect((await sent("create_thing", { b: "x" })).text).toBe('{"b":"x"}');
    expect((await invoke("create_thing", {})).error.message).toContain("Give a or b.");
    expect((await invoke("create_thing", { a: "x", b: "x" })).error.message).toContain("only one of");
  });

  test("defaults are not sent, and long integers keep every digit", async () => {
    const { sent } = await connected(
      withBody(object({ id: { type: "integer", format: "int64" }, state: { ...string, default: "new" } })),
    );
    expect((await sent("create_thing", '{"id":9007199254740993}')).text).toBe('{"id":9007199254740993}');
  });
});

describe("Swagger 2.0", () => {
  const swagger = (operation, more = {}) => ({
    "shop.json": { swagger: "2.0", paths: { "/a": { post: { operationId: "sendIt", ...operation } } }, ...more },
  });
  const list = (name, place, collectionFormat) => ({ name, in: place, type: "array", items: string, collectionFormat });

  test("lists are comma-separated unless collectionFormat says otherwise", async () => {
    const { sent } = await connected(
      swagger({
        parameters: [list("a", "query"), list("b", "query", "multi"), list("c", "query", "tsv"), list("d", "formData")],
      }),
    );
    const { url, text } = await sent("send_it", { a: ["1", "2"], b: ["1", "2"], c: ["1", "2"], d: ["1", "2"] });
    expect([url, decodeURIComponent(text)]).toEqual(["/a?a=1,2&b=1&b=2&c=1%092", "d=1,2"]);
  });

  test("a body parameter, definitions and x-nullable", async () => {
    const definitions = { Thing: object({ a: { ...string, "x-nullable": true } }, ["a"]) };
    const { sent, input } = await connected(
      swagger(
        { parameters: [{ name: "thing", in: "body", schema: { $ref: "#/definitions/Thing" } }] },
        { definitions },
      ),
    );
    expect(input("send_it").required).toEqual(["a"]);
    expect((await sent("send_it", { a: null })).text).toBe('{"a":null}');
  });

  test("a file makes the form multipart", async () => {
    const { sent } = await connected(
      swagger({ parameters: [{ name: "file", in: "formData", type: "file", required: true }] }),
    );
    expect((await sent("send_it", { file: "hello" })).text).toMatch(/name="file"; filename=.*hello/s);
  });
});

describe("replies", () => {
  const answering = (schema, type, bytes) =>
    connected(shop({ "GET /a": { responses: reply(schema, type) } }), {
      handler: (_, response) => response.setHeader("content-type", type).end(bytes),
    });

  test("an image comes as bytes with its media type", async () => {
    const { invoke, requests } = await answering(binary, "image/png", Buffer.from([0x89, 0x50, 0]));
    expect((await invoke("get_a")).data).toEqual({ base64: "iVAA", content_type: "image/png" });
    expect(requests[0].headers.accept).toBe("image/png");
  });

  test.each([
    ["a long integer", object({ id: integer }), '{"id":9007199254740993}', { id: "9007199254740993" }],
    ["a null that the spec does not allow", object({ name: string }), '{"name":null}', { name: null }],
    ["a list", array(string), '["a"]', ["a"]],
    ["nothing", string, "", null],
  ])("%s is returned", async (_, schema, text, data) => {
    expect(await (await answering(schema, "application/json", text)).invoke("get_a")).toMatchObject({ ok: true, data });
  });

  test("a reply of 1 MB is capped for the model", async () => {
    const result = await (
      await answering(array(string), "application/json", JSON.stringify(Array(100_000).fill("12345678")))
    ).invoke("get_a");
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(16_384);
    expect(result.truncated.cuts[0].total).toBe(100_000);
  });

  test.each([
    ["pageToken", { nextPageToken: "t2" }, "t2"],
    ["cursor", { response_metadata: { next_cursor: "t2" } }, "t2"],
    ["starting_after", { has_more: true, data: [{ id: "t1" }, { id: "t2" }] }, "t2"],
    ["cursor", { cursor: "this page's own" }, undefined],
  ])("paging by %s is inferred from %j", async (name, data, next) => {
    const schemaOf = (value) =>
      Array.isArray(value)
        ? array(schemaOf(value[0]))
        : typeof value === "object"
          ? object(Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, schemaOf(inner)])))
          : { type: typeof value };
    const specs = shop({ "GET /a": { parameters: [parameter(name, "query")], responses: reply(schemaOf(data)) } });
    expect((await (await connected(specs, { handler: () => data })).invoke("get_a")).next_page?.[name]).toBe(next);
  });
});
