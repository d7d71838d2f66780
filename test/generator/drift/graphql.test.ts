import { buildSchema, findBreakingChanges, parse, validate } from "graphql";
import { expect, test } from "vitest";
import { built } from "../../helpers/project.js";
import { drift } from "./support.js";

const SDL = `
  type Query { order(id: ID!, view: View, limit: Int = 10): Order, search(filter: Filter!, tags: [String!]): [Hit!]!, node(id: ID!): Node }
  type Mutation { createOrder(input: OrderInput!): Order }
  interface Node { id: ID! }
  type Order implements Node { id: ID!, total: Int!, weight: Float, note: String, state: State!, buyer: Buyer, labels: [String!] }
  type Buyer implements Node { id: ID!, name: String! }
  type Note { text: String }
  type Unused { gone: Int, stays: Int }
  union Hit = Order | Buyer
  enum State { OPEN, PAID }
  enum View { BRIEF, FULL }
  input Filter { text: String, least: Int, and: [Filter!] }
  input OrderInput { sku: String!, address: Address!, gift: Boolean }
  input Address { city: String! }
`;

// What is replaced, by what, and the worst rule that it gives.
const EDITS = [
  [", node(id: ID!): Node", "", "tool-removed"],
  ["type Mutation {", "type Mutation { addNote: Note,", "tool-added"],
  ["note: String, ", "", "result-field-removed"],
  ["note: String", "note: String, colour: String", "result-required-field-added"],
  ["note: String", "note(language: String!): String", "result-field-removed"],
  ["note: String", "note(language: String): String", undefined],
  ["note: String", "note: String @deprecated", "field-deselected"],
  ["total: Int!", "total: String!", "result-type-changed"],
  ["total: Int!", "total: Float!", "result-type-widened"],
  ["weight: Float", "weight: Int", "result-type-narrowed"],
  ["total: Int!", "total: Int", "result-became-nullable"],
  ["note: String", "note: String!", "result-became-non-null"],
  ["OrderInput!): Order", "OrderInput!): Order!", "result-became-non-null"],
  ["labels: [String!]", "labels: [String]", "result-became-nullable"],
  ["labels: [String!]", "labels: String", "result-type-changed"],
  ["OPEN, PAID", "OPEN", "result-enum-value-removed"],
  ["OPEN, PAID", "OPEN, PAID, LOST", "result-enum-value-added"],
  ["Order | Buyer", "Order", "result-variant-removed"],
  ["Order | Buyer", "Order | Buyer | Note", "result-variant-added"],
  ["Buyer implements Node", "Buyer", "result-variant-removed"],
  ["view: View, ", "", "input-field-removed"],
  ["view: View", "view: View!", "input-became-required"],
  ["view: View", "view: View, shop: ID!", "input-required-field-added"],
  ["view: View", "view: View, shop: ID", "input-field-added"],
  ["view: View", "view: View, shop: Int! = 1", "input-field-added"],
  ["order(id: ID!", "order(id: ID", "input-became-optional"],
  ["order(id: ID!", "order(id: String!", "wire-changed"],
  ["limit: Int = 10", "limit: Float = 10", "input-type-widened"],
  ["limit: Int = 10", "limit: Int = 20", "input-default-changed"],
  ["tags: [String!]", "tags: [Int!]", "input-type-changed"],
  ["BRIEF, FULL", "FULL", "input-enum-value-removed"],
  ["BRIEF, FULL", "BRIEF, FULL, RAW", "input-enum-value-added"],
  ["text: String, least", "least", "input-field-removed"],
  ["least: Int", "least: Float", "input-type-widened"],
  ["gift: Boolean", "gift: Boolean!", "input-became-required"],
  ["city: String!", "city: String!, zip: String!", "input-required-field-added"],
  ["city: String!", 'city: String!, zip: String! = "0"', "input-field-added"],
  ["address: Address!", "address: Address", "input-became-optional"],
  [/OrderInput/g, "NewOrder", "wire-changed"],
];

test.each(EDITS)("%s to %s agrees with graphql", async (from, to, rule) => {
  const edited = SDL.replace(from, to);
  expect(edited).not.toBe(SDL);
  const { worst, rules, lines } = await drift({ "shop.graphql": SDL }, { "shop.graphql": edited });
  const isBreaking = findBreakingChanges(buildSchema(SDL), buildSchema(edited)).length > 0;
  expect(worst === "breaking", lines.join("\n")).toBe(isBreaking);
  expect(rule ? rules : [undefined, ...rules], lines.join("\n")).toEqual(
    rule ? expect.arrayContaining([rule]) : [undefined],
  );
});

test("a member that gains a field of its own is still a member", async () => {
  const sdl = (more) => `type Query { node: Node } interface Node { id: ID } type A implements Node { id: ID, a: Int }
    type B implements Node { id: ID ${more} } type C implements Node { id: ID }`;
  const { rules } = await drift({ "shop.graphql": sdl("") }, { "shop.graphql": sdl(", b: Int") });
  expect(rules).toEqual(["result-required-field-added"]);
});

const shaped = (sdl, shape) => ({
  "shop.graphql": sdl,
  "reach.overrides.yaml": `apis: { shop: { include: [Query.order], tools: { Query.order: { result_shape: ${shape} } } } }`,
});

test("what no tool selects is no drift, though graphql calls it breaking", async () => {
  const edited = SDL.replace("gone: Int, ", "").replace("note: String, ", "");
  expect(findBreakingChanges(buildSchema(SDL), buildSchema(edited))).toHaveLength(2);
  expect((await drift(shaped(SDL, "[total]"), shaped(edited, "[total]"))).lines).toEqual([]);
});

test.each(["{ sum: total }", "{ id: id, sum: total }"])(
  "a renamed field of the shape %s has its successor",
  async (shape) => {
    const { findings } = await drift(shaped(SDL, shape), shaped(SDL.replace("total:", "totalCents:"), shape));
    expect(findings).toMatchObject([{ rule: "shape-field-removed", fix: "sum: totalCents" }]);
  },
);

test("an edit to a written operation is found, though its types stay", async () => {
  const written = (view) => ({
    "shop/schema.graphql": SDL,
    "shop/ops.graphql": `query Brief($id: ID!) { order(id: $id, view: ${view}) { id } }`,
  });
  expect((await drift(written("BRIEF"), written("FULL"))).lines).toEqual([
    'risky wire-adjusted: In the field order, view changed from "BRIEF" to "FULL".',
  ]);
});

const union = (a, b) => `type Query { hit: Hit } union Hit = A | B type A { code: ${a} } type B { code: ${b} }`;
const listing = (tenant, filter) =>
  `type Query { count(tenant: ${tenant}, filter: ${filter}): Int } input F { a: Int }`;

test.each([
  [union("ID", "ID"), union("ID", "String"), "", true],
  [union("ID", "ID"), union("ID", "ID!"), "", true],
  [union("ID", "ID"), union("String", "String"), "", false],
  [union("ID", "ID"), `${union("ID", "ID").replace("A | B", "A | B | C")} type C { code: Int }`, "", false],
  [listing("ID", "F"), listing("ID!", "F"), "params: { tenant: { value: t } }", true],
  [listing("[ID]", "F"), listing("[ID!]", "F"), "params: { tenant: { value: [t] } }", true],
  [listing("ID!", "F"), listing("ID", "F"), "params: { tenant: { value: t } }", false],
  [listing("ID", "F"), listing("ID", "F!"), "expose: [filter.a]", true],
])("%s to %s is breaking just if the server refuses the old document", async (before, after, defaults, isRefused) => {
  const specs = (sdl) => ({
    "shop.graphql": sdl,
    "reach.overrides.yaml": `apis: { shop: { defaults: { ${defaults} } } }`,
  });
  const [{ binding }] = (await built(specs(before))).catalog.tools;
  expect(validate(buildSchema(after), parse(binding.document)).length > 0).toBe(isRefused);
  expect((await drift(specs(before), specs(after))).worst === "breaking").toBe(isRefused);
});
