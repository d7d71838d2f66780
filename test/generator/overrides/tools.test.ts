import { describe, expect, test } from "vitest";
import { built, connected } from "../../helpers/project.js";
import { array, body, integer, object, parameter, ref, reply, shop, string } from "../specs.js";

const schemas = {
  Order: object({
    id: string,
    status: string,
    items: array(object({ product: object({ name: string, cost: integer }) })),
    meta: {},
    payer: { oneOf: [object({ iban: string }), object({ card: string })] },
  }),
  Filter: object({
    tenant: string,
    state: object({ name: object({ eq: string, neq: string }) }),
    and: array(ref("Filter")),
  }),
};
const operations = {
  "GET /orders/{id}": {
    operationId: "getOrderById",
    tags: ["orders"],
    parameters: [parameter("id", "path"), parameter("view", "query", { type: "integer", enum: [1, 2], default: 2 })],
    responses: reply(ref("Order")),
  },
  "GET /orders": {
    operationId: "listOrders",
    tags: ["orders"],
    parameters: [
      parameter("tenant", "query"),
      parameter("page[token]", "query"),
      parameter("states", "query", array(integer)),
    ],
    responses: reply(object({ next: string, orders: array(ref("Order")) })),
  },
  "POST /orders": {
    operationId: "createOrder",
    parameters: [parameter("tenant", "query")],
    requestBody: body(
      object(
        {
          tenant: string,
          owner: integer,
          key: string,
          lines: array(object({ sku: string, price: integer, size: integer }, ["sku"])),
        },
        ["lines"],
        { additionalProperties: true },
      ),
    ),
    responses: reply(object({ code: integer, msg: string })),
  },
  "POST /search": {
    operationId: "searchOrders",
    requestBody: body(object({ filter: ref("Filter"), limit: integer, debug: string }, ["filter"])),
  },
  "POST /import": {
    operationId: "importOrders",
    parameters: [parameter("tenant", "query")],
    requestBody: body(array({ type: "object" })),
  },
};
const specs = (overrides) => shop(operations, { schemas }, overrides);
const order = {
  id: "1",
  status: "paid",
  items: [{ product: { name: "Lamp", cost: 5 } }],
  meta: { a: { b: 1 } },
  payer: { card: "visa" },
};

describe("selection", () => {
  test.each([
    ['include: ["tag:orders"]', ["get_order_by_id", "list_orders"]],
    ['include: ["POST /*"]\nexclude: [import*]', ["create_order", "search_orders"]],
    ['include: ["GET /orders/{id}"]\ntools: { createOrder: }', ["create_order", "get_order_by_id"]],
  ])("%s", async (overrides, names) => {
    expect(await built(specs(overrides))).toMatchObject({ names, errors: [] });
  });

  test("only the schemas that the tools reach are kept", async () => {
    expect(Object.keys((await built(specs("include: [getOrderById]"))).catalog.apis[0].schemas)).toEqual(["Order"]);
  });

  test("one operation makes several tools", async () => {
    const { sent } = await connected(
      specs(`
      tools:
        getOrderById:
          - { name: get_brief, params: { view: { value: 1 } } }
          - { name: get_full, params: { view: { value: 2 } } }`),
    );
    expect([(await sent("get_brief", { id: "a" })).url, (await sent("get_full", { id: "a" })).url]).toEqual([
      "/orders/a?view=1",
      "/orders/a?view=2",
    ]);
  });
});

test("guidance follows the description", async () => {
  const { tool } = await built(
    specs(
      "tools: { getOrderById: { description: Look up an order., use_when: Asked for status, avoid_when: Asked for a refund. } }",
    ),
  );
  expect(tool("get_order_by_id").description).toBe(
    "Look up an order.\nUse when: Asked for status.\nAvoid when: Asked for a refund.",
  );
});

describe("parameters", () => {
  test("renames, bounds, examples and words for values", async () => {
    const { sent, invoke, input } = await connected(
      specs(`
      tools:
        getOrderById:
          params:
            id: { name: order_id, pattern: '^\\d+$', example: "12" }
            view: { enum: { brief: 1, detailed: 2 } }`),
    );
    expect(input("get_order_by_id").properties).toEqual({
      order_id: { type: "string", pattern: "^\\d+$", examples: ["12"] },
      view: { type: "string", enum: ["brief", "detailed"], default: "detailed" },
    });
    expect((await sent("get_order_by_id", { order_id: "12", view: "brief" })).url).toBe("/orders/12?view=1");
    for (const args of [{ id: "12" }, { order_id: "x" }, { order_id: "1", view: 1 }])
      expect((await invoke("get_order_by_id", args)).error.code).toBe("invalid_arguments");
  });

  test("a list's enum is about its items, and a key is the spec's own name", async () => {
    const { sent } = await connected(
      specs(
        'tools: { listOrders: { params: { states: { enum: { open: 1, done: 2 } }, "page[token]": { name: after } } } }',
      ),
    );
    expect((await sent("list_orders", { states: ["open", "done"], after: "t" })).url).toBe(
      "/orders?page%5Btoken%5D=t&states=1&states=2",
    );
  });

  test("dots reach the fields of each item", async () => {
    const { sent, invoke } = await connected(
      specs(
        'tools: { createOrder: { params: { lines.sku: { name: product }, "lines[].price": { value: 0 }, lines.size: { enum: { small: 1 } } } } }',
      ),
    );
    expect((await sent("create_order", { lines: [{ product: "a", size: "small" }] })).json()).toEqual({
      lines: [{ sku: "a", price: 0, size: 1 }],
    });
    expect((await invoke("create_order", { lines: [{ product: "a", price: 5 }] })).error.code).toBe(
      "invalid_arguments",
    );
  });

  test("a pinned value cannot be given again, by a same-named field or an open body", async () => {
    const { sent, invoke, requests } = await connected(
      specs("defaults: { params: { tenant: { from: context.tenant_id } } }"),
    );
    const context = { tenant_id: "t1" };
    expect((await sent("create_order", { lines: [] }, context)).url).toBe("/orders?tenant=t1");
    for (const [tool, args] of [
      ["create_order", { lines: [], tenant: "t2" }],
      ["create_order", { lines: [], body_tenant: "t2" }],
      ["create_order", { lines: [], extra_fields: { tenant: "t2" } }],
      ["import_orders", { body: [{ tenant: "t2" }] }],
    ]) {
      expect((await invoke(tool, args, context)).error.code).toBe("invalid_arguments");
    }
    expect((await invoke("list_orders")).error.code).toBe("denied");
    expect(requests).toHaveLength(1);
  });

  test.each([
    ["{ tenant: { value: a }, body_tenant: { hidden: false } }", { body_tenant: "b" }],
    ["{ body_tenant: { value: b } }", { tenant: "a" }],
  ])("%s keeps two same-named arguments apart", async (params, args) => {
    const { sent } = await connected(specs(`tools: { createOrder: { params: ${params} } }`));
    const request = await sent("create_order", { lines: [], ...args });
    expect([request.url, request.json().tenant]).toEqual(["/orders?tenant=a", "b"]);
  });

  test("a default about an argument that a tool does not expose is no mistake", async () => {
    const overrides =
      "defaults: { params: { tenant: { description: Whose. } } }\ntools: { listOrders: { expose: [states] } }";
    expect((await built(specs(overrides))).errors).toEqual([]);
  });

  test("a pinned integer beyond 2^53 keeps its digits", async () => {
    const { sent } = await connected(
      specs("tools: { createOrder: { params: { owner: { value: 9007199254740993 } } } }"),
    );
    expect((await sent("create_order", { lines: [] })).text).toContain('"owner":9007199254740993');
  });

  test("expose lifts the listed paths, and keeps pins below them", async () => {
    const { sent, invoke, input } = await connected(
      specs(`
      tools:
        searchOrders:
          expose: [filter.state.name.eq, filter.state.name.neq, limit]
          params:
            filter.state.name.eq: { name: state, required: true }
            filter.tenant: { value: t1 }`),
    );
    expect(input("search_orders")).toMatchObject({
      properties: { state: string, filter_state_name_neq: string, limit: integer },
      required: ["state"],
    });
    expect((await sent("search_orders", { state: "open", limit: 5 })).json()).toEqual({
      filter: { tenant: "t1", state: { name: { eq: "open" } } },
      limit: 5,
    });
    for (const more of [{ debug: "1" }, { filter: {} }])
      expect((await invoke("search_orders", { state: "open", ...more })).error.code).toBe("invalid_arguments");
  });

  test("an idempotency field is Reach's to fill", async () => {
    const { input, tool } = await built(specs("defaults: { idempotency: { field: key } }"));
    expect(input("create_order").properties).not.toHaveProperty("key");
    expect([tool("create_order").idempotency, tool("search_orders").idempotency]).toEqual([
      { field: "key" },
      undefined,
    ]);
  });
});

describe("results", () => {
  test.each([
    [
      '{ state: status, first: "items[0].product.name", all: { path: "items[]", fields: [product.name] } }',
      { state: "paid", first: "Lamp", all: [{ product: { name: "Lamp" } }] },
    ],
    ['[id, "items[].product.name"]', { id: "1", items: [{ product: { name: "Lamp" } }] }],
    ["{ card: payer.card, iban: payer.iban, deep: meta.a.b }", { card: "visa", deep: 1 }],
  ])("the shape %s", async (shape, data) => {
    const { invoke } = await connected(specs(`tools: { getOrderById: { result_shape: ${shape} } }`), {
      handler: () => order,
    });
    expect((await invoke("get_order_by_id", { id: "1" })).data).toEqual(data);
  });

  test("paging uses the caller's names and survives shaping", async () => {
    const overrides =
      'tools: { listOrders: { params: { "page[token]": { name: after } }, paging: { param: "page[token]", next: next }, result_shape: { ids: "orders[].id" } } }';
    const { invoke } = await connected(specs(overrides), { handler: () => ({ next: "t2", orders: [order] }) });
    expect(await invoke("list_orders", { tenant: "a" })).toMatchObject({
      data: { ids: ["1"] },
      next_page: { tenant: "a", after: "t2" },
    });
  });

  test("success finds a failure inside a 200", async () => {
    const { invoke } = await connected(
      specs("tools: { createOrder: { success: { path: code, equals: 0, message: msg } } }"),
      { handler: () => ({ code: 7, msg: "Out of stock" }) },
    );
    expect((await invoke("create_order", { lines: [] })).error).toMatchObject({
      code: "upstream_error",
      message: expect.stringContaining("Out of stock"),
    });
  });
});

test("a resource policy knows every place that the resource's name could take", async () => {
  const { tool, errors } = await built(
    specs(
      "tools: { createOrder: { resource_policy: { param: tenant, owner: { tool: get_order_by_id, path: status } } } }",
    ),
  );
  expect(errors).toEqual([]);
  expect(tool("create_order").resource_policy).toEqual({
    param: "tenant",
    twins: ["body_tenant", "extra_fields.tenant"],
    owner: { tool: "get_order_by_id", param: "id", path: "status" },
  });
});

describe("mistakes", () => {
  test.each([
    ["tools: { getOrderByID: {} }", '3:14: No operation is called "getOrderByID". Did you mean "getOrderById"?'],
    ['include: ["tag:order"]', '3:15: "tag:order" matches no operation. Did you mean "tag:orders"?'],
    ["tools: { listOrders: { descripton: x } }", '3:28: Unknown key "descripton". Did you mean "description"?'],
    [
      "tools: { listOrders: { effect: reed } }",
      '3:28: "effect" must be one of: read, write, destructive. Did you mean "read"?',
    ],
    ["tools: { listOrders: { timeout_ms: 5s } }", '3:28: "timeout_ms" must be a number, not text.'],
    ["tools: { listOrders: { rate_limit: { key: tenant } } }", '3:28: "per_minute" is missing here.'],
    [
      "tools: { listOrders: { name: list orders } }",
      '3:28: "name": Use letters, digits and underscores, at most 64, and no digit first.',
    ],
    ["tools: { listOrders: { name: read_result } }", '3:28: "read_result" is a built-in tool. Choose another name.'],
    ["tools: { listOrders: [{}, {}] }", '3:31: Each further tool of an operation needs a "name".'],
    [
      "tools: { listOrders: { params: { tenat: {} } } }",
      '3:38: GET /orders has no argument "tenat". Did you mean "tenant"?',
    ],
    [
      "tools: { listOrders: { params: { tenant: { name: states } } } }",
      '3:48: Two arguments would be called "states". Give one of them another "name".',
    ],
    [
      "tools: { listOrders: { params: { tenant: { from: tenant_id } } } }",
      '3:48: "from": Begin with "context.", as in context.tenant_id.',
    ],
    [
      "tools: { listOrders: { params: { tenant: { maximum: 5 } } } }",
      '3:48: "maximum" applies to numbers, but this is string.',
    ],
    [
      "tools: { getOrderById: { params: { view: { enum: [3] } } } }",
      "3:55: The spec does not allow 3 here. It allows: 1, 2.",
    ],
    [
      "tools: { getOrderById: { params: { id: { hidden: true } } } }",
      '3:40: "id" is required, so it cannot just be hidden. Pin it with "value" or "from".',
    ],
    [
      "tools: { createOrder: { params: { lines.skew: {} } } }",
      '3:39: The input of POST /orders has no field "skew" in "lines[]". Did you mean "sku"?',
    ],
    [
      "tools: { createOrder: { expose: [owner] } }",
      '3:29: "lines" is required. Add it to "expose", or pin it under "params".',
    ],
    [
      "tools: { getOrderById: { result_shape: [id, staus] } }",
      '3:49: The reply of GET /orders/{id} has no field "staus". Did you mean "status"?',
    ],
    [
      "tools: { getOrderById: { result_shape: { a: items.product } } }",
      '3:46: The reply of GET /orders/{id} has no field "product" in "items". That is a list: write items[].product or items[0].product.',
    ],
    [
      "tools: { createOrder: { fallback: { value: 1 } } }",
      "3:29: Only a read can have a fallback, and POST /orders is write.",
    ],
    [
      "tools: { listOrders: { redirect: { keywords: [a], to: create_ordr } } }",
      '3:55: There is no tool "create_ordr". Did you mean "create_order"?',
    ],
    [
      "tools: { listOrders: { resource_policy: { rule: self_only } } }",
      '3:28: Name the resource with either "param" or "result", or set "rule: any".',
    ],
    ["defaults: { params: { region: { value: eu } } }", /^3:27: This default fits no tool\./],
    ["auth: { token_env: sk-live-123 }", '3:13: "token_env": Give the name of an environment variable, not its value.'],
    [
      "headers: { Authorization: Bearer x }",
      '3:16: Fixed headers are written into the generated code. Use "auth" for a credential.',
    ],
  ])("%s", async (overrides, message) => {
    const errors = (await built(specs(overrides))).errors.map((error) => error.replace("reach.overrides.yaml:", ""));
    expect(errors).toEqual([typeof message === "string" ? message : expect.stringMatching(message)]);
  });

  test("every mistake is reported in one run, of whatever kind", async () => {
    const { errors } = await built({
      ...specs(),
      "reach.overrides.yaml":
        "role: {}\napis:\n  shp: {}\n  shop:\n    tools:\n      gone: {}\n      listOrders:\n        effect: 1\n        result_shape: [nope]\n",
    });
    expect(errors.map((error) => error.split(": ")[0].replace("reach.overrides.yaml:", ""))).toEqual([
      "1:1",
      "3:3",
      "6:7",
      "8:9",
      "9:24",
    ]);
  });
});
