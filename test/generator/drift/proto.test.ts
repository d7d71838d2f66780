import { expect, test } from "vitest";
import { drift } from "./support.js";

const spec = ({
  request = "string id = 1;",
  reply = "string id = 1;",
  more = "",
  method = "GetOrder",
  overrides = "",
}) => ({
  "shop.proto": `syntax = "proto3"; package shop;
    import "google/protobuf/wrappers.proto";
    service Shop { rpc ${method}(Ask) returns (Order); }
    message Ask { ${request} }
    message Order { ${reply} }
    ${more}`,
  "reach.overrides.yaml": overrides && `apis: { shop: { tools: { shop.Shop/GetOrder: { ${overrides} } } } }`,
});
const request = (fields, rest = {}) => spec({ request: fields, ...rest });
const reply = (fields, rest = {}) => spec({ reply: fields, ...rest });
const state = (values) => reply("State state = 1;", { more: `enum State { NONE = 0; ${values} }` });
const item = (fields, overrides = "") =>
  reply("repeated Item items = 1;", { more: `message Item { ${fields} }`, overrides });

test.each([
  [
    "a field number",
    request("string id = 1;"),
    request("string id = 2;"),
    ['breaking field-number-changed: The request field "id" changed its field number from 1 to 2.'],
  ],
  [
    "a number deep in a reply",
    item("string sku = 1;"),
    item("string sku = 3;"),
    ['breaking field-number-changed: The reply field "items[].sku" changed its field number from 1 to 3.'],
  ],
  [
    "a number inside the shape",
    item("string sku = 1;", "result_shape: ['items[].sku']"),
    item("string sku = 3;", "result_shape: ['items[].sku']"),
    ['breaking field-number-changed: The reply field "items[].sku" changed its field number from 1 to 3.'],
  ],
  [
    "a number outside the shape",
    item("string sku = 1; int32 n = 2;", "result_shape: ['items[].sku']"),
    item("string sku = 1; int32 n = 3;", "result_shape: ['items[].sku']"),
    [],
  ],
  [
    "a number that is not exposed",
    request("string id = 1; int32 n = 2;", { overrides: "expose: [id]" }),
    request("string id = 1; int32 n = 3;", { overrides: "expose: [id]" }),
    [],
  ],
  [
    "an enum value's number",
    state("OPEN = 1;"),
    state("OPEN = 2;"),
    ['breaking field-number-changed: The reply field "state" changed the number of its value OPEN from 1 to 2.'],
  ],
  [
    "a new enum value",
    state(""),
    state("OPEN = 1;"),
    ['risky result-enum-value-added: The result field "state" can now also be "OPEN".'],
  ],
  [
    "an encoding",
    request("int32 n = 1;"),
    request("sint32 n = 1;"),
    ['breaking wire-changed: The request field "n" changed its encoding from int32 to sint32.'],
  ],
  [
    "a new field",
    request("string id = 1;"),
    request("string id = 1; bool all = 2;"),
    ['safe input-field-added: The argument "all" (boolean, optional) was added.'],
  ],
  [
    "a removed field",
    reply("string id = 1; bool paid = 2;"),
    reply("string id = 1; reserved 2;"),
    ['breaking result-field-removed: The result field "paid" (boolean) was removed.'],
  ],
  [
    "a field that becomes a list",
    request("string id = 1;"),
    request("repeated string id = 1;"),
    ['breaking input-type-changed: The argument "id" changed its type from string to array.'],
  ],
  [
    "optional in a request",
    request("string id = 1;"),
    request("optional string id = 1;"),
    ['safe presence-changed: The request field "id" now has presence, which tells a zero value from a missing one.'],
  ],
  [
    "optional in a reply",
    reply("string id = 1;"),
    reply("optional string id = 1;"),
    ['risky result-became-optional: The result field "id" was required and is now optional.'],
  ],
  ["reordered fields", reply("string a = 1; string b = 2;"), reply("string b = 2; string a = 1;"), []],
  [
    "a renamed message",
    item("string sku = 1;"),
    reply("repeated Line items = 1;", { more: "message Line { string sku = 1; }" }),
    [],
  ],
  [
    "a renamed method",
    spec({}),
    spec({ method: "FindCart" }),
    [
      "breaking tool-removed: shop.Shop/GetOrder is no longer a tool.",
      "risky tool-added: shop.Shop/FindCart is a new tool (read).",
    ],
  ],
])("%s", async (_, before, after, lines) => {
  expect((await drift(before, after)).lines).toEqual(lines);
});

test.each([
  [
    "a move into a oneof",
    "string a = 1; string b = 2;",
    "oneof key { string a = 1; string b = 2; }",
    "is now in a oneof with b",
  ],
  [
    "a wrapper for a scalar",
    "string a = 1;",
    "google.protobuf.StringValue a = 1;",
    "from string to google.protobuf.StringValue",
  ],
  ["a double for a float", "float a = 1;", "double a = 1;", "from float to double"],
])("%s breaks the wire", async (_, before, after, words) => {
  const { lines } = await drift(request(before), request(after));
  expect(lines.filter((line) => line.startsWith("breaking wire-changed")).join()).toContain(words);
});

test.each([
  ["Kind", "string"],
  ["int64", "string"],
  ["sint64", "Kind"],
  ["map<int32, bool>", "map<string, bool>"],
])("%s and %s are both text in JSON, but not alike on the wire", async (...types) => {
  const more = "enum Kind { NONE = 0; }";
  for (const side of [request, reply]) {
    const [one, other] = types.map((type) => side(`${type} a = 1;`, { more }));
    expect((await drift(one, other)).rules).toContain("wire-changed");
    expect((await drift(other, one)).rules).toContain("wire-changed");
  }
});
