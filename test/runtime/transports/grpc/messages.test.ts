import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { field, hex, kinds, reply, served } from "./harness.js";

const ZEROS = {
  displayName: "",
  big: "0",
  huge: "0",
  flag: false,
  ratio: 0,
  blob: "",
  color: "COLOR_UNSPECIFIED",
  deltas: [],
  byFlag: {},
  byId: {},
  keys: {},
  "odd-name": "",
};

describe("a value goes out as these bytes, and comes back as it was", () => {
  test.each([
    ["text", { displayName: "é" }, "0a02c3a9"],
    ["the least int64", { big: "-9223372036854775808" }, "10 80808080808080808001"],
    ["the greatest uint64", { huge: "18446744073709551615" }, "18 ffffffffffffffffff01"],
    ["a float", { ratio: 0.1 }, "2d cdcccc3d"],
    ["text that is also base64", { blob: "/app/foo" }, "3208 2f6170702f666f6f"],
    ["bytes", { blob: { base64: "AP8=" } }, "3202 00ff"],
    ["an enum", { color: "RED" }, "3801"],
    ["zeros without presence", { flag: false, big: "0", displayName: "", blob: "" }, ""],
    ["a zero with presence", { count: 0 }, "4000"],
    ["a zero in a oneof", { number: 0 }, "7000"],
    ["a packed list", { deltas: [-1, 1] }, "4a02 0102"],
    ["a map with bool keys", { byFlag: { false: "n", true: "y" } }, "5205 0800 12016e 5205 0801 120179"],
    ["a map of bytes with int64 keys", { byId: { "9007199254740993": "a" } }, "5a0c 08 8180808080808010 120161"],
    ["a field named like its type", { node: { children: { nodes: [{ leaf: "a" }] } } }, "7a07 1205 0a03 0a0161"],
    ["a time", { at: "1970-01-01T00:00:01.000000002Z" }, "820104 0801 1002"],
    ["a duration", { wait: "1.500s" }, "8a0108 0801 1080cab5ee01"],
    ["a field mask", { readMask: "displayName,a.b" }, "920113 0a0c646973706c61795f6e616d65 0a03612e62"],
    ["a Struct", { extra: { a: [true] } }, "9a010d 0a0b 0a0161 1206 3204 0a02 2001"],
    ["a null Value", { anything: null }, "a20102 0800"],
    ["wrapped bytes", { wrapped: "hi" }, "b20104 0a026869"],
  ])("%s", async (_, args, bytes) => {
    const { invoke, requests } = await kinds();
    expect((await invoke("get_thing", args)).data).toEqual({ ...ZEROS, ...args });
    expect(requests[0].bytes).toEqual(hex(bytes));
  });
});

test("a 64-bit integer keeps its digits as a number in JSON text, and is refused once it has lost them", async () => {
  const { invoke } = await kinds();
  expect((await invoke("get_thing", '{"big": 9007199254740993, "huge": 7}')).data).toMatchObject({
    big: "9007199254740993",
    huge: "7",
  });
  expect((await invoke("get_thing", { big: 2 ** 60 })).error.message).toContain("Pass its digits as a string");
});

test("any int64 and any JSON survive the trip", async () => {
  const { invoke } = await kinds();
  const json = fc.jsonValue({ maxDepth: 3 }).filter((value) => !/\d{16}/.test(JSON.stringify(value)));
  const survives = fc.asyncProperty(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), json, async (big, anything) => {
    const args = JSON.parse(JSON.stringify({ big: String(big), anything }));
    expect((await invoke("get_thing", args)).data).toEqual({ ...ZEROS, ...args });
  });
  await fc.assert(survives, { seed: 3, numRuns: 40 });
});

test("a message that holds a list of itself through a oneof encodes at depth", async () => {
  const { invoke } = await kinds();
  let node = { leaf: "end" };
  for (let level = 0; level < 18; level++) node = { children: { nodes: [node] } };
  expect((await invoke("get_thing", { node })).data.node).toEqual(node);
});

test("a map key may be __proto__", async () => {
  const { invoke } = await kinds();
  const { data } = await invoke("get_thing", '{"keys": {"__proto__": {"name": "x"}}}');
  expect(JSON.stringify(data.keys)).toBe('{"__proto__":{"name":"x"}}');
});

test("fields and enum values may be named like an object's own members", async () => {
  const { invoke } = await served({
    "odd.proto": `syntax = "proto3"; service S { rpc GetM(M) returns (M); } enum E { valueOf = 0; hasOwnProperty = 1; }
      message M { repeated string constructor = 1; string toString = 2; string toJSON = 3; E e = 4; }`,
  });
  const args = { constructor: ["a"], toString: "b", toJSON: "c", e: "hasOwnProperty" };
  expect(JSON.stringify((await invoke("get_m", args)).data)).toBe(JSON.stringify(args));
});

test("a credential that a reply holds as bytes is not shown", async () => {
  const { invoke } = await kinds({
    handler: reply(field(6, "a s3cret-token")),
    env: { REACH_KINDS_TOKEN: "s3cret-token" },
  });
  expect((await invoke("get_thing")).data.blob).toBe("a [redacted]");
});

test("a JSON name that providers refuse has another as an argument", async () => {
  const { invoke } = await kinds();
  expect((await invoke("get_thing", { odd_name: "x" })).data["odd-name"]).toBe("x");
});

test("a field mask may use the spec's own names", async () => {
  const { invoke } = await kinds();
  expect((await invoke("get_thing", { readMask: "display_name, big" })).data.readMask).toBe("displayName,big");
});

test("a request that is a well-known type is the argument body", async () => {
  const { invoke, requests } = await kinds();
  expect((await invoke("get_length", { body: "hi" })).data).toBe("hi");
  expect(requests[0].bytes).toEqual(hex("0a026869"));
});

describe("Any", () => {
  const url = (name) => `type.googleapis.com/${name}`;

  test("holds a message of the spec, whose bytes are text too", async () => {
    const { invoke, requests } = await kinds();
    const payload = { "@type": url("kinds.v1.Note"), body: "/app/foo", size: "3" };
    expect((await invoke("get_thing", { payload })).data.payload).toEqual(payload);
    const packed = Buffer.concat([field(1, url("kinds.v1.Note")), field(2, field(1, "/app/foo"), hex("1003"))]);
    expect(requests[0].bytes.subarray(3)).toEqual(packed);
  });

  test.each([
    [{ "@type": url("google.protobuf.Duration"), value: "2s" }],
    [{ "@type": url("google.protobuf.BytesValue"), value: "/app/foo" }],
    [{ "@type": url("other.Unknown"), value: { base64: "CAE=" } }],
  ])("carries %j", async (payload) => {
    const { invoke } = await kinds();
    expect((await invoke("get_thing", { payload })).data.payload).toEqual(payload);
  });
});

test.each([
  [{ word: "a", number: 0 }, "Give only one of word and number."],
  [{ node: { leaf: "a", children: {} } }, "node: it may have only one of leaf and children."],
  [{ node: { children: { nodes: [{ leaf: "", children: {} }] } } }, "node: children.nodes[0] may have only one of"],
  [{ big: "9223372036854775808" }, "big: it must be a valid int64."],
  [{ big: "abc" }, "big must match"],
  [{ count: 2 ** 31 }, "count: it must be a valid int32."],
  [{ color: "BLUE" }, 'color must be "COLOR_UNSPECIFIED" or "RED".'],
  [{ byFlag: { yes: "y" } }, 'byFlag.yes has a name that must be "true" or "false".'],
  [{ byId: { x: "y" } }, "byId.x has a name that must match"],
  [{ display_name: "a" }, 'Did you mean "displayName"?'],
  [{ at: "2025-07-08T09:30:00" }, "at: it must be an RFC 3339 time with a zone"],
  [{ at: { seconds: 1, nanos: 0 } }, "at must be a string, not an object. Give an RFC 3339 time"],
  [{ wait: "5m" }, 'wait: it must be seconds with the suffix "s"'],
  ['{"extra": {"id": 9007199254740993}}', "extra: it would lose digits"],
  [{ payload: { body: "x" } }, 'names its message in "@type"'],
  [{ payload: { "@type": "a/kinds.v1.Nope", body: "x" } }, 'has a "@type" that the spec lacks'],
  [{ payload: { "@type": "a/kinds.v1.Note", bdy: "x" } }, 'payload: bdy is unknown. Did you mean "body"?'],
  [{ payload: { "@type": "a/kinds.v1.Note", size: "x" } }, "payload: size must be a valid int64."],
])("%j is refused before anything is sent", async (args, message) => {
  const { invoke, requests } = await kinds();
  const { error } = await invoke("save_thing", args);
  expect(error).toMatchObject({ code: "invalid_arguments", message: expect.stringContaining(message) });
  expect(requests).toEqual([]);
});

test("a reply from a newer server is still read", async () => {
  // An enum value and a field that the spec lacks, an unpacked list, and a time out of range.
  const { invoke } = await kinds({ handler: reply(hex("3809 f80701 4802 4804 82010a 08ffffffffffffffff7f")) });
  expect((await invoke("get_thing")).data).toEqual({ ...ZEROS, color: 9, deltas: [1, 2], at: null });
});

test("a write whose reply leaves out a false `success` has failed", async () => {
  const spec = 'syntax = "proto3"; service S { rpc Pay(M) returns (M); } message M { bool success = 1; }';
  const { invoke } = await served({ "pay.proto": spec });
  expect((await invoke("pay", { success: false })).error.code).toBe("upstream_error");
});

test("proto2 has presence, required fields, expanded lists, groups and extensions", async () => {
  const { invoke, requests, input } = await served({
    "old.proto": `package old; service S { rpc GetM(M) returns (M); }
      message M {
        required int32 id = 1; optional int32 size = 2 [default = 5]; repeated int32 ids = 3;
        optional group Part = 4 { optional bool on = 5; }
        extensions 10 to 20;
      }
      extend M { optional int32 more = 10; }`,
  });
  expect(input("get_m")).toMatchObject({ required: ["id"], properties: { size: { default: 5 } } });
  const { data } = await invoke("get_m", { id: 0, ids: [1, 2], part: { on: false }, old_more: 1 });
  expect(requests[0].bytes).toEqual(hex("0800 1801 1802 23 2800 24 5001"));
  expect(data).toEqual({ id: 0, ids: [1, 2], part: { on: false }, "[old.more]": 1 });
});

test.each(["2023", "2024"])("edition %s follows its features", async (edition) => {
  const { invoke, requests } = await served({
    "new.proto": `edition = "${edition}"; option features.repeated_field_encoding = EXPANDED;
      service S { rpc GetM(M) returns (M); }
      message M {
        int32 a = 1; int32 b = 2 [features.field_presence = IMPLICIT]; repeated int32 c = 3;
        M d = 4 [features.message_encoding = DELIMITED];
      }`,
  });
  const { data } = await invoke("get_m", { a: 0, b: 0, c: [1], d: {} });
  expect(requests[0].bytes).toEqual(hex("0800 1801 2324"));
  expect(data).toEqual({ a: 0, b: 0, c: [1], d: { b: 0, c: [] } });
});
