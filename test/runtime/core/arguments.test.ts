import { describe, expect, test } from "vitest";
import { BYTES_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import { integer, object, setUp, string, write } from "../support.js";

const ref = (name) => ({ $ref: `#/$defs/${name}` });
const closed = (properties, required = []) => object(properties, { required, additionalProperties: false });
const card = closed({ type: { const: "card" }, number: string }, ["type", "number"]);
const bank = closed({ type: { const: "bank" }, iban: string }, ["type", "iban"]);

/** The body that is sent for `{"v": json}`, or the problem that is reported. */
async function outcome(schema, json, schemas = {}) {
  const { invoke, bodies } = await setUp([write("put", { v: schema })], { schemas });
  const result = await invoke("put", `{"v":${json}}`);
  if (result.ok) return bodies()[0].slice('{"v":'.length, -1);
  expect([result.error.code, bodies()]).toEqual(["invalid_arguments", []]);
  return result.error.message.replace(" Fix the arguments and call put again.", "");
}

test.each([
  [integer, '"10"', "10"],
  [integer, "10.5", "v must be an integer, not a fraction."],
  [integer, '"10.5"', "v must be an integer, not a string."],
  [integer, '"007"', "v must be an integer, not a string."],
  [integer, '""', "v must be an integer, not a string."],
  [integer, "9007199254740993", "9007199254740993"],
  [integer, '"-9007199254740993"', "-9007199254740993"],
  [integer, "1e30", "v is too large to be exact as a number. Pass its digits as a string."],
  [{ type: "integer", maximum: 100 }, "9007199254740993", "v must be <= 100."],
  [{}, "[9007199254740993]", "[9007199254740993]"],
  [
    { type: "array", items: integer, uniqueItems: true },
    "[9007199254740993,9007199254740992]",
    "[9007199254740993,9007199254740992]",
  ],
  [{ type: "array", uniqueItems: true }, '[{"valueOf":1},{"valueOf":1}]', "v must not repeat an item."],
  [{ type: "number" }, '"1.5"', "1.5"],
  [{ type: "number", multipleOf: 0.01 }, "19.99", "19.99"],
  [string, "2025070812345678901", '"2025070812345678901"'],
  [string, "1.10", "v must be a string, not a fraction."],
  [string, "null", "v must be a string, not null. Leave it out if it has no value."],
  [{ type: ["string", "integer"] }, '"10"', '"10"'],
  [{ type: "boolean" }, '"false"', "false"],
  [{ type: "boolean" }, "1", "v must be a boolean, not a number."],
  [{ enum: [1, 2] }, '"2"', "2"],
  [{ enum: ["open", "closed"] }, '"Open"', 'v must be "open" or "closed". Did you mean "open"?'],
  [object({ n: integer }), '"{\\"n\\":\\"1\\"}"', '{"n":1}'],
  [{ type: "array", items: string }, '"a,b"', "v must be an array, not a string."],
  [object({ a: { ...integer, default: 1 }, b: { ...integer, default: 2 } }, { required: ["a"] }), "{}", '{"a":1}'],
  [closed({ constructor: string }, ["constructor"]), "{}", "v.constructor is required."],
  [object({ toString: string }), '{"__proto__":{"a":1}}', '{"__proto__":{"a":1}}'],
  [{ ...string, format: "date-time" }, '"today"', "v must be an RFC 3339 time such as 2025-07-08T09:30:00Z."],
  [{ ...string, format: "uri" }, '"/relative/{x}"', '"/relative/{x}"'],
  [{ ...string, pattern: "^(a+)+$" }, `"${"a".repeat(5000)}!"`, 'v must match pattern "^(a+)+$".'],
  [{ ...string, pattern: "^(?!x)\\w+$" }, '"xy"', 'v must match pattern "^(?!x)\\w+$".'],
  [{ ...string, pattern: "([" }, '"a"', '"a"'],
  [
    { ...string, pattern: "^(?=a)(a+)+$" },
    `"${"a".repeat(60)}!"`,
    "Checking a value against the pattern ^(?=a)(a+)+$ took too long. Send a shorter value that matches it.",
  ],
  [BYTES_SCHEMA, '"/app/foo"', '"L2FwcC9mb28="'],
  [BYTES_SCHEMA, '{"base64":"_w"}', '"/w=="'],
  [BYTES_SCHEMA, '{"base64":"a$b="}', "v.base64 is not base64."],
  [{ allOf: [object({ k: BYTES_SCHEMA }), object({ k: BYTES_SCHEMA })] }, '{"k":"a"}', '{"k":"YQ=="}'],
  [{ anyOf: [integer, { type: "null" }] }, '"3"', "3"],
  [{ anyOf: [integer, { type: "boolean" }] }, "[]", "v must be an integer or a boolean, not an array."],
  [
    { oneOf: [card, bank] },
    '{"type":"bank","number":"1"}',
    "v.iban is required. v.number is unknown. Use only type and iban.",
  ],
  [{ oneOf: [card, bank] }, '{"type":"crad"}', 'v.type must be "card" or "bank". Did you mean "card"?'],
  [{ oneOf: [object({ a: string }), object({ b: string })] }, '{"a":"x"}', '{"a":"x"}'],
  [
    { oneOf: [object({}, { required: ["a"] }), object({}, { required: ["b"] })] },
    '{"a":1,"b":2}',
    "v may have only one of: a; b.",
  ],
  [
    { anyOf: [closed({ a: string }, ["a"]), closed({ b: string }, ["b"])] },
    "{}",
    "v fits none of its forms. Fix one of these: (1) a is required. (2) b is required.",
  ],
  [
    {},
    `${"[".repeat(70)}${"]".repeat(70)}`,
    "The arguments are nested more than 64 levels deep. Send a flatter value.",
  ],
])("%j given %s", async (schema, json, expected) => {
  expect(await outcome(schema, json)).toBe(expected);
});

test("a value deep in overlapping recursive unions is checked once per level", async () => {
  const branch = (key) => object({ next: ref("Node"), [key]: string });
  const schemas = { Node: { anyOf: [branch("a"), branch("b"), integer] } };
  const nest = (leaf) => `${'{"next":'.repeat(50)}${leaf}${"}".repeat(50)}`;
  expect(await outcome(ref("Node"), nest('"7"'), schemas)).toBe(nest("7"));
  expect(await outcome(ref("Node"), nest("true"), schemas)).toMatch(
    /must be an object or an integer, not a boolean\.$/,
  );
});

test("all problems come at once, and their number is bounded", async () => {
  const tool = write("put", { order_id: string, list: { type: "array", items: integer } }, { required: ["order_id"] });
  const { invoke } = await setUp([tool]);
  expect((await invoke("put", { orderId: "1", list: ["x"] })).error.message).toBe(
    'order_id is required. orderId is unknown. Did you mean "order_id"? list[0] must be an integer, not a string. Fix the arguments and call put again.',
  );
  const { message } = (await invoke("put", { order_id: "1", list: Array(50_000).fill("x") })).error;
  expect(message).toContain("list[11] must be an integer, not a string. There are more problems.");
});

test.each([
  ['{"v": "secret', /^The arguments are not valid JSON( at position \d+)?\. Send one JSON object\.$/],
  ["[1]", /must be one JSON object/],
  [{ v: Number.NaN }, /^v has no JSON form/],
  [{ v: new Map() }, /^v has no JSON form/],
  [{ v: Array(100_001).fill(0) }, /more than 100000 values/],
])("unusable arguments %#", async (args, message) => {
  const { invoke } = await setUp([write("put", { v: {} })]);
  expect((await invoke("put", args)).error).toMatchObject({
    code: "invalid_arguments",
    message: expect.stringMatching(message),
  });
});

test("arguments are copied before the call returns to its caller", async () => {
  const tool = write("put", { n: integer, at: string });
  const { reach, bodies } = await setUp([tool]);
  const args = { n: 1, at: new Date(0), gone: undefined };
  const result = reach.call(tool, args);
  args.n = 2;
  await result;
  expect(bodies()).toEqual(['{"n":1,"at":"1970-01-01T00:00:00.000Z"}']);
});

describe("rules", () => {
  const tool = write(
    "put",
    {
      order_id: string,
      view: { enum: ["brief"] },
      state: string,
      lines: { type: "array", items: object({}) },
      meta: {},
    },
    {
      arguments: {
        id: { name: "order_id" },
        view: { enum: { brief: 1 } },
        filter: { hidden: true, fields: { state: { fields: { eq: { name: "state", lifted: true } } } } },
        lines: { list: true, fields: { qty: { name: "quantity" }, currency: { value: "EUR" } } },
        meta: { fields: { tenant: { from: "org.id", schema: integer } } },
        options: { hidden: true, always: true },
      },
    },
  );
  const context = { org: { id: "7" } };

  test("rename, translate, lift and pin", async () => {
    const { invoke, bodies } = await setUp([tool]);
    await invoke("put", { order_id: "1", view: "brief", state: "done", lines: [{ quantity: 2 }] }, context);
    await invoke("put", { meta: null }, context);
    expect(bodies().map((body) => JSON.parse(body))).toEqual([
      {
        id: "1",
        view: 1,
        filter: { state: { eq: "done" } },
        lines: [{ qty: 2, currency: "EUR" }],
        meta: { tenant: 7 },
        options: {},
      },
      { meta: { tenant: 7 }, options: {} },
    ]);
  });

  test.each([
    [{ meta: { tenant: 8 } }, context, "invalid_arguments", "meta.tenant cannot be given here."],
    [{ meta: "text" }, context, "invalid_arguments", "meta must be an object."],
    [{ meta: [] }, context, "invalid_arguments", "meta must be an object."],
    [{ lines: [{ qty: 1 }] }, context, "invalid_arguments", "lines[0].qty cannot be given here."],
    [{}, {}, "denied", "put needs context.org.id, which is missing."],
    [{}, { org: { id: "x" } }, "denied", "put needs context.org.id, which must be an integer"],
  ])("refuse %j for %j", async (args, caller, code, message) => {
    const { invoke, requests } = await setUp([tool]);
    expect((await invoke("put", args, caller)).error).toMatchObject({
      code,
      message: expect.stringContaining(message),
    });
    expect(requests).toEqual([]);
  });
});

test("choices are told in the caller's names", async () => {
  const choices = [{ options: [["id"], ["owner", "repo"]], required: true, exclusive: true }];
  const more = { choices, arguments: { id: { name: "repo_id" } } };
  const { invoke } = await setUp([write("put", { repo_id: string, owner: string, repo: string }, more)]);
  expect((await invoke("put", { owner: "a" })).error.message).toMatch(/^Give repo_id or owner with repo\./);
  expect((await invoke("put", { repo_id: "1", owner: "a", repo: "b" })).error.message).toMatch(/^Give only one of/);
  expect((await invoke("put", { repo_id: "1", owner: "a" })).ok).toBe(true);
});

test("many short texts under a pattern that needs a clock are all checked, whatever lies beside them", async () => {
  const texts = (pattern) => ({ type: "array", items: { ...string, pattern } });
  const schema = object({ note: string, names: texts("^(?!\\s*$).+"), ids: texts("^(?=a)(a+)+\\d+$") });
  const numbered = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}${index}`);
  const value = { note: `${"a".repeat(60)}!`, names: numbered("n", 10_000), ids: numbered("a", 100) };
  expect(await outcome(schema, JSON.stringify(value))).toBe(JSON.stringify(value));
  value.names[9000] = " ";
  expect(await outcome(schema, JSON.stringify(value))).toBe('v.names[9000] must match pattern "^(?!\\s*$).+".');
});
