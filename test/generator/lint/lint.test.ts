import { load } from "js-yaml";
import { expect, test } from "vitest";
import { lintReport } from "../../../generator/lint/report.js";
import { built, project } from "../../helpers/project.js";
import { array, body, inFolder, integer, object, parameter, ref, reply, shop, string } from "../specs.js";

const summary = "Look up what a customer bought, with its delivery state.";
const described = (name, place = "query", schema = integer) => parameter(name, place, schema, { description: "Said." });
const many = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`f${at}`, { ...integer, description: "Said." }]));
const one = (more = {}, key = "GET /orders") => ({ [key]: { operationId: "getOrder", summary, ...more } });
const bounded = (schema) => [
  one({ parameters: [described("amount", "query", schema)] }),
  { apis: { shop: { tools: { getOrder: { params: { amount: { maximum: 100 } } } } } } },
];

async function lint(operations, overrides = {}) {
  const result = await built({ ...shop(operations), "reach.overrides.yaml": overrides });
  expect(result.errors).toEqual([]);
  return lintReport(result.build);
}

test.each([
  ["description-missing", one({ summary: undefined })],
  ["description-vague", one({ summary: "Gets the order." })],
  ["description-vague", one({ summary: "TODO" })],
  ["parameter-undescribed", one({ parameters: [parameter("page[size]", "query", integer)] })],
  ["parameter-free-text", one({ parameters: [described("status", "query", string)] })],
  ["input-large", one({ operationId: "addOrder", requestBody: body(object(many(30), ["f7"])) }, "POST /orders")],
  [
    "input-large",
    one(
      {
        operationId: "addOrder",
        requestBody: body(object({ order: { ...object(many(300), ["f7"]), description: "Said." } }, ["order"])),
      },
      "POST /orders",
    ),
  ],
  ["result-large", one({ responses: reply(object({ data: array(object({ id: string, ...many(20) })) })) })],
  ["user-id-unguarded", one({ parameters: [described("customerId")] })],
  ["user-id-unguarded", one({ parameters: [described("id", "path")] }, "GET /users/{id}/orders")],
  ["bound-on-optional", ...bounded(integer)],
  ["operation-skipped", { ...one(), "GET /lost": { responses: reply(ref("Nothing")) } }],
])("%s is found, and its override mends it (%#)", async (rule, operations, overrides?) => {
  const { findings } = await lint(operations, overrides);
  expect(findings.map((finding) => finding.rule)).toEqual([rule]);
  expect((await lint(operations, load(findings[0].fix))).findings).toEqual([]);
});

test.each([
  ["a description in another script", one({ summary: "根据订单号查询订单的状态和物流信息" })],
  [
    "an id and a search text",
    one({ parameters: [described("order_id", "query", string), described("q", "query", string)] }),
  ],
  [
    "an id after another's name",
    one({ parameters: [described("owner", "path"), described("repo", "path")] }, "GET /repos/{owner}/{repo}"),
  ],
  ["a bound of the spec's own", one({ parameters: [described("limit", "query", { ...integer, maximum: 9 })] })],
  ["a bound with a default inside it", ...bounded({ ...integer, default: 20 })],
  [
    "a user id from the context",
    one({ parameters: [described("user_id")] }),
    { apis: { shop: { defaults: { params: { user_id: { from: "context.user_id" } } } } } },
  ],
  [
    "an accepted finding",
    one({ summary: undefined }),
    { accept: [{ rule: "description-missing", tool: "get_*", reason: "Internal." }] },
  ],
])("%s is fine", async (_, operations, overrides?) => {
  expect((await lint(operations, overrides)).findings).toEqual([]);
});

test("tools that read alike need an avoid_when each", async () => {
  const operations = {
    ...one(),
    "GET /purchases": { operationId: "fetchPurchase", summary },
    "GET /a": { summary: "Tell the time in a city." },
  };
  const { findings } = await lint(operations);
  expect(findings.map(({ message }) => message)).toEqual([
    "It reads much like get_order, and does not say when to use which.",
    "It reads much like fetch_purchase, and does not say when to use which.",
  ]);
  expect((await lint(operations, load(findings[0].fix))).findings).toMatchObject([{ places: [{ tool: "get_order" }] }]);
});

test("the command grades tools, reports the reader's warnings, and fails from a level", async () => {
  const spec =
    "openapi: 3.1.0\ninfo: {}\ninfo: { title: Shop, version: a }\npaths: { /orders: { get: { summary: Orders } } }\n";
  const { reachGen } = project(inFolder({ "shop.yaml": spec }));
  const { status, stdout } = await reachGen("lint", "specs", "--format", "json");
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      findings: [
        { tool: "list_orders", rule: "description-vague" },
        { rule: "spec-warning", at: { file: "specs/shop.yaml", line: 3 } },
      ],
      grades: [{ tool: "list_orders", score: 80, grade: "B" }],
    },
  ]);
  expect((await reachGen("lint", "specs", "--fail-on", "error")).status).toBe(0);
});
