import { readFileSync } from "node:fs";
import fc from "fast-check";
import { dump } from "js-yaml";
import { describe, expect, test } from "vitest";
import { RULES } from "../../../generator/config/drift-rules.js";
import { LINT_RULES } from "../../../generator/config/lint-rules.js";
import { Validator } from "../../../runtime/contract/validation/validate.js";
import { built, repository } from "../../helpers/project.js";
import { array, body, integer, object, openapi, ref, reply, shop, string, withBody } from "../specs.js";
import { drift, returning, sending } from "./support.js";

const tagged = (kind, more = {}) => object({ kind: { enum: [kind] }, ...more }, ["kind"]);
const [cat, dog] = [tagged("cat", { lives: integer }), tagged("dog", { breed: string })];
const ab = object({ a: string, b: string });
const meanings = [1, 2].map((value) => ({ ...integer, enum: [value], description: `Level ${value}` }));
const split = { oneOf: [object({ a: string }), object({ b: string })] };

// Each kind of change: before, after, its level for an input and for a result, and its words.
const CHANGES = [
  ["field-added", object({ a: string }), ab, "safe", "safe", '"x.b" (string, optional) was added'],
  [
    "required-field-added",
    object({ a: string }),
    { ...ab, required: ["b"] },
    "breaking",
    "safe",
    '"x.b" (string, required) was added',
  ],
  ["field-removed", ab, object({ a: string }), "breaking", "breaking", '"x.b" (string) was removed'],
  ["field-moved", ab, object({ data: ab }), "breaking", "breaking", '"x" now has a and b inside "data"'],
  ["became-required", ab, { ...ab, required: ["a"] }, "breaking", "safe", '"x.a" was optional and is now required'],
  ["became-optional", { ...ab, required: ["a"] }, ab, "safe", "breaking", '"x.a" was required and is now optional'],
  ["became-nullable", string, { ...string, nullable: true }, "safe", "breaking", '"x" can now be null'],
  ["became-non-null", { ...ab, nullable: true }, ab, "breaking", "safe", '"x" can no longer be null'],
  [
    "type-changed",
    array(string),
    array(integer),
    "breaking",
    "breaking",
    '"x[]" changed its type from string to integer',
  ],
  ["type-narrowed", { type: "number" }, integer, "breaking", "safe", '"x" changed its type from number to integer'],
  ["type-widened", string, {}, "safe", "breaking", '"x" changed its type from string to any'],
  ["enum-value-added", { enum: ["a"] }, { enum: ["b", "a"] }, "safe", "risky", '"x" can now also be "b"'],
  ["enum-value-removed", { enum: [1, 2] }, { enum: [2] }, "breaking", "safe", '"x" can no longer be 1'],
  [
    "variant-added",
    { oneOf: [tagged("bird"), cat] },
    { oneOf: [tagged("bird"), dog, cat] },
    "safe",
    "breaking",
    '"x" can now also have the form with kind "dog"',
  ],
  [
    "variant-removed",
    { oneOf: [tagged("bird"), dog, cat] },
    { oneOf: [tagged("bird"), dog] },
    "breaking",
    "safe",
    '"x" no longer has the form with kind "cat"',
  ],
  [
    "became-exclusive",
    ab,
    split,
    "breaking",
    "safe",
    '"x" must now match exactly one of 2 forms that overlap, so that a value which fits several is refused',
  ],
  [
    "became-inclusive",
    split,
    { anyOf: split.oneOf },
    "safe",
    "risky",
    '"x" may now match several of its forms at once',
  ],
  [
    "constraint-tightened",
    { ...string, maxLength: 9 },
    { ...string, maxLength: 5 },
    "breaking",
    "safe",
    '"x" changed its maxLength from 9 to 5',
  ],
  ["constraint-loosened", { ...integer, minimum: 1 }, integer, "safe", "risky", '"x" no longer has minimum 1'],
  [
    "constraint-changed",
    { ...string, pattern: "^a" },
    { ...string, pattern: "^b" },
    "risky",
    "risky",
    '"x" changed its pattern from "^a" to "^b"',
  ],
  [
    "closed",
    ab,
    { ...ab, additionalProperties: false },
    "breaking",
    "safe",
    '"x" can no longer have undeclared fields',
  ],
  ["opened", { ...ab, additionalProperties: false }, ab, "safe", "safe", '"x" can now have undeclared fields'],
  [
    "default-changed",
    { ...integer, default: 1 },
    { ...integer, default: 2 },
    "risky",
    "safe",
    '"x" changed its default from 1 to 2',
  ],
  ["deprecated", string, { ...string, deprecated: true }, "risky", "risky", '"x" is now deprecated'],
  [
    "description-changed",
    { ...string, description: "Old." },
    { ...string, description: "New." },
    "risky",
    "safe",
    '"x" changed its description from "Old." to "New."',
  ],
];

// The OpenAPI reader keeps no defaults in replies.
const protoReplying = (x) => ({
  "shop.proto": `syntax = "proto2"; service S { rpc GetX(A) returns (B); } message A {}
    message B { optional int32 x = 1 [default = ${x.default}]; }`,
});

test.each(CHANGES)("%s is judged both ways", async (kind, before, after, input, result, words) => {
  expect((await drift(sending(before), sending(after))).lines).toEqual([
    `${input} input-${kind}: The argument ${words}.`,
  ]);
  const replying = kind === "default-changed" ? protoReplying : returning;
  expect((await drift(replying(before), replying(after))).lines).toEqual([
    `${result} result-${kind}: The result field ${words}.`,
  ]);
});

test("every input rule has its mirror for results, and a case above", () => {
  const kinds = (direction) =>
    Object.values(RULES)
      .filter((rule) => rule.id.startsWith(`${direction}-`))
      .map(({ id }) => id.slice(direction.length + 1));
  expect(kinds("input")).toEqual(kinds("result"));
  expect(CHANGES.map(([kind]) => kind)).toEqual(kinds("input"));
});

test("the manual has every rule at its level", () => {
  const manual = (page) => readFileSync(repository(`docs/reference/${page}.md`), "utf8").replace(/ +/g, " ");
  for (const [kind, , , input, result] of CHANGES)
    expect(manual("drift").replace(/ \(.*?\)/g, "")).toContain(`| \`${kind}\` | ${input} | ${result} |`);
  for (const { id, level } of Object.values(RULES)) {
    if (!/^(input|result)-/.test(id)) expect(manual("drift")).toContain(`| \`${id}\` | ${level} |`);
  }
  for (const [id, { level, cost }] of Object.entries(LINT_RULES))
    expect(manual("lint")).toContain(`| \`${id}\` | ${level} | ${cost} |`);
});

describe("another spelling is no drift", () => {
  test.each([
    ["a $ref", ab, ref("Ab")],
    ["allOf", ab, { allOf: [ref("A"), object({ b: string })] }],
    ["a renamed schema", ref("Ab"), ref("Twin")],
    ["a reordered union", { oneOf: [cat, dog] }, { oneOf: [ref("Dog"), cat] }],
    ["a nested union", { anyOf: [string, integer, cat] }, { anyOf: [{ anyOf: [cat, integer] }, string] }],
    ["constants for an enum", { enum: ["a", "b"] }, { oneOf: [{ enum: ["b"] }, { enum: ["a"] }] }],
    ["reordered meanings", { oneOf: meanings }, { oneOf: meanings.toReversed() }],
    ["a nullable reference", { ...ab, nullable: true }, { allOf: [ref("Ab")], nullable: true }],
    ["an exclusive whole bound", { ...integer, minimum: 1 }, { ...integer, minimum: 0, exclusiveMinimum: true }],
    ["a bound that bounds nothing", string, { ...string, minLength: 0 }],
    [
      "fields hoisted out of branches",
      { anyOf: [tagged("a", { id: string }), tagged("b", { id: string })] },
      { ...object({ id: string }), anyOf: [tagged("a"), tagged("b")] },
    ],
  ])("%s", async (_, before, after) => {
    const schemas = { Ab: ab, Twin: ab, A: object({ a: string }), Dog: dog };
    for (const spec of [sending, returning])
      expect((await drift(spec(before, schemas), spec(after, schemas))).lines).toEqual([]);
  });
});

test("a new result field inside allOf is safe", async () => {
  const spec = (more) => returning({ allOf: [ref("A"), object(more)] }, { A: object({ a: string }) });
  expect((await drift(spec({ b: string }), spec({ b: string, c: string }))).lines).toEqual([
    'safe result-field-added: The result field "x.c" (string, optional) was added.',
  ]);
});

test("a whole body that becomes overlapping branches has moved, not lost, its fields", async () => {
  expect((await drift(withBody(ab), withBody(split))).lines).toEqual([
    'breaking input-field-moved: The input now has a and b inside "body", which must match exactly one of 2 forms.',
  ]);
});

test("a change inside a reordered branch is found in that branch", async () => {
  const changed = { oneOf: [tagged("dog", { breed: integer }), cat] };
  expect((await drift(returning({ oneOf: [cat, dog] }), returning(changed))).lines).toEqual([
    'breaking result-type-changed: The result field "x.breed" changed its type from string to integer.',
  ]);
});

test("an object with nothing of the old one is one finding", async () => {
  const of = (...names) => object(Object.fromEntries(names.map((name) => [name, string])));
  expect((await drift(sending(of("a", "b", "c")), sending(of("d", "e", "f")))).lines).toEqual([
    'breaking input-type-changed: The argument "x" changed from an object with a, b, c to one with d, e, f.',
  ]);
});

test("fields may be called __proto__ and constructor", async () => {
  const spec = (type) =>
    returning(object(JSON.parse(`{"__proto__":{"type":"${type}"},"constructor":{"type":"${type}"}}`)));
  expect((await drift(spec("string"), spec("boolean"))).rules).toEqual(["result-type-changed", "result-type-changed"]);
});

test("a change at the end of a long cycle is one finding", async () => {
  const spec = (last) => {
    const links = Array.from({ length: 3000 }, (_, at) => [
      `S${at}`,
      object({ next: ref(`S${at + 1}`), first: ref("S0") }),
    ]);
    return returning(ref("S0"), { ...Object.fromEntries(links), S3000: object({ last }) });
  };
  const { findings } = await drift(spec(string), spec(integer));
  expect(findings.map(({ rule, places }) => [rule, places[0].path.length])).toEqual([["result-type-changed", 3002]]);
});

describe("properties", () => {
  const NAMES = ["One", "Two", "Three"];
  const { schema, record } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(string, integer, { type: "number", maximum: 5 }, { ...string, nullable: true }, {}),
      fc.subarray(["a", "b", "c"], { minLength: 1 }).map((values) => ({ ...string, enum: values })),
      fc.constantFrom(...NAMES).map(ref),
      tie("schema").map(array),
      tie("record"),
      fc
        .tuple(fc.constantFrom("anyOf", "oneOf"), fc.array(tie("schema"), { minLength: 2, maxLength: 3 }))
        .map(([key, all]) => ({ [key]: all })),
    ),
    record: fc
      .tuple(
        fc.dictionary(fc.constantFrom("p", "q", "r"), tie("schema"), { minKeys: 1, noNullPrototype: true }),
        fc.nat(2),
      )
      .map(([fields, count]) => object(fields, Object.keys(fields).slice(0, count))),
  }));
  const tables = fc.record(Object.fromEntries(NAMES.map((name) => [name, record])), { noNullPrototype: true });
  const settings = { numRuns: Number(process.env.REACH_PROPERTY_RUNS ?? 30), seed: 4 };

  function shuffled(value, random) {
    if (typeof value !== "object" || value === null) return value;
    const entries = Object.entries(value).map(([key, member]) => [random.next().value, key, shuffled(member, random)]);
    entries.sort(([a], [b]) => a - b);
    return Array.isArray(value)
      ? entries.map((entry) => entry[2])
      : Object.fromEntries(entries.map((entry) => entry.slice(1)));
  }

  test("a spec has no drift from itself, shuffled, renamed or as YAML", async () => {
    const property = fc.asyncProperty(
      schema,
      tables,
      fc.infiniteStream(fc.noBias(fc.nat())),
      async (x, schemas, random) => {
        const operation = { requestBody: body(object({ x })), responses: reply(x) };
        const spec = JSON.parse(
          JSON.stringify(openapi({ "POST /things": operation, "PUT /things": operation }, { schemas })),
        );
        const renamed = JSON.stringify(spec).replace(
          /\b(One|Two|Three)\b/g,
          (name) => NAMES[(NAMES.indexOf(name) + 1) % 3],
        );
        for (const after of [
          { "shop.json": spec },
          { "shop.json": renamed },
          { "shop.yaml": dump(shuffled(spec, random)) },
        ]) {
          expect((await drift({ "shop.json": spec }, after)).lines).toEqual([]);
        }
      },
    );
    await fc.assert(property, settings);
  });

  test("a change has the same kinds for an input and a result, and is found in reverse too", async () => {
    const property = fc.asyncProperty(schema, schema, tables, async (a, b, schemas) => {
      const kinds = ({ rules }) => rules.map((rule) => rule.replace(/^(input|result)-/, "")).sort();
      const input = await drift(sending(a, schemas), sending(b, schemas));
      expect(kinds(await drift(returning(a, schemas), returning(b, schemas)))).toEqual(kinds(input));
      const reverse = await drift(returning(b, schemas), returning(a, schemas));
      expect(reverse.worst === "none").toBe(input.worst === "none");
    });
    await fc.assert(property, settings);
  });

  test("a change that refuses a value which was fine is never called safe", async () => {
    const scalars = [null, true, 1, 9, 0.5, "a", "c", "z"];
    const values = [
      ...scalars,
      ...scalars.flatMap((one) => [[one], { p: one }, { q: one }, { p: one, q: one, r: one }]),
      [],
      {},
    ];
    const property = fc.asyncProperty(schema, schema, tables, async (a, b, schemas) => {
      const [before, after] = [sending(a, schemas), sending(b, schemas)];
      const [old, now] = [(await built(before)).catalog, (await built(after)).catalog].map(({ apis, tools }) => {
        const validator = new Validator(apis[0].schemas);
        return (x) => validator.accepts(tools[0].input, { x });
      });
      // An undeclared field that gains a type is a new field, which nobody was told to send.
      const { worst, rules } = await drift(before, after);
      if (worst === "breaking" || rules.includes("input-field-added")) return;
      expect(values.filter((value) => old(value) && !now(value))).toEqual([]);
    });
    await fc.assert(property, settings);
  });
});

test("a change to a shared schema is one finding, with each tool's own path", async () => {
  const spec = (total) =>
    shop(
      {
        "GET /order": { operationId: "getOrder", responses: reply(ref("Order")) },
        "GET /orders": { operationId: "listOrders", responses: reply(object({ items: array(ref("Order")) })) },
        "GET /ping": { operationId: "getPing", responses: reply(string) },
      },
      { schemas: { Order: object({ total }) } },
    );
  const { findings, tools } = await drift(spec(integer), spec(string));
  expect(tools).toEqual([["get_order", "list_orders"]]);
  expect(findings[0]).toMatchObject({ before: "integer", after: "string", advice: "Read the new type." });
});
