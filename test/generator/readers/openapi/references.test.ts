import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built, connected, project, typeErrors } from "../../../helpers/project.js";
import {
  array,
  body,
  inFolder,
  integer,
  object,
  openapi,
  parameter,
  ref,
  reply,
  shop,
  string,
  withBody,
} from "../../specs.js";

const ping = { "GET /ping": { operationId: "ping" } };

test("schemas that refer to each other end, serialise, and validate at any depth", async () => {
  const schemas = {
    Person: object({ name: string, team: ref("Team") }),
    Team: object({ size: integer, lead: ref("Person") }),
  };
  const { invoke, reach } = await connected(withBody(ref("Person"), { schemas }));
  expect(() => JSON.stringify(reach.list())).not.toThrow();
  expect((await invoke("create_thing", { team: { lead: { team: { size: 3 } } } })).ok).toBe(true);
  const { error } = await invoke("create_thing", { team: { lead: { team: { size: "many" } } } });
  expect(error.message).toContain("team.lead.team.size");
});

test("a filter that is a comparison or a list of filters", async () => {
  const schemas = { Filter: { oneOf: [object({ field: string }, ["field"]), array(ref("Filter"))] } };
  const { sent, invoke } = await connected(withBody(object({ filter: ref("Filter") }), { schemas }));
  const filter = [{ field: "a" }, [[{ field: "b" }]]];
  expect((await sent("create_thing", { filter })).json()).toEqual({ filter });
  expect((await invoke("create_thing", { filter: [[{}]] })).error.code).toBe("invalid_arguments");
});

test.each([
  ["a union that lists itself", { A: { anyOf: [ref("A"), string] } }, "x"],
  ["unions that list each other", { A: { oneOf: [ref("B"), string] }, B: { oneOf: [ref("A"), integer] } }, 1],
  ["an allOf of itself", { A: { allOf: [ref("A"), object({ a: string })] } }, { a: "x" }],
  [
    "a field that extends its owner",
    { A: object({ next: { allOf: [ref("A"), object({ n: integer })] } }) },
    { next: { next: { n: 1 } } },
  ],
])("%s validates and compiles", async (_, schemas, value) => {
  const specs = withBody(object({ value: ref("A") }), { schemas });
  expect((await (await connected(specs)).sent("create_thing", { value })).json()).toEqual({ value });
  const user = project(inFolder(specs));
  await user.reachGen("specs");
  expect(await typeErrors(user)).toEqual([]);
});

test("a chain of 5,000 references is followed to its end", async () => {
  const schemas = Object.fromEntries(
    Array.from({ length: 5000 }, (_, n) => [`S${n}`, object({ next: ref(`S${(n + 1) % 5000}`) })]),
  );
  const { catalog } = await built(shop({ "GET /a": { responses: reply(ref("S0")) } }, { schemas }));
  expect(Object.keys(catalog.apis[0].schemas)).toHaveLength(5000);
});

test("output grows with the spec, and no schema is emptied, when every entity reaches every other", async () => {
  const sizeFor = async (count) => {
    const numbers = Array.from({ length: count }, (_, n) => n);
    const extending = (n) => ({ allOf: [ref(`E${n % count}`), object({ note: string })] });
    const schemas = Object.fromEntries(
      numbers.map((n) => [
        `E${n}`,
        object({ id: string, a: ref(`E${(n + 1) % count}`), b: extending(n + 2), c: extending(n + 3) }),
      ]),
    );
    const { catalog, skipped } = await built(
      shop(Object.fromEntries(numbers.map((n) => [`POST /e${n}`, { requestBody: body(ref(`E${n}`)) }])), { schemas }),
    );
    expect(skipped).toEqual([]);
    expect(Object.values(catalog.apis[0].schemas).filter((schema) => Object.keys(schema).length === 0)).toEqual([]);
    return JSON.stringify(catalog).length;
  };
  expect((await sizeFor(600)) / (await sizeFor(60))).toBeLessThan(13);
});

test("references reach other files, each relative to the file that holds it", async () => {
  const { sent, names } = await connected({
    "shop/openapi.yaml": 'openapi: 3.0.3\npaths:\n  /orders/{id}:\n    put: { $ref: "orders/put.yaml" }\n',
    "shop/orders/put.yaml": `operationId: saveOrder
parameters: [{ $ref: "../../common/my%20parameters.json#/id" }]
requestBody: { content: { application/json: { schema: { $ref: "#/x-order" } } } }
x-order: { properties: { total: { $ref: "money.yaml" } } }`,
    "shop/orders/money.yaml": "type: integer",
    "common/my parameters.json": { id: parameter("id", "path", integer) },
  });
  expect(names).toEqual(["save_order"]);
  expect(await sent("save_order", { id: "7", total: "12" })).toMatchObject({ url: "/orders/7", text: '{"total":12}' });
});

test("a document of shared components is not an API", async () => {
  const { catalog } = await built({
    "shop/openapi.json": openapi({ "GET /a": { responses: reply({ $ref: "common.json#/components/schemas/A" }) } }),
    "shop/common.json": openapi({}, { schemas: { A: string } }),
  });
  expect(catalog.apis.map((api) => api.name)).toEqual(["shop"]);
});

test.each([
  ["an anchor", { $ref: "#money" }, { Money: { $anchor: "money", ...integer } }],
  ["an id", { $ref: "https://schemas.example/money" }, { Money: { $id: "https://schemas.example/money", ...integer } }],
  ["an escaped name", { $ref: "#/components/schemas/a~1b%20c" }, { "a/b c": integer }],
  ["a schema's own $defs", ref("Money"), { Money: { $defs: { cents: integer }, $ref: "#/$defs/cents" } }],
  [
    "a pointer through a reference",
    { $ref: "#/components/schemas/A/properties/n" },
    { A: ref("B"), B: object({ n: integer }) },
  ],
])("a reference to %s", async (_, total, schemas) => {
  const { input } = await built(withBody(object({ total }), { openapi: "3.1.0", schemas }));
  expect(input("create_thing").properties.total).toEqual(integer);
});

test.each([
  [
    "https://specs.example/p.json#/id",
    "is remote, and Reach fetches nothing. Save that file in the specs folder and refer to it by path.",
  ],
  ["../package.json", "leaves the specs folder. Move that file inside it."],
  ["gone.yaml", "names a file that does not exist. Check the path, which is relative to this file."],
  ["#/components/schemas/Ordr", 'points at nothing: "Ordr" is missing. Did you mean "Order"?'],
])("the reference %s costs one operation, which is listed with the place", async ($ref, cause) => {
  const { names, skipped, errors } = await built(
    shop({ "GET /a": { parameters: [{ $ref }] }, ...ping }, { schemas: { Order: string } }),
  );
  expect({ names, errors }).toEqual({ names: ["ping"], errors: [] });
  expect(skipped).toEqual([`GET /a: shop.json:12:13: The reference "${$ref}" ${cause}`]);
});

test("a fault deep in a shared schema skips exactly the operations that reach it", async () => {
  const schemas = { A: object({ b: ref("B") }), B: object({ a: ref("A"), c: ref("Gone") }), Loop: ref("Loop") };
  const uses = (name) => ({ responses: reply(array(ref(name))) });
  const { names, skipped } = await built(
    shop({ "GET /a": uses("A"), "GET /b": uses("B"), "GET /c": uses("Loop"), ...ping }, { schemas }),
  );
  expect(names).toEqual(["ping"]);
  expect(skipped).toEqual([
    expect.stringMatching(/^GET \/a: .*"Gone" is missing/),
    expect.stringMatching(/^GET \/b: .*"Gone"/),
    expect.stringMatching(/^GET \/c: .*leads back to itself/),
  ]);
});

test("a link cannot carry a reference out of the specs folder", async () => {
  const user = project({
    ...inFolder(withBody({ $ref: "parts/link.json" })),
    "specs/parts/.keep": "",
    "private.json": { description: "secret" },
  });
  symlinkSync(join(user.cwd, "private.json"), join(user.cwd, "specs/parts/link.json"));
  const { status, stderr } = await user.reachGen("specs");
  expect(status).toBe(2);
  expect(stderr).toContain("leaves the specs folder");
});
