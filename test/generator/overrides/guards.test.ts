import { describe, expect, test } from "vitest";
import { built, connected, project } from "../../helpers/project.js";
import { status } from "../../runtime/support.js";
import { array, body, inFolder, integer, object, parameter, reply, shop, string } from "../specs.js";

const create = (fields, overrides, output = {}) =>
  shop(
    { "POST /things": { operationId: "createThing", requestBody: body(object(fields)), responses: reply(output) } },
    {},
    `tools: { createThing: { ${overrides} } }`,
  );
const codeOf = async (invoke, args) => (await invoke("create_thing", args)).error?.code;

describe("a bound holds for every form of the value", () => {
  test.each([
    [{ type: "string", format: "byte" }, "pattern: ^/app/", "/app/x", { base64: "L2V0Yy94" }],
    [{ anyOf: [integer, string] }, "maximum: 10", 10, "5000"],
    [{}, "maximum: 10", 10, "500"],
    [{ ...integer, nullable: true }, "maximum: 10", 10, null],
    [{ ...string, nullable: true }, "required: true", "a", null],
    [{ ...string, pattern: "^a" }, "pattern: z$", "az", "bz"],
  ])("%j with %s", async (schema, bound, good, bad) => {
    const { invoke } = await connected(create({ v: schema }, `params: { v: { ${bound} } }`));
    expect([await codeOf(invoke, { v: good }), await codeOf(invoke, { v: bad })]).toEqual([
      undefined,
      "invalid_arguments",
    ]);
  });

  test("and for one from the context", async () => {
    const { invoke } = await connected(create({ v: string }, "params: { v: { from: context.t, pattern: ^x$ } }"));
    expect((await invoke("create_thing", {}, { t: "y" })).error.code).toBe("denied");
    expect((await invoke("create_thing", {}, { t: "x" })).ok).toBe(true);
  });
});

test("a decimal keeps its spelling where the spec wants text", async () => {
  const { sent } = await connected(
    create(
      { a: string, b: { type: "number" }, c: string },
      "params: { a: { value: 1.10 }, b: { value: 1.50 }, c: { enum: { one: 1.0 } } }",
    ),
  );
  expect((await sent("create_thing", { c: "one" })).json()).toEqual({ a: "1.10", b: 1.5, c: "1.0" });
});

test.each(["12e45", "01.5", ".5", "1e3"])("%s keeps its spelling too", async (spelling) => {
  const { sent } = await connected(
    create({ a: string, b: { type: "number" } }, `params: { a: { value: ${spelling} }, b: { value: ${spelling} } }`),
  );
  expect((await sent("create_thing")).json()).toEqual({ a: spelling, b: Number(spelling) });
});

test("a pin that is too large for a number is refused", async () => {
  const { errors } = await built(create({ b: { type: "number" } }, "params: { b: { value: 1e999 } }"));
  expect(errors).toEqual([expect.stringContaining('"1e999" does not fit here: the spec wants number.')]);
});

test("a policy may use a name that the defaults give, beside the tool's own params", async () => {
  const { errors, tool } = await built(
    shop(
      { "POST /things": { operationId: "createThing", requestBody: body(object({ uid: string, a: string })) } },
      {},
      `defaults: { params: { uid: { name: user } } }\n` +
        "tools: { createThing: { params: { a: { description: A } }, resource_policy: { param: user } } }",
    ),
  );
  expect([errors, tool("create_thing").resource_policy]).toEqual([[], { param: "uid" }]);
});

describe("the default of a required field that the caller does not see", () => {
  const privacy = object({ mode: { ...string, default: "public" }, note: string }, ["mode"]);
  const hidden = "privacy.mode: { hidden: true }";

  test.each(["expose: [name, privacy.note]", `params: { ${hidden} }`])(
    "does not have an optional object sent unasked: %s",
    async (overrides) => {
      expect((await built(create({ name: string, privacy }, overrides))).errors).toEqual([
        expect.stringContaining('The default of "privacy.mode" would have the optional "privacy" sent in every call.'),
      ]);
    },
  );

  test.each([
    [{ privacy }, "expose: [privacy.note], params: { privacy.note: { required: true } }", { note: "n" }],
    [{ privacy }, `params: { ${hidden}, privacy.note: { value: n } }`, {}],
    [{ privacy: { ...privacy, required: ["mode", "note"] } }, `params: { ${hidden} }`, { privacy: { note: "n" } }],
    [{ privacy: array(privacy) }, `params: { ${hidden} }`, { privacy: [{ note: "n" }] }],
  ])("is sent with an object that is sent anyway: %#", async (fields, overrides, args) => {
    const { sent } = await connected(create(fields, overrides));
    expect([(await sent("create_thing", args)).json().privacy].flat()).toEqual([{ mode: "public", note: "n" }]);
  });
});

test("bytes stay encoded under words, and refuse another format", async () => {
  const bytes = { ...string, format: "byte" };
  const words = "{ enum: { text: abc, raw: { base64: /w== } } }";
  const { sent } = await connected(create({ a: bytes, b: array(bytes) }, `params: { a: ${words}, b: ${words} }`));
  expect((await sent("create_thing", { a: "text", b: ["raw"] })).json()).toEqual({ a: "YWJj", b: ["/w=="] });
  expect((await built(create({ a: bytes }, "params: { a: { format: hostname } }"))).errors).toEqual([
    expect.stringContaining("would be sent unencoded"),
  ]);
});

test("a decimal inside a pin is text or a number, as its place wants", async () => {
  const fields = { a: object({ versions: array(string), price: { type: "number" }, any: {} }) };
  const pin = 'params: { a: { value: { versions: [1.0, 1.10, 2.5], price: 1.50, any: [1.0, "1.0"] } } }';
  expect((await (await connected(create(fields, pin))).sent("create_thing")).json()).toEqual({
    a: { versions: ["1.0", "1.10", "2.5"], price: 1.5, any: [1, "1.0"] },
  });
});

describe("a union's discriminator", () => {
  const branch = (kind, field) => object({ kind: { ...string, enum: [kind] }, [field]: string }, ["kind", field]);
  const fields = { pay: { oneOf: [branch("card", "number"), branch("bank", "iban")] } };

  test.each([
    ["params: { pay.kind: { value: bank } }", { pay: { iban: "x" } }, { pay: { number: "1" } }],
    [
      "params: { pay.kind: { enum: { wire: bank } } }",
      { pay: { kind: "wire", iban: "x" } },
      { pay: { kind: "card", number: "1" } },
    ],
    ["expose: [pay.kind, pay.number, pay.iban]", { kind: "bank", iban: "x" }, { kind: "cash" }],
    ["expose: [pay.iban], params: { pay.kind: { value: bank } }", { iban: "x" }, { number: "1" }],
  ])("%s", async (overrides, good, bad) => {
    const { sent, invoke } = await connected(create(fields, overrides));
    expect((await sent("create_thing", good)).json()).toEqual({ pay: { kind: "bank", iban: "x" } });
    expect(await codeOf(invoke, bad)).toBe("invalid_arguments");
  });
});

test("an object that a pin fills is no argument", async () => {
  const { sent, input } = await connected(
    {
      "shop.graphql": "input By @oneOf { id: ID, email: String } type Query { user(by: By!): String }",
      "reach.overrides.yaml":
        "apis: { shop: { tools: { Query.user: { params: { by.id: { from: context.user_id } } } } } }",
    },
    { handler: () => ({ data: { user: "u" } }) },
  );
  expect(input("get_user").properties).toEqual({});
  expect((await sent("get_user", {}, { user_id: "u1" })).json().variables).toEqual({ by: { id: "u1" } });
});

test.each(["", "expose: [card.number], "])(
  "%sa pin has its optional object sent, so what that requires is required",
  async (expose) => {
    const card = object({ owner: string, number: string }, ["number"]);
    const { invoke } = await connected(create({ card }, `${expose}params: { card.owner: { value: me } }`));
    expect((await invoke("create_thing")).error.message).toMatch(/^(card|number) is required/);
  },
);

test("a hidden field cannot be given in another case", async () => {
  const { invoke } = await connected(
    create({ user: object({ role: string }) }, "params: { user.role: { hidden: true } }"),
  );
  expect(await codeOf(invoke, { user: { Role: "admin" } })).toBe("invalid_arguments");
});

test("success is compared in the reply's own type", async () => {
  const { invoke } = await connected(
    create({ a: string }, "success: { path: code, equals: 0 }", object({ code: string })),
    { handler: () => ({ code: "0" }) },
  );
  expect((await invoke("create_thing")).ok).toBe(true);
});

test.each([
  ["params: { n: { maximum: 500 } }", "The spec's maximum is 100, and an override can only narrow it."],
  ["success: { path: code }", '"code" is integer. Say with "equals" which value means success.'],
  [
    "resource_policy: { result: code }",
    'A look at the reply would come too late for a write. Name the resource with "param".',
  ],
  ["effect: read, idempotency: { header: Key }", "POST /things is a read, which takes no key."],
  ["effect: read, fallback: { tool: create_thing }", "This is the tool itself. Name another."],
  ["paging: { param: offset }", 'Say with "more" which list the offset counts: columns or rows.'],
])("%s is refused", async (overrides, message) => {
  const output = object({ code: integer, columns: array(string), rows: array({}) });
  const { errors } = await built(create({ n: { ...integer, maximum: 100 }, offset: integer }, overrides, output));
  expect(errors.map((error) => error.replace(/^\S+ /, ""))).toEqual([message]);
});

test("an offset counts the list that is named", async () => {
  const { invoke } = await connected(
    create({ offset: integer }, "effect: read, paging: { param: offset, more: rows }"),
    { handler: () => ({ columns: [1], rows: [1, 2] }) },
  );
  expect((await invoke("create_thing")).next_page).toEqual({ offset: 2 });
});

describe("ownership", () => {
  const context = { user_id: "u1" };
  const record = object({ id: string, owner: string, secret: string });
  const scoped = [parameter("id", "path"), parameter("shop", "query")];
  const operations = {
    "GET /orders/{id}": { operationId: "getOrder", parameters: scoped, responses: reply(record) },
    "GET /cache/{id}": { operationId: "getCached", parameters: scoped, responses: reply(record) },
    "POST /orders/{id}/refund": { operationId: "refundOrder", parameters: scoped },
    "GET /orders": { operationId: "listOrders" },
  };

  test.each(["{}", "{ params: { shop: { value: mine } } }", "{ expose: [id] }"])(
    "the look-up %s asks about the very resource that is written",
    async (lookup) => {
      const overrides = `tools: { getOrder: ${lookup}, refundOrder: { resource_policy: { param: id, owner: { tool: get_order, path: owner } } } }`;
      const { invoke, requests } = await connected(shop(operations, {}, overrides), {
        handler: ({ url }) => ({ owner: url.includes("theirs") ? "u2" : "u1" }),
      });
      expect((await invoke("refund_order", { id: "7", shop: "theirs" }, context)).error.code).toBe("denied");
      expect(requests.map(({ url }) => url)).toEqual(["/orders/7?shop=theirs"]);
    },
  );

  test("a removed item does not come back through another list", async () => {
    const [mine, theirs] = [{ owner: "u1" }, { owner: "u2" }];
    const handler = () => ({
      edges: [{ node: theirs }, { node: mine }],
      nodes: [theirs, mine],
      more: { included: [theirs] },
      tags: ["a"],
    });
    const { invoke } = await connected(
      shop(operations, {}, 'tools: { listOrders: { resource_policy: { result: "edges[].node.owner" } } }'),
      { handler },
    );
    expect((await invoke("list_orders", {}, context)).data).toEqual({
      edges: [{ node: mine }],
      nodes: [mine],
      more: { included: [] },
      tags: ["a"],
    });
  });

  test("a fallback gets renamed arguments, and passes the tool's filter and shape", async () => {
    const overrides =
      "tools: { getOrder: { params: { id: { name: order_id } }, result_shape: [id], resource_policy: { result: owner }, fallback: { tool: get_cached }, retry: false } }";
    const handler = ({ url }, response) =>
      url.startsWith("/orders") ? status(response, 503) : { id: "1", owner: url.slice(-2), secret: "s" };
    const { invoke } = await connected(shop(operations, {}, overrides), { handler });
    expect((await invoke("get_order", { order_id: "u1" }, context)).data).toEqual({ id: "1" });
    expect((await invoke("get_order", { order_id: "u2" }, context)).error.code).toBe("denied");
  });
});

test("losing a default pin to a renamed field is breaking drift", async () => {
  const specs = (name) =>
    shop(
      {
        "GET /a": { parameters: [parameter("tenant", "query")] },
        "GET /b": { parameters: [parameter(name, "query")] },
      },
      {},
      "defaults: { params: { tenant: { from: context.t } } }",
    );
  const user = project({ ...inFolder(specs("tenant"), "before"), ...inFolder(specs("tenant_id"), "after") });
  const { status: exit, stdout } = await user.reachGen("diff", "before", "after", "--format", "json");
  expect(exit).toBe(1);
  expect(JSON.parse(stdout).changes).toContainEqual(
    expect.objectContaining({ tool: "get_b", rule: "pin-removed", level: "breaking" }),
  );
});
