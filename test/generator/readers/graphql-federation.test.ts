import { buildSchema, parse, validate } from "graphql";
import { expect, test } from "vitest";
import { builtSoundly } from "../../helpers/project.js";

const SUBGRAPH = `
  extend schema @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key", IMPORT])
  scalar _Any
  union _Entity = Product
  type _Service { sdl: String }
  type Query {
    product(id: ID!, debug: Boolean @HIDE, filter: Filter): Product
    find: [Found]
    audit: String @HIDE
    _entities(representations: [_Any!]!): [_Entity]!
    _service: _Service!
  }
  input Filter { state: State, shard: Int @HIDE }
  enum State { LIVE DRAFT @HIDE }
  interface Costed @HIDE { cost: Int }
  union Found = Product | Ledger
  type Ledger @HIDE { total: Int }
  type Product implements Costed @key(fields: "id") { id: ID!, name: String, cost: Int }
  extend type Product { cost: Int @HIDE, ledger: Ledger @HIDE }`;

/** What a router would serve. */
const PUBLIC = buildSchema(`
  type Query { product(id: ID!, filter: Filter): Product, find: [Found] }
  input Filter { state: State }
  enum State { LIVE }
  union Found = Product
  type Product { id: ID!, name: String }`);

test.each([
  ['"@inaccessible"', "inaccessible"],
  ['"@shareable"', "federation__inaccessible"],
  ['{ name: "@inaccessible", as: "@private" }', "private"],
])("with the import %s, hidden parts and plumbing are left out", async (imported, directive) => {
  const text = SUBGRAPH.replace("IMPORT", imported).replaceAll("HIDE", directive);
  const { names, catalog, skipped } = await builtSoundly({ "shop.graphql": text });
  expect([names, skipped]).toEqual([["find", "get_product"], []]);
  expect(catalog.tools.flatMap(({ binding }) => validate(PUBLIC, parse(binding.document)))).toEqual([]);
  expect(JSON.stringify(catalog)).not.toMatch(/debug|shard|DRAFT|cost|ledger/i);
});

test("a subgraph of Federation 1, which only extends Query, has its tools", async () => {
  const text = `extend type Query { me: User, _service: _Service! } type _Service { sdl: String }
    type User @key(fields: "id") { id: ID! }`;
  expect((await builtSoundly({ "shop.graphql": text })).names).toEqual(["get_me"]);
});

test.each([
  ['@link(url: "https://specs.apollo.dev/federation/v2.3", as: "fed")', "@fed__inaccessible"],
  ['@link(url: "https://specs.apollo.dev/inaccessible/v0.2", as: "hidden")', "@hidden"],
  ['@core(feature: "https://specs.apollo.dev/inaccessible/v0.1", as: "hidden")', "@hidden"],
])("under %s, %s hides a field", async (link, mark) => {
  const { tool } = await builtSoundly({
    "a.graphql": `schema ${link} { query: Query } type Query { me: User } type User { id: ID, secret: String ${mark} }`,
  });
  expect(tool("get_me").binding.document).toBe("query me { me { id } }");
});
