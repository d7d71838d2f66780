import { truncateSync } from "node:fs";
import { join } from "node:path";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { built, project } from "../../helpers/project.js";
import { object, openapi, parameter, reply, string } from "../specs.js";

const document = openapi({
  "GET /a": {
    description: "Größe\nof 订单.\n",
    parameters: [parameter("q", "query")],
    responses: reply(object({ a: string })),
  },
});
const yaml = dump(document, { skipInvalid: true, noRefs: true });
const overrides = "apis:\n  shop:\n    tools:\n      GET /a:\n        use_when: |\n          One\n          two.\n";

test.each([
  ["JSON", "shop.json", JSON.stringify(document), (text) => text],
  [
    "JSON with a BOM, tabs and CRLF",
    "shop.JSON",
    JSON.stringify(document, null, "\t"),
    (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  ],
  ["YAML with a BOM and CRLF", "shop.yml", yaml, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["YAML after an empty document", "shop.yaml", yaml, (text) => `---\n---\n${text}`],
  ["YAML with anchors", "shop.yaml", dump(document, { skipInvalid: true }), (text) => `---\n${text}`],
])("%s gives the same tools as clean YAML", async (_, file, text, save) => {
  const clean = await built({ "shop.yaml": yaml, "reach.overrides.yaml": overrides });
  const saved = await built({ [file]: save(text), "reach.overrides.yaml": save(overrides) });
  expect(saved.errors).toEqual([]);
  expect(saved.catalog).toEqual(clean.catalog);
});

test("merge keys and loosely indented brackets are read, and a mistake inside an anchor is found there", async () => {
  const { errors, names } = await built({
    "shop.yaml":
      "openapi: 3.0.3\nx-op: &op { summary: Hello }\npaths:\n  /a:\n    get:\n      <<: *op\n      tags: [\n        a\n      ]\n",
    "reach.overrides.yml": "x-slow: &slow\n  timeout: 9\napis:\n  shop:\n    defaults:\n      <<: *slow\n",
  });
  expect(names).toEqual(["get_a"]);
  expect(errors).toEqual(['reach.overrides.yml:2:3: Unknown key "timeout". Did you mean "timeout_ms"?']);
});

const laughs = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`).join("\n");

test.each([
  ["shop.yaml", "openapi: 3.0.3\npaths:\n  /a: {\n", /^shop.yaml:4:1: Invalid YAML: /],
  ["shop.yaml", "openapi: 3.0.3\npaths:\n\t/a: {}\n", /^shop.yaml:3:1: Invalid YAML: tab characters/],
  ["shop.json", '{\n  "openapi": "3.0.3"\n  "paths": {}\n}', /^shop.json:3:3: Invalid JSON: comma expected/],
  ["shop.json", '{"openapi": "3.0.3", "paths": {', /^shop.json:1:32: .* The file ends too early\.$/],
  ["shop.json", "<html>Bad gateway</html>", /^shop.json:1:1: Invalid JSON.* This is a web page/],
  ["shop.yaml", "openapi: 4.0.0\npaths: {}", /^shop.yaml:1:1: Version "4.0.0" is not supported/],
  ["shop.yaml", "info: { title: A }\npaths: { /a: {} }", /^shop.yaml:1:1: This spec has no version/],
  ["shop.yaml", "openapi: 3.0.3\ninfo: {}\npaths: []", /^shop.yaml:3:1: The spec needs "paths"/],
  [
    "shop.yaml",
    "openapi: 3.0.3\npaths:\n  /a:\n    get:\n      parameters:\n        - name: q",
    /^shop.yaml:6:11: A parameter needs a "name", and an "in"/,
  ],
  ["shop.yaml", Buffer.from("\ufeffopenapi: 3.0.3", "utf16le"), /^shop.yaml: The file is not UTF-8 text/],
  [
    "shop.yaml",
    `openapi: 3.0.3\na0: &a0 [x]\n${laughs}`,
    /^shop.yaml:\d+:\d+: YAML aliases expand to more than 1,000,000 values/,
  ],
  ["shop.yaml", "openapi: 3.0.3\na: &a { b: *a }", /^shop.yaml:2:\d+: .* or a YAML alias refers to itself/],
  ["shop.yaml", `a: ${"[".repeat(100_000)}`, /^shop.yaml:1:\d+: This is nested more than 200 levels deep/],
  [
    "shop.json",
    `${"[".repeat(100_000)}${"]".repeat(100_000)}`,
    /^shop.json:1:\d+: This is nested more than 200 levels deep/,
  ],
  ["shop.yaml", "", /^shop.yaml:1:1: This holds no spec. The file is empty/],
  ["shop.yaml", "404 Not Found", /^shop.yaml:1:1: This holds no spec. Fetch it again/],
  ["shop.yaml", "```yaml\nopenapi: 3.0.3\n```", /begins with a Markdown code fence/],
  ["shop.yaml", "openapi:\u00a03.0.3\npaths: {}", /There is a no-break space here/],
  ["shop.json", '{"openapi": "3.0.3",\n}', /^shop.json:2:1: .* Remove the comma before this/],
  ["shop.json", "{\n<<<<<<< HEAD\n}", /merge conflict markers/],
  ["shop.graphql", "\n", /^shop.graphql: The file is empty/],
  ["shop.proto", "\n", /^shop.proto: The file is empty/],
  ["shop.yaml", "openapi: 3.0.3\n---\nopenapi: 3.0.3", /Save each document as a file of its own/],
  ["notes.txt", "", /There is no spec here/],
])("bad input %#, in %s, is refused with its place", async (file, content, message) => {
  expect((await built({ [file]: content })).errors).toEqual([expect.stringMatching(message)]);
});

test("a repeated key is a warning in a spec and an error in the overrides", async () => {
  const { warnings, errors } = await built({
    "shop.yaml": `${yaml}info: {}\n`,
    "reach.overrides.yaml": "roles: {}\nroles: {}\n",
  });
  expect(warnings).toEqual([expect.stringMatching(/^shop.yaml:\d+:1: This key is repeated/)]);
  expect(errors).toEqual([expect.stringMatching(/^reach.overrides.yaml:2:1: This key is repeated/)]);
});

test.each(["---", "---\r\n# The end.\r\n", "...\n---\n---\n"])("a YAML file may end in %j", async (end) => {
  const { errors, names } = await built({ "shop.yaml": yaml + end, "reach.overrides.yaml": `apis: {}\n${end}` });
  expect([errors, names]).toEqual([[], (await built({ "shop.yaml": yaml })).names]);
});

test("files that look like specs and are not read are named", async () => {
  const user = project({
    "specs/shop.yaml": yaml,
    "specs/README.md": yaml,
    "specs/notes.txt": "Ask about the limits.",
    "specs/billing.openapi.yaml.txt": yaml,
    "specs/crm/export.json": { info: { _postman_id: "1", name: "CRM" }, item: [] },
    "specs/drive.json": { resources: {}, kind: "discovery#restDescription" },
    "specs/api-docs": yaml,
    "specs/erp.xml": '<edmx:Edmx Version="4.0"/>',
    "specs/old.json": { swaggerVersion: "1.2", apis: [] },
  });
  const { status, stdout } = await user.reachGen("specs");
  expect([status, stdout.match(/^ {2}specs.*/gm)]).toEqual([
    0,
    [
      "  specs/api-docs: It looks like OpenAPI. End its name in .json or .yaml.",
      "  specs/billing.openapi.yaml.txt: Its name ends in .txt. If it is a spec, rename it billing.openapi.yaml.",
      "  specs/crm/export.json: It is a Postman collection, which Reach does not read. Convert it to OpenAPI.",
      "  specs/drive.json: It is a Google Discovery document, which Reach does not read. Convert it to OpenAPI.",
      "  specs/erp.xml: It is an OData metadata document, which Reach does not read. Convert it to OpenAPI.",
      "  specs/old.json: It is a Swagger 1 document, which Reach does not read. Convert it to OpenAPI.",
    ],
  ]);
  expect((await built({ "shop.yaml.txt": yaml })).errors).toContainEqual(
    expect.stringContaining("rename it shop.yaml"),
  );
});

test("a file past the size limit is refused unread", async () => {
  const user = project({ "specs/shop.json": "" });
  truncateSync(join(user.cwd, "specs/shop.json"), 129 * 2 ** 20);
  expect((await user.reachGen("specs")).stderr).toContain("specs/shop.json: The file is larger than 128 MiB.");
});

test("an API may be called reach", async () => {
  const { errors, names } = await built({ "reach.openapi.json": openapi({ "GET /things": {} }) });
  expect([errors, names]).toEqual([[], ["list_things"]]);
});
