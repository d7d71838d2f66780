import { buildSchema, introspectionFromSchema, parse, validate } from "graphql";
import { describe, expect, test } from "vitest";
import { createReach } from "../../../runtime/index.js";
import { built, project, typeErrors } from "../../helpers/project.js";
import { TRACKER, trackerSpecs } from "../../runtime/transports/graphql/harness.js";

const ISSUE = "{ id state title createdAt tag }";
const sdl = (text) => built({ "api.graphql": text });
const summary = ({ catalog }) => catalog.tools.map(({ name, effect }) => `${name} ${effect}`);

test("a file of only comments is passed over, however long", async () => {
  const files = { "api/schema.graphql": "type Query { a: Int }", "api/licence.graphql": "# A line.\n".repeat(300) };
  expect(await built(files)).toMatchObject({ errors: [], names: ["get_a"] });
});

test("each root field is a tool or is skipped with a reason, and each document is valid", async () => {
  const result = await built(trackerSpecs());
  expect(summary(result)).toEqual([
    "archive_issue write",
    "bulk_close_issue write",
    "create_issue write",
    "delete_issue destructive",
    "get_issue read",
    "get_node read",
    "get_team read",
    "get_user read",
    "list_issues read",
    "rename_user write",
    "search read",
  ]);
  expect(result.skipped).toEqual([
    'Mutation.fileUpload: tracker.graphql: Its argument "file" needs a file upload, which JSON cannot carry.',
    "Subscription.issueChanged: tracker.graphql: It is a subscription, and a tool call gets one reply.",
  ]);
  const schema = buildSchema(TRACKER);
  expect(result.catalog.tools.flatMap(({ binding }) => validate(schema, parse(binding.document)))).toEqual([]);
});

test("a query that acts is no read, but one that only sounds like it is", async () => {
  const fields =
    "deleteUser: Int logout: Int projectUpdate: Int updateHistory: Int deletedUsers: [Int] allTodos: [Int]";
  expect(summary(await sdl(`type Query { ${fields} }`))).toEqual([
    "delete_user destructive",
    "get_project_update read",
    "list_deleted_users read",
    "list_todos read",
    "logout write",
    "update_history read",
  ]);
});

test("a field that groups mutations is skipped, since selecting it would run them all", async () => {
  const result = await sdl(`type Mutation { users: UserMutations, session: Session }
    type UserMutations { deleteAll: Int, count: Int } type Session { logout: Boolean }
    mutation Tidy { users { deleteAll } }`);
  expect(summary(result)).toEqual(["tidy destructive"]);
  expect(result.skipped).toEqual(Array(2).fill(expect.stringContaining("It only groups other mutations.")));
});

describe("the default selection", () => {
  test.each([
    ["get_issue", `issue(id: $id, locale: $locale) ${ISSUE} }`],
    ["list_issues", `{ edges { node ${ISSUE} } pageInfo { endCursor hasNextPage } } }`],
    ["create_issue", `{ issue ${ISSUE} userErrors { field message } } }`],
    [
      "get_node",
      "{ __typename id ... on Issue { state title__Issue: title createdAt tag } ... on User { name title__User: title } } }",
    ],
    ["rename_user", "{ __typename ... on NameTakenError { message } ... on User { id name title } } }"],
  ])("of %s", async (name, ending) => {
    const { tool } = await built(trackerSpecs());
    expect(tool(name).binding.document.slice(-ending.length)).toBe(ending);
  });

  test("of a wide type is small, has the telling fields, and ignores their order", async () => {
    const fields = [...Array.from({ length: 300 }, (_, index) => `a${index}: Int`), "title: String", "id: ID"];
    const documentOf = async (list) =>
      (await sdl(`type Query { it: T } type T { ${list.join(" ")} }`)).tool("get_it").binding.document;
    const document = await documentOf(fields);
    expect(document).toMatch(/^query it \{ it \{ id title (a\d+ ){22}\} \}$/);
    expect(await documentOf(fields.toReversed())).toBe(document);
  });

  test("is valid for a type with nothing but objects, and for fields that need arguments", async () => {
    const { tool } = await sdl("type Query { it: A } type A { a: A, n(of: Int!): Int }");
    expect(tool("get_it").binding.document).toBe("query it { it { a { a { __typename } } } }");
  });
});

describe("overrides", () => {
  const withTools = (tools, more = {}) => built(trackerSpecs({ tools, ...more }));

  test("make a result_shape the selection, and the output what it selects", async () => {
    const { tool, output, catalog } = await withTools(
      { issue: { result_shape: { by: "author.name", legacy: "legacy" } } },
      { include: ["issue"] },
    );
    expect(tool("get_issue").binding.document).toContain("{ author { name } legacy } }");
    expect(Object.keys(output("get_issue").properties)).toEqual(["author", "legacy"]);
    expect(catalog.apis[0].schemas).toEqual({});
  });

  test("select an owner's path in another API's tool, under the name that a clash gave it", async () => {
    const resource_policy = { param: "id", owner: { tool: "get_tracker_issue", path: "author.id" } };
    const { tool } = await built({
      "tracker.graphql": TRACKER,
      "other.graphql": "type Query { issue(id: ID!): Int }",
      "reach.overrides.yaml": { apis: { other: { tools: { issue: { resource_policy } } } } },
    });
    expect(tool("get_tracker_issue").binding.document).toContain("author { id }");
  });

  test("reach into one member of a union", async () => {
    const { tool } = await withTools({ search: { result_shape: ["name"] } });
    expect(tool("search").binding.document).toContain("{ __typename ... on User { name } }");
  });

  test("leave out variables that nothing can fill", async () => {
    const { tool } = await withTools({ issues: { expose: ["filter.state"], params: { last: { hidden: true } } } });
    expect(tool("list_issues").binding.document).toMatch(/^query issues\(\$filter: IssueFilter, \$first: Int\) /);
  });

  test.each(["titel", "excerpt", "title.x"])("cannot select %s", async (path) => {
    const { errors } = await withTools({ issue: { result_shape: [path] } });
    expect(errors).toEqual([expect.stringMatching(/^reach.overrides.yaml:\d+:\d+: The reply of Query.issue/)]);
  });

  test("map a scalar, which is otherwise text with its own description", async () => {
    expect((await built(trackerSpecs())).input("get_team").properties.slug).toEqual({
      type: "string",
      description: "A handle in lower case, such as my-team.",
    });
    const { input, errors } = await built(
      trackerSpecs({ scalars: { Slug: { type: "string", pattern: "^a" }, Lung: "integer" } }),
    );
    expect(input("get_team").properties.slug).toEqual({ type: "string", pattern: "^a" });
    expect(errors).toEqual([expect.stringContaining('There is no custom scalar "Lung". Did you mean "Long"?')]);
  });
});

test("inputs that contain each other stay within what a model is shown", async () => {
  const fields = Array.from(
    { length: 60 },
    (_, index) => `"Filters by the thing called ${index}." f${index}: F${index}`,
  ).join(" ");
  const types = Array.from({ length: 60 }, (_, index) => `input F${index} { ${fields} }`).join("\n");
  const { catalog } = await sdl(`type Query { it(where: F0): Int } ${types}`);
  const reach = createReach({ catalog, store: ":memory:" });
  const { input } = (await reach.list({})).find(({ name }) => name === "get_it");
  await reach.close();
  expect(JSON.stringify(input).length).toBeLessThanOrEqual(8192);
});

describe("operation files", () => {
  const files = {
    "operations/recent.graphql": `
      # The newest issues.
      query RecentIssues(
        # Where to go on from.
        $cursor: String
        $state: State = OPEN
        $long: Boolean!
      ) {
        page: issues(first: 5, after: $cursor, filter: { state: $state }) {
          edges { node { ...Brief state @include(if: $long) } }
          pageInfo { hasNextPage endCursor }
        }
      }
      query GetIssue($id: ID!) { issue(id: $id) { id } }
      mutation Tidy { issueDelete(id: 1) }
      query Broken { issue(id: 1) { titel } }`,
    "operations/parts.graphql": "fragment Brief on Issue { id heading: title } fragment Unused on User { id }",
  };

  test("are tools beside the root fields, and win a name", async () => {
    const { tool, input, output, skipped } = await built(trackerSpecs({}, files));
    expect(tool("get_recent_issues")).toMatchObject({
      operation: "query RecentIssues",
      description: "The newest issues.",
      paging: { param: "cursor", next: "page.pageInfo.endCursor", more: "page.pageInfo.hasNextPage" },
    });
    expect(tool("get_recent_issues").binding.document).toMatch(/\}\n\nfragment Brief on Issue \{[^{]*$/);
    expect(input("get_recent_issues")).toMatchObject({
      required: ["long"],
      properties: { cursor: { description: "Where to go on from." }, state: { default: "OPEN" } },
    });
    const { node } = output("get_recent_issues").properties.page.properties.edges.items.properties;
    expect([Object.keys(node.properties), node.required]).toEqual([
      ["id", "heading", "state"],
      ["id", "heading"],
    ]);
    expect(tool("get_issue").operation).toBe("query GetIssue");
    expect(tool("tidy").effect).toBe("destructive");
    expect(skipped.at(-1)).toBe(
      'query Broken: operations/recent.graphql:16:37: Cannot query field "titel" on type "Issue". Did you mean "title" or "state"?',
    );
  });

  test("can be the only tools", async () => {
    const { names } = await built(trackerSpecs({ include: ["tag:operations"] }, files));
    expect(names).toEqual(["get_issue", "get_recent_issues", "tidy"]);
  });

  test("whose fragments multiply are refused quickly", async () => {
    const chain = Array.from(
      { length: 40 },
      (_, index) => `fragment F${index} on Query { ...F${index + 1} ...F${index + 1} }`,
    );
    const { skipped } = await sdl(
      `type Query { n: Int } query Big { ...F0 } ${chain.join("\n")} fragment F40 on Query { n }`,
    );
    expect(skipped).toEqual([expect.stringMatching(/^query Big: api.graphql:1:23: .*fragment/)]);
  });
});

describe("files", () => {
  const apisOf = ({ catalog, errors }) => [...errors, ...catalog.tools.map(({ api, name }) => `${api}.${name}`)];

  test("an introspection result gives the same tools as its SDL", async () => {
    const introspection = introspectionFromSchema(buildSchema(TRACKER));
    const { catalog } = await built({ "tracker.graphql": TRACKER });
    expect((await built({ "tracker.json": { data: introspection } })).catalog).toEqual(catalog);
    expect((await built({ "tracker/any.json": introspection })).catalog).toEqual(catalog);
  });

  test("of one folder form one schema, however loosely they are split", async () => {
    const specs = {
      "shop/a.graphqls": "extend type Query { a: T @cached }",
      "shop/deep/b.gql": "type T { id: ID } type Mutation { addB(at: AWSDateTime): T }",
      "shop/c.graphql": "type T { id: ID, c: Int } type Mutation { addC: T }",
      "shop/empty.graphql": "# Nothing yet.",
    };
    expect(apisOf(await built(specs))).toEqual(["shop.add_b", "shop.add_c", "shop.get_a"]);
  });

  test("that lie loose are an API each, and share what has no root", async () => {
    const specs = {
      "a.graphql": "type Query { x: T }",
      "b.graphql": "schema { query: Root } type Root { y: T }",
      "b.operations.graphql": "query FindY { y { type } }",
      "common.graphql": "type T { type: ID }",
    };
    expect(apisOf(await built(specs))).toEqual(["a.get_x", "b.find_y", "b.get_y"]);
  });

  test.each([
    ["type Query {\n  a: Int\n  b Int\n}", 'api.graphql:3:5: Invalid GraphQL: Expected ":", found Name "Int".'],
    ["type Query {\n  a: Usr\n}\ntype User { id: ID }", 'api.graphql:2:6: Unknown type "Usr". Did you mean "User"?'],
    [
      "type Query { a: Int }\ntype Query { a: ID }",
      "api.graphql:2:14: Query.a is declared twice, in different ways. Keep one.",
    ],
    ["type T { a: Int }", "api.graphql: This schema has no Query or Mutation type. Is a file missing?"],
    [
      "\nquery A { a }",
      "api.graphql:2:1: These operations have no schema. Put its SDL or introspection JSON beside them.",
    ],
    [`type Query { a: ${"[".repeat(50_000)}`, "api.graphql: This file is nested too deeply."],
    [
      "type Query { a(t: T): Int } type T { a: Int }",
      expect.stringContaining("The schema allows no request for Query.a"),
    ],
  ])("bad input %# is located", async (text, message) => {
    expect((await sdl(text)).errors).toEqual([message]);
  });

  test("an introspection result that lacks a type is located", async () => {
    const { __schema } = introspectionFromSchema(buildSchema(TRACKER));
    const { errors } = await built({
      "t.json": { __schema: { ...__schema, types: __schema.types.filter(({ name }) => name !== "User") } },
    });
    expect(errors).toEqual([expect.stringMatching(/^t.json:\d{2,}:\d+: .* it has no type "User"/)]);
  });
});

test("the result's type is what the document selects", async () => {
  const user = project({
    "specs/tracker.graphql": TRACKER,
    "use.ts": `import type { GetIssueResult, SearchResult } from "./generated/index.js";
      export const state = (issue: GetIssueResult): "OPEN" | "CLOSED" | undefined => issue?.state;
      export const name = ([hit]: SearchResult): string => (hit.__typename === "User" ? hit.name : hit.title);
      // @ts-expect-error: it is not selected
      export const author = (issue: GetIssueResult) => issue?.author;`,
  });
  expect((await user.reachGen("specs")).status).toBe(0);
  expect(await typeErrors(user, ["use.ts"])).toEqual([]);
});
