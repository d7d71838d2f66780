import { describe, expect, test } from "vitest";
import { refusalOf, wire } from "./harness.js";

const FORM = "application/x-www-form-urlencoded";
const post = (content_type, body = {}, rest = {}) => ({ method: "POST", body: { content_type, ...body }, ...rest });
const textSent = async (binding, args) => (await wire(binding, args)).body.toString();

describe("JSON", () => {
  test("fields keep their wire names and every digit, beside a parameter of the same name", async () => {
    const binding = post(
      "application/json",
      { renamed: { body_id: "id" } },
      { path: "/{id}", parameters: { id: { in: "path" } } },
    );
    const { url, headers, body } = await wire(binding, { id: 1, body_id: 9007199254740993n, note: null });
    expect([url, headers["content-type"], `${body}`]).toEqual([
      "/1",
      "application/json",
      '{"id":9007199254740993,"note":null}',
    ]);
  });

  test.each([
    [{}, {}, ""],
    [{ required: true }, {}, "{}"],
    [{ argument: "body" }, { body: ["a"] }, '["a"]'],
    [{ argument: "body" }, { body: "a" }, '"a"'],
    [{ argument: "body" }, { body: null }, "null"],
    [
      { extra: { argument: "more", declared: ["a"] } },
      JSON.parse('{"a":1,"more":{"__proto__":2}}'),
      '{"a":1,"__proto__":2}',
    ],
  ])("%j with %j", async (body, args, expected) => {
    expect(await textSent(post("application/json", body), args)).toBe(expected);
  });

  test.each([
    ["application/json", "tenant"],
    ["application/json", "Tenant"],
    [FORM, "tenant[id]"],
  ])("an open %s body cannot repeat a declared field as %s", (type, key) => {
    const binding = post(type, { extra: { argument: "more", declared: ["tenant"] } });
    expect(refusalOf(binding, { more: { [key]: 1 } })).toMatchObject({ code: "invalid_arguments", argument: "more" });
  });
});

describe("forms", () => {
  const deep = { style: "deepObject" };
  test.each([
    [undefined, "a b", "f=a b"],
    [undefined, ["a", "b"], "f=a&f=b"],
    [undefined, { a: 1 }, 'f={"a":1}'],
    [undefined, null, "f="],
    [{ explode: false }, ["a", "b"], "f=a,b"],
    [{ explode: true }, { a: 1 }, "a=1"],
    [{ content_type: "application/json" }, ["a"], 'f=["a"]'],
    [{ file: true }, { base64: "aGk=" }, "f=hi"],
    [deep, [{ price: "p1", tax: ["t"] }, { price: "p2" }], "f[0][price]=p1&f[0][tax][0]=t&f[1][price]=p2"],
    [deep, { a: "", b: null, c: [], d: {} }, "f[a]=&f[b]=&f[c]="],
    [deep, [], "f="],
    [deep, "", "f="],
    [deep, {}, ""],
  ])("%j with %j", async (encoding, f, expected) => {
    expect(decodeURIComponent(await textSent(post(FORM, { encoding: { f: encoding } }), { f }))).toBe(expected);
  });

  test("a value cannot add a field", async () => {
    expect(await textSent(post(FORM), { a: "1&b=2+" })).toBe("a=1%26b%3D2%2B");
    const binding = post(FORM, { encoding: { a: { explode: true } } });
    expect(refusalOf(binding, { a: { b: 2 }, b: 1 })).toMatchObject({ argument: "a" });
  });
});

describe("multipart", () => {
  const upload = post("multipart/form-data", {
    encoding: { file: { file: true, content_type: "image/*" }, deep: { style: "deepObject" } },
  });

  test("parts have OpenAPI's default types, and files come last", async () => {
    const file = [{ base64: "aGk=", filename: '../up/"é".png', content_type: "image/png" }, "text"];
    const { headers, body } = await wire(upload, {
      file,
      n: 1,
      tags: ["a", "b"],
      meta: { a: 1 },
      deep: { k: "v" },
      no: null,
    });
    const [, boundary] = headers["content-type"].split("multipart/form-data; boundary=");
    const parts = [
      '"n"\r\n\r\n1',
      '"tags"\r\n\r\na',
      '"tags"\r\n\r\nb',
      '"meta"\r\nContent-Type: application/json\r\n\r\n{"a":1}',
      '"deep[k]"\r\n\r\nv',
      '"file"; filename="%22é%22.png"\r\nContent-Type: image/png\r\n\r\nhi',
      '"file"; filename="file"\r\nContent-Type: application/octet-stream\r\n\r\ntext',
    ].map((part) => `--${boundary}\r\nContent-Disposition: form-data; name=${part}\r\n`);
    expect(body.toString()).toBe(`${parts.join("")}--${boundary}--\r\n`);
  });

  test("another parser reads the same bytes back", async () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const { headers, body } = await wire(upload, { file: { base64: bytes.toString("base64") } });
    const form = await new Response(body, { headers }).formData();
    expect(Buffer.from(await form.get("file").arrayBuffer())).toEqual(bytes);
  });

  test.each([
    { base64: "not base64!" },
    { base64: "aGk=aGk=" },
    { base64: "aGkhx" },
    { base64: "aGk=", text: "hi" },
    { filename: "a.txt" },
    { text: "\udc00" },
    { text: "a", filename: "a\r\nX: 1" },
    { text: "a", filename: "a/.." },
    { text: "a", content_type: "a/b;\r\nX: 1" },
  ])("%j is refused", (file) => {
    expect(refusalOf(upload, { file })).toMatchObject({ code: "invalid_arguments", argument: "file" });
  });
});

describe("raw bodies", () => {
  test.each([
    ["application/zip", { base64: "UEsA/w==" }, "application/zip", Buffer.from([0x50, 0x4b, 0, 0xff])],
    ["application/octet-stream", { text: "a,b", content_type: "text/csv" }, "text/csv", "a,b"],
    ["text/plain; charset=iso-8859-1", "é", "text/plain; charset=utf-8", "é"],
    ["application/x-ndjson", [{ a: 1 }, 2], "application/x-ndjson", '{"a":1}\n2\n'],
    ["application/apply-patch+yaml", { kind: "Pod" }, "application/apply-patch+yaml", '{"kind":"Pod"}'],
  ])("%s", async (type, body, sentType, bytes) => {
    const request = await wire(post(type, { argument: "body" }), { body });
    expect([request.headers["content-type"], request.body]).toEqual([sentType, Buffer.from(bytes)]);
  });

  test("an object is not passed off as XML", () => {
    expect(refusalOf(post("application/xml", { argument: "body" }), { body: { a: 1 } }).message).toMatch(
      /document itself/,
    );
  });
});
