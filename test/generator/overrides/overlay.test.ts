import { expect, test } from "vitest";
import { built } from "../../helpers/project.js";

const spec = `openapi: 3.0.3
paths:
  /it's:
    get:
      operationId: getA
      parameters:
        - { name: a, in: query, schema: &text { type: string } }
        - { name: b, in: query, schema: *text }
        - { name: c, in: query, schema: { $ref: "#/gone" } }
        - { name: d, in: query, schema: { $ref: "#/gone" } }
`;
const overlay = (actions, more = "") =>
  `overlay: 1.1.0\n${more}actions:\n${actions.map((action) => `  - ${action}\n`).join("")}`;
const repair = `{ target: "$..parameters[?@.name == 'c' || @.name == 'd']", remove: true }`;

test("an overlay repairs the spec first, and changes only the place that it names", async () => {
  const { input, tool, errors } = await built({
    "shop.yaml": spec,
    "shop.overlay.yaml": overlay([
      repair,
      '{ target: "$..parameters[1].schema", update: { maxLength: 3 } }',
      '{ target: "$.paths.*.get.parameters", update: { name: e, in: query, schema: {} } }',
      '{ target: "$..parameters[2].schema", copy: "$..parameters[1].schema" }',
      '{ target: "$.paths.*.get.operationId", update: findThings }',
    ]),
  });
  expect(errors).toEqual([]);
  expect(tool("find_things").operation_id).toBe("findThings");
  expect(input("find_things").properties).toEqual({
    a: { type: "string" },
    b: { type: "string", maxLength: 3 },
    e: { type: "string", maxLength: 3 },
  });
});

test("among several specs, extends says which", async () => {
  const specs = { "a.yaml": spec, "b.yaml": "openapi: 3.0.3\npaths: { /b: { get: {} } }" };
  expect((await built({ ...specs, "fix.yaml": overlay([repair], "extends: a.yaml\n") })).names).toEqual([
    "get_a",
    "get_b",
  ]);
  expect((await built({ ...specs, "fix.yaml": overlay([repair]) })).errors).toContain(
    'fix.yaml:1:1: It is not clear which spec this overlay repairs. Set "extends" to the path of that file.',
  );
});

test("an action that matches nothing, or is not JSONPath, is an error", async () => {
  const { errors } = await built({
    "shop.yaml": spec,
    "fix.yaml": overlay([repair, "{ target: $.pathz, remove: true }", "{ target: paths/a, remove: true }"]),
  });
  expect(errors).toEqual([
    'fix.yaml:4:7: "$.pathz" matches nothing in the spec. Correct or remove this action.',
    expect.stringMatching(/^fix.yaml:5:7: "paths\/a" is not RFC 9535 JSONPath/),
  ]);
});
