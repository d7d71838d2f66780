import { expect, test } from "vitest";
import { built, connected } from "../../../helpers/project.js";
import { array, body, integer, object, ref, reply, shop, string, withBody } from "../../specs.js";

const fieldOf = async (schema, more = {}) =>
  (await built(withBody(object({ value: schema }), more))).input("create_thing").properties.value;

test.each([
  ["nullable", { type: "string", nullable: true }, { type: ["string", "null"] }],
  ["not nullable", { type: "string", nullable: false }, string],
  ["a nullable enum", { type: "string", enum: ["a"], nullable: true }, { type: ["string", "null"], enum: ["a", null] }],
  ["a union with null", { anyOf: [string, { type: "null" }] }, { anyOf: [string, { type: "null" }] }],
  ["a nullable union", { oneOf: [string, integer], nullable: true }, { anyOf: [string, integer, { type: "null" }] }],
  [
    "OpenAPI's own keywords",
    { ...string, example: "a", xml: {}, externalDocs: {}, "x-go-name": "A", title: "Value" },
    { ...string, examples: ["a"] },
  ],
  ["a repeated enum value", { type: "string", enum: ["a", "b", "a"] }, { type: "string", enum: ["a", "b"] }],
  [
    "values of the wrong type",
    { type: "string", enum: [1, true], default: 1 },
    { type: "string", enum: ["1", "true"], default: "1" },
  ],
  [
    "numbers written as text",
    { type: "integer", minimum: "1", default: "10", example: "x" },
    { type: "integer", minimum: 1, default: 10 },
  ],
  [
    "a flag for an exclusive bound",
    { type: "number", minimum: 0, exclusiveMinimum: true },
    { type: "number", exclusiveMinimum: 0 },
  ],
  ["a bound beyond 2^53", { type: "integer", format: "int64", maximum: 2 ** 63 }, { type: "integer", format: "int64" }],
  ["a list without items", { type: "array" }, array({})],
  ["items as a list", { type: "array", items: [string] }, array(string)],
  ["the items' enum on the list", { ...array(string), enum: ["a"] }, array({ type: "string", enum: ["a"] })],
  ["required on a property", { properties: { a: { ...string, required: true } } }, object({ a: string }, ["a"])],
  [
    "a draft 4 tuple",
    { type: "array", items: [string], additionalItems: integer },
    { ...array(integer), prefixItems: [string] },
  ],
  [
    "two steps",
    { allOf: [{ ...integer, multipleOf: 2 }, { multipleOf: 3 }] },
    { ...integer, multipleOf: 2, allOf: [{ multipleOf: 3 }] },
  ],
  [
    "unevaluatedProperties",
    { allOf: [object({ a: string })], unevaluatedProperties: false },
    object({ a: string }, undefined, { additionalProperties: false }),
  ],
  ["a type in capitals", { type: "String" }, string],
  [
    "constants with titles",
    {
      type: "integer",
      oneOf: [
        { const: 1, title: "LOW" },
        { const: 2, title: "HIGH" },
      ],
    },
    { type: "integer", description: "1: LOW; 2: HIGH.", enum: [1, 2] },
  ],
  [
    "needless escapes in a pattern",
    { ...string, pattern: "^[a-z\\_\\-]\\:$" },
    { ...string, pattern: "^[a-z_\\x2d]:$" },
  ],
  ["a pattern between slashes", { ...string, pattern: "/^a+$/" }, { ...string, pattern: "^a+$" }],
  [
    "a pattern in another dialect",
    { ...string, pattern: "^[[:alpha:]]+$" },
    { ...string, description: "Pattern: ^[[:alpha:]]+$" },
  ],
  [
    "bounds in an allOf",
    {
      allOf: [
        { type: "number", maximum: 9 },
        { type: "integer", maximum: 5 },
      ],
    },
    { type: "integer", maximum: 5 },
  ],
])("%s", async (_, schema, expected) => {
  expect(await fieldOf(schema)).toEqual(expected);
});

test("null passes where the spec allows it, and only there", async () => {
  const fields = {
    a: { ...string, nullable: true },
    b: { allOf: [ref("B")], nullable: true },
    c: { anyOf: [string, { type: "null" }] },
    d: string,
  };
  const { sent, invoke } = await connected(withBody(object(fields), { schemas: { B: object({ n: integer }) } }));
  expect((await sent("create_thing", { a: null, b: null, c: null })).text).toBe('{"a":null,"b":null,"c":null}');
  expect((await invoke("create_thing", { d: [] })).error.code).toBe("invalid_arguments");
});

test("keywords beside a reference count from OpenAPI 3.1 on", async () => {
  const [schema, schemas] = [{ ...ref("Name"), maxLength: 3, description: "Short." }, { Name: string }];
  expect(await fieldOf(schema, { schemas })).toEqual({ ...string, description: "Short." });
  expect(await fieldOf(schema, { schemas, openapi: "3.1.0" })).toEqual({
    ...string,
    description: "Short.",
    maxLength: 3,
  });
});

test("a body that is an allOf becomes one flat object", async () => {
  const schemas = {
    Base: object({ name: string, size: { type: "number" } }, ["name"], { additionalProperties: false }),
  };
  const { input } = await built(
    withBody({ allOf: [ref("Base"), object({ size: integer, color: string }, ["color"])] }, { schemas }),
  );
  expect(input("create_thing")).toEqual(
    object({ name: string, size: integer, color: string }, ["name", "color"], { additionalProperties: false }),
  );
});

const pets = (parent = {}) => ({
  Pet: object({ kind: string, name: string }, ["kind"], {
    discriminator: { propertyName: "kind", mapping: { cat: "#/components/schemas/Cat", dog: "Dog" } },
    ...parent,
  }),
  Cat: { allOf: [ref("Pet"), object({ lives: integer }, ["lives"])] },
  Dog: { allOf: [ref("Pet"), object({ breed: string })] },
});

test.each([
  ["only its children name it", pets()],
  ["it also lists its children", pets({ oneOf: [ref("Cat"), ref("Dog")] })],
])("a parent with a discriminator offers its children's fields when %s", async (_, schemas) => {
  const { sent, invoke, input } = await connected(withBody(ref("Pet"), { schemas }));
  expect(JSON.stringify(input("create_thing"))).toMatch(/"cat".*"lives".*"dog".*"breed"/);
  expect((await sent("create_thing", { body: { kind: "cat", lives: "9" } })).json()).toEqual({ kind: "cat", lives: 9 });
  expect((await invoke("create_thing", { body: { kind: "cat" } })).error.message).toContain("lives");
  expect((await invoke("create_thing", { body: { kind: "fish" } })).error.code).toBe("invalid_arguments");
});

test("read-only fields are never arguments, and write-only ones are never promised in results", async () => {
  const schemas = {
    Id: { ...string, readOnly: true },
    User: object({ id: ref("Id"), password: { ...string, writeOnly: true }, boss: ref("User") }, ["id", "password"]),
  };
  const { input, output } = await built(
    shop({ "POST /users": { requestBody: body(ref("User")), responses: reply(ref("User")) } }, { schemas }),
  );
  expect(input("create_user").required).toEqual(["password"]);
  expect(JSON.stringify(input("create_user"))).not.toContain('"id"');
  const { properties, required } = output("create_user").$defs.User;
  expect([properties.password, required]).toEqual([{ ...string, writeOnly: true }, ["id"]]);
});

test("a base64 field takes and gives plain text", async () => {
  const secret = object({ data: { type: "string", format: "byte" } });
  const { invoke, requests } = await connected(
    shop({ "POST /secrets": { requestBody: body(secret), responses: reply(secret) } }),
    {
      handler: ({ body }) => JSON.parse(body),
    },
  );
  expect((await invoke("create_secret", { data: "/app/foo" })).data).toEqual({ data: "/app/foo" });
  expect(requests[0].body.toString()).toBe('{"data":"L2FwcC9mb28="}');
});

test("a credential that comes back in a base64 field is removed", async () => {
  const specs = shop({ "GET /a": { responses: reply(object({ data: { type: "string", format: "byte" } })) } });
  const handler = ({ headers }) => ({ data: Buffer.from(`seen: ${headers.authorization}`).toString("base64") });
  const { invoke } = await connected(specs, { handler, credentials: () => "a-long-secret-token" });
  expect((await invoke("get_a")).data).toEqual({ data: "seen: [redacted]" });
});

test("YAML numbers that would change stay as they were written", async () => {
  const { input } = await built({
    "shop.yaml": `openapi: 3.0
paths:
  /a:
    get:
      parameters:
        - { name: a, in: query, schema: { type: string, enum: [007, 1.10, 2025070812345678901, 2020-01-01] } }
        - { name: b, in: query, schema: { type: number, maximum: 1.50, enum: [1.0] } }`,
  });
  expect(input("get_a").properties).toEqual({
    a: { type: "string", enum: ["007", "1.10", "2025070812345678901", "2020-01-01"] },
    b: { type: "number", enum: [1], maximum: 1.5 },
  });
});
