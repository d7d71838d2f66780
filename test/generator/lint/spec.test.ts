import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { lintReport } from "../../../generator/lint/report.js";
import { specFindings } from "../../../generator/lint/spec.js";
import { forbidLoading } from "../../helpers/loading.js";
import { built, project } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { scratch } from "../../runtime/support.js";

/** The operation's own lines begin at line 8. */
const spec = (version, lines, rest = "") => `${version === "2.0" ? "swagger" : "openapi"}: ${version}
info: { title: Shop, version: 2 }
paths:
  /orders:
    post:
      summary: Place an order for the goods in the basket.
      responses: { 204: { description: Placed. } }
${lines.map((line) => `      ${line}\n`).join("")}${rest}`;

async function found(specs) {
  const { build, errors } = await built(typeof specs === "string" ? { "shop.yaml": specs } : specs);
  expect(errors).toEqual([]);
  const { findings } = lintReport(build, await specFindings(build.apis[0]));
  return findings
    .filter(({ at }) => at)
    .map(
      ({ rule, at, places, message }) => `${basename(at.file)}:${at.line} ${rule} ${places[0]?.tool ?? "-"} ${message}`,
    );
}

test.each(["2.0", "3.0", "3.0.4", "3.1.1", "3.2.0"])(
  "in %s, a misspelt key is found once, at its line",
  async (version) => {
    expect(await found(spec(version, []))).toEqual([]);
    expect(await found(spec(version, ["paramters: []"]))).toEqual([
      'shop.yaml:8 key-misspelt create_order "paramters" is not a key of OpenAPI, so it is ignored. Did you mean "parameters"?',
    ]);
  },
);

test.each([
  [["parameters:", "- { name: a, in: query, schema: {}, requried: true }"], "", 9, "required"],
  [["requestbody: {}"], "", 8, "requestBody"],
  [["requestBody:", "  content: { application/json: { shema: {} } }"], "", 9, "schema"],
  [[], "    paramaters: []\n", 8, "parameters"],
  [[], "secruity: []\n", 8, "security"],
  [
    ['requestBody: { content: { application/json: { schema: { items: { $ref: "#/components/schemas/A" } } } } }'],
    'components:\n  schemas:\n    A: { propertes: {}, items: { $ref: "#/components/schemas/A" } }\n',
    11,
    "properties",
  ],
])("generation warns of the slip in %j %j", async (lines, rest, line, meant) => {
  const { warnings } = await built({ "shop.yaml": spec("3.1.0", lines, rest) });
  expect(warnings).toEqual([expect.stringMatching(`^shop.yaml:${line}:\\d+: .* Did you mean "${meant}"\\?$`)]);
});

test("an extension, a field's name, and an operation that is left out are not judged", async () => {
  const schema =
    "{ x-type: a, properties: { requried: { minimum: 1.0, maximum: 9223372036854776000, example: { typ: 1 } } } }";
  const other = "  /old: { get: { paramters: [], deprecated: soon } }\n";
  const text = spec("3.0.3", [`requestBody: { content: { application/json: { schema: ${schema} } } }`], other);
  expect(
    await found({ "shop.yaml": text, "reach.overrides.yaml": { apis: { shop: { exclude: ["GET /old"] } } } }),
  ).toEqual([]);
});

test.each([
  [
    "3.0.3",
    "{ name: a, in: query, schema: { type: strng } }",
    'In OpenAPI 3.0, "type" must be array, boolean, integer, number, object or string.',
  ],
  ["3.0.3", "{ name: a, in: query, type: string, schema: {} }", 'OpenAPI 3.0 has no key "type" here.'],
  [
    "3.0.3",
    "{ name: a, in: query, schema: { items: { required: true } } }",
    'In OpenAPI 3.0, "required" must be array.',
  ],
  [
    "3.1.0",
    "{ name: a, in: query }",
    'This fits none of the forms that OpenAPI 3.1 allows here. Does it lack "schema" or "content"?',
  ],
  ["2.0", "{ name: a, in: query, type: string, example: b }", 'Swagger 2.0 has no key "example" here.'],
  [
    "2.0",
    "{ name: a, in: query }",
    'This fits none of the forms that Swagger 2.0 allows here. Does it lack "schema" or "type"?',
  ],
])("in %s, the parameter %s is one finding", async (version, parameter, message) => {
  expect(await found(spec(version, ["parameters:", `- ${parameter}`]))).toEqual([
    `shop.yaml:9 spec-invalid create_order ${message}`,
  ]);
});

test("a spec's other files are validated, and nothing outside its folder is read", async () => {
  const upstream = await serve();
  const outside = join(scratch(), "outside.yaml");
  writeFileSync(outside, "wrong: 1");
  const references = [`${upstream.url}/a.yaml`, outside, `file://${outside}`, "#/missing"];
  const unused = `components: { schemas: ${JSON.stringify({ ...references.map(($ref) => ({ $ref })) })} }\n`;
  expect(
    await found({
      "shop/openapi.yaml": spec("3.0.3", [], `  /carts: { $ref: parts/carts.yaml }\n${unused}`),
      "shop/parts/carts.yaml": "get:\n  responses:\n    200: {}\n",
    }),
  ).toEqual(['carts.yaml:3 spec-invalid list_carts OpenAPI 3.0 requires "description" here.']);
  expect(upstream.requests).toEqual([]);
});

test("the commands mention a lost argument, lint lowers its grade, and only lint loads a validator", async () => {
  const user = project({
    "specs/shop.yaml": spec("3.0.3", ["paramters: [{ name: basket, in: query, required: true }]"]),
  });
  const env = forbidLoading(user, ["@apidevtools", "ajv", "zod", "ts-morph"], ["generator/(lint|drift|pull)/"]);
  expect(await user.reachGen("specs", env)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('specs/shop.yaml:8:7: warning: "paramters" is not a key'),
  });
  const { status, stdout } = await user.reachGen("lint", "specs", "--format", "json");
  expect([status, JSON.parse(stdout).grades]).toEqual([1, [{ tool: "create_order", score: 70, grade: "C" }]]);
});
