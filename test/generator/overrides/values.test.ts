import { describe, expect, test } from "vitest";
import { built, connected } from "../../helpers/project.js";
import { array, body, integer, object, parameter, ref, shop, string } from "../specs.js";

const create = (schema, overrides = "", { type = "application/json", ...more } = {}) =>
  shop(
    { "POST /things": { operationId: "createThing", requestBody: body(schema, type) } },
    more,
    `tools: { createThing: { ${overrides} } }`,
  );
const env = { ...string, enum: ["dev", "staging", "prod"], default: "prod" };
const number = { type: "number" };

describe("an override that rules out the upstream's default", () => {
  test.each([
    ["a list of values", { env }, "params: { env: { enum: [dev, staging] } }", { env: "dev" }],
    ["a single value", { env }, "params: { env: { enum: [dev] } }", { env: "dev" }],
    ["words", { env }, "params: { env: { enum: { prod: staging, test: dev } } }", { env: "test" }],
    ["a named schema", { env: ref("Env") }, "params: { env: { enum: [dev, staging] } }", { env: "dev" }],
    ["a bound", { count: { ...integer, default: 100 } }, "params: { count: { maximum: 10 } }", { count: 1 }],
    ["a pattern", { env }, "params: { env: { pattern: ^d } }", { env: "dev" }],
    [
      "a list's items",
      { envs: { ...array(string), default: ["prod"] } },
      "params: { envs: { enum: [dev, qa] } }",
      { envs: ["qa"] },
    ],
    ["a nested field", { to: object({ env }) }, "params: { to.env: { enum: [dev, staging] } }", { to: { env: "dev" } }],
    [
      "an exposed field",
      { to: object({ env }) },
      "expose: [to.env], params: { to.env: { enum: [dev, staging] } }",
      { env: "dev" },
    ],
    [
      "a nullable field",
      { env: { ...env, nullable: true } },
      "params: { env: { enum: [dev, staging] } }",
      { env: "dev" },
    ],
  ])("makes the field required: %s", async (_, fields, overrides, args) => {
    const { invoke, sent, input, requests } = await connected(
      create(object(fields), overrides, { schemas: { Env: env } }),
    );
    const [key] = Object.keys(args);
    expect(input("create_thing").required).toEqual([key]);
    for (const given of [{}, { [key]: null }])
      expect((await invoke("create_thing", given)).error.code).toBe("invalid_arguments");
    await sent("create_thing", args);
    expect(requests).toHaveLength(1);
  });

  test("one that keeps the default leaves it optional", async () => {
    const { sent } = await connected(create(object({ env }), "params: { env: { enum: [dev, prod] } }"));
    expect((await sent("create_thing")).json()).toEqual({});
  });

  test.each([
    ["PROD", ["env"]],
    ["ENV_UNSPECIFIED", undefined],
  ])("a proto enum that is left out is its zero value, %s", async (zero, required) => {
    const { input } = await built({
      "a.proto": `syntax = "proto3"; enum Env { ${zero} = 0; DEV = 1; QA = 2; }
        message M { Env env = 1; } service S { rpc Deploy(M) returns (M); }`,
      "reach.overrides.yaml": "apis: { a: { tools: { Deploy: { params: { env: { enum: [DEV, QA] } } } } } }",
    });
    expect(input("deploy").required).toEqual(required);
  });

  test("it cannot be declared optional", async () => {
    const { errors } = await built(
      create(object({ env }), "params: { env: { enum: [dev, staging], required: false } }"),
    );
    expect(errors).toEqual([expect.stringContaining('Left out, "env" gets a default that these overrides rule out.')]);
  });
});

describe("default", () => {
  test.each([
    ["params: { env: { enum: [dev, staging], default: dev } }", { env: "dev" }],
    ["params: { env: { name: stage, enum: { test: dev }, default: test } }", { env: "dev" }],
    ["params: { to.zone: { default: 1.10 } }", { to: { zone: "1.10" } }],
    ["expose: [to.zone], params: { to.zone: { default: eu } }", { to: { zone: "eu" } }],
  ])("is sent when the caller gives none: %s", async (overrides, wire) => {
    const { sent, input } = await connected(create(object({ env, to: object({ zone: string }) }), overrides));
    expect((await sent("create_thing")).json()).toEqual(wire);
    expect(input("create_thing").required).toBeUndefined();
  });

  test("gives way to the caller's value, and makes a required field optional", async () => {
    const { sent } = await connected(create(object({ size: integer }, ["size"]), "params: { size: { default: 5 } }"));
    expect([(await sent("create_thing")).text, (await sent("create_thing", { size: 0 })).text]).toEqual([
      '{"size":5}',
      '{"size":0}',
    ]);
  });

  test.each([
    ["{ default: many }", '"many" does not fit here: the spec wants integer.'],
    ["{ default: 50, maximum: 10 }", "This default does not fit: it must be <= 10."],
    ["{ default: 5, hidden: true }", 'A hidden argument has no "default".'],
  ])("%s is an error", async (settings, message) => {
    const { errors } = await built(create(object({ size: integer }), `params: { size: ${settings} }`));
    expect(errors).toEqual([expect.stringContaining(message)]);
  });
});

describe("type", () => {
  test.each([
    [{}, "integer", "2", 2, "two"],
    [number, "integer", 2, 2, 2.5],
    [number, "string", "1.50", "1.50", true],
    [{ oneOf: [integer, string] }, "integer", "2", 2, "50%"],
    [array({}), "boolean", ["true"], [true], [2]],
    [{}, "[{ name: string }]", [{ name: "a" }], [{ name: "a" }], [{ name: "a", command: "sh" }]],
  ])("narrows %j to %s", async (field, type, given, wire, refused) => {
    const { sent, invoke } = await connected(create(object({ a: field }), `params: { a: { type: ${type} } }`));
    expect((await sent("create_thing", { a: given })).json()).toEqual({ a: wire });
    expect((await invoke("create_thing", { a: refused })).error.code).toBe("invalid_arguments");
  });

  test.each([
    [string, "integer"],
    [integer, "bytes"],
    [object({ b: string }), "{ c: string }"],
  ])("cannot make %j %s", async (field, type) => {
    const { errors } = await built(create(object({ a: field }), `params: { a: { type: ${type} } }`));
    expect(errors).toEqual([expect.stringContaining('which "type" can only narrow')]);
  });
});

describe("a required field with one legal value or a default", () => {
  const fields = { kind: { enum: ["Pod"] }, size: { ...integer, default: 3 }, name: string };
  const schemas = { Inner: object(fields, Object.keys(fields)) };

  test("is optional for the caller, and sent, at any depth", async () => {
    const version = parameter("api-version", "query", { enum: ["2024"] }, { required: true });
    const requestBody = body(object({ ...fields, inner: array(ref("Inner")) }, Object.keys(fields)));
    const specs = shop(
      { "POST /things": { operationId: "createThing", parameters: [version], requestBody } },
      { schemas },
    );
    const { sent, input, reach } = await connected(specs);
    const { required, properties } = input("create_thing");
    expect([required, properties.inner.items.required]).toEqual([["name"], ["name"]]);
    const { url, json } = await sent("create_thing", { name: "a", inner: [{ name: "b", size: 1 }] });
    expect([url, json()]).toEqual([
      "/things?api-version=2024",
      { kind: "Pod", size: 3, name: "a", inner: [{ kind: "Pod", size: 1, name: "b" }] },
    ]);
    expect(JSON.stringify(reach.list())).not.toContain('"filled"');
  });

  test("is sent where expose leaves it out", async () => {
    const { sent } = await connected(create(ref("Inner"), "expose: [name]", { schemas }));
    expect((await sent("create_thing", { name: "a" })).json()).toEqual({ kind: "Pod", size: 3, name: "a" });
  });

  test("stays required where it tells a union's forms apart, or an override asks for it", async () => {
    const form = (kind) => object({ kind: { enum: [kind] } }, ["kind"]);
    const schema = object({ action: { oneOf: [form("purge"), form("keep")] }, size: fields.size }, ["size"]);
    const { invoke } = await connected(create(schema, "params: { size: { required: true } }"));
    for (const args of [{ size: 1, action: {} }, {}])
      expect((await invoke("create_thing", args)).error.code).toBe("invalid_arguments");
  });
});

describe("a read-only field", () => {
  const schemas = { User: object({ name: string, is_admin: { type: "boolean", readOnly: true }, boss: ref("User") }) };
  const fields = {
    owner: ref("User"),
    team: array(ref("User")),
    byRole: { type: "object", additionalProperties: ref("User") },
    byName: { type: "object", patternProperties: { "^[a-z]+$": ref("User") } },
    either: { anyOf: [ref("User"), { type: "object" }] },
    more: { allOf: [ref("User"), object({ age: integer })] },
  };

  test.each([
    [{ owner: { is_admin: true } }, "owner.is_admin"],
    [{ owner: { boss: { boss: { IS_ADMIN: true } } } }, "owner.boss.boss.IS_ADMIN"],
    [{ team: [{}, { is_admin: false }] }, "team[1].is_admin"],
    [{ byRole: { lead: { is_admin: true } } }, "byRole.lead.is_admin"],
    [{ byName: { ada: { is_admin: true } } }, "byName.ada.is_admin"],
    [{ either: { is_admin: true } }, "either.is_admin"],
    [{ more: '{"is_admin":true}' }, "more.is_admin"],
  ])("is refused in %j", async (args, path) => {
    const { invoke, requests, reach } = await connected(create(object(fields), "", { schemas }));
    expect((await invoke("create_thing", args)).error.message).toContain(`${path} is read-only. Leave it out.`);
    expect(requests).toEqual([]);
    expect(JSON.stringify(reach.list())).not.toContain("is_admin");
  });

  test("does not keep other undeclared fields from an open object", async () => {
    const { sent } = await connected(create(object(fields), "", { schemas }));
    expect((await sent("create_thing", { owner: { nick: "a" } })).json()).toEqual({ owner: { nick: "a" } });
  });
});

describe("a number that is given as text", () => {
  const TS = "1678901234.567890";
  const fields = object({ ts: number, all: array(number), count: integer });
  const args = { ts: TS, all: ["1.0", 2.5], count: "7.0" };

  test.each([
    ["application/json", `{"ts":${TS},"all":[1.0,2.5],"count":7}`],
    ["application/x-www-form-urlencoded", `ts=${TS}&all=1.0&all=2.5&count=7`],
    ["multipart/form-data", `name="ts"\r\n\r\n${TS}\r\n`],
    ["application/xml", `<ts>${TS}</ts><all>1.0</all>`],
  ])("keeps its spelling in %s", async (type, wire) => {
    const { sent } = await connected(create({ ...fields, xml: { name: "a" } }, "", { type }));
    expect((await sent("create_thing", args)).text).toContain(wire);
  });

  test("keeps it in a path, a query, a header and next_page, and is still checked as a number", async () => {
    const parameters = [
      parameter("id", "path", number),
      parameter("oldest", "query", { ...number, minimum: 1 }),
      parameter("X-Ts", "header", number),
      parameter("cursor", "query"),
    ];
    const specs = shop(
      { "GET /a/{id}": { operationId: "getIt", parameters } },
      {},
      "defaults: { paging: { param: cursor, next: next } }",
    );
    const { invoke, requests } = await connected(specs, { handler: () => ({ next: "c" }) });
    const given = { id: "1.10", oldest: TS, X_Ts: "2.0" };
    expect((await invoke("get_it", given)).next_page).toEqual({ ...given, cursor: "c" });
    expect([requests[0].url, requests[0].headers["x-ts"]]).toEqual([`/a/1.10?oldest=${TS}`, "2.0"]);
    expect((await invoke("get_it", { id: 1, oldest: "0.50" })).error.message).toContain("oldest must be >= 1.");
  });

  test("is the one whose owner is checked", async () => {
    const parameters = [parameter("ts", "path", number)];
    const operations = {
      "GET /posts/{ts}": { operationId: "getPost", parameters },
      "PUT /posts/{ts}": { operationId: "updatePost", parameters },
    };
    const policy = "tools: { updatePost: { resource_policy: { param: ts, owner: { tool: get_post, path: user } } } }";
    const handler = ({ url }) => ({ user: url === "/posts/1.100" ? "ada" : "bob" });
    const { invoke } = await connected(shop(operations, {}, policy), { handler });
    const outcomes = [
      await invoke("update_post", { ts: "1.10" }, { user_id: "ada" }),
      await invoke("update_post", { ts: "1.100" }, { user_id: "ada" }),
    ];
    expect(outcomes.map(({ error }) => error?.code)).toEqual(["denied", undefined]);
  });

  test("keeps it in a pin, from the overrides or the context", async () => {
    const { sent } = await connected(
      create(fields, "params: { ts: { from: context.ts }, all: { value: [1.0, 2.50] } }"),
    );
    expect((await sent("create_thing", {}, { ts: TS })).text).toBe(`{"ts":${TS},"all":[1.0,2.50]}`);
  });
});
