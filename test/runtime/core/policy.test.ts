import { describe, expect, test } from "vitest";
import { ann, codeOf, collect } from "../store/suite/harness.js";
import { integer, object, read, setUp, status, string, write } from "../support.js";

const roles = {
  support: { permissions: ["order:read"], data_scope: "own" },
  lead: { permissions: ["order:*"], data_scope: "team" },
  admin: { permissions: ["*"] },
  reporter: { permissions: ["report:read"] },
};
const as = (...names) => ({ ...ann, roles: names, own_ids: ["mine", 7], team_ids: ["bob"] });
const ruleOf = async (reach, { call_id }) => (await reach.audit.record(call_id)).rule;

describe("permissions fail closed", () => {
  const any = { resource_policy: { rule: "any" } };
  const tools = [
    read("unset"),
    read("open", {}, { permissions: [], ...any }),
    read("orders", {}, { permissions: ["order:read"], ...any }),
    read("both", {}, { permissions: ["order:read", "order:write"], ...any }),
    read("unscoped", {}, { permissions: ["order:read"] }),
  ];
  test.each([
    [[], ["open"]],
    [["constructor"], ["open"]],
    [["support"], ["open", "orders"]],
    [["lead"], ["open", "orders", "both"]],
    [
      ["support", "reporter"],
      ["open", "orders"],
    ],
    [
      ["support", "admin"],
      ["open", "orders", "both", "unscoped"],
    ],
  ])("%j may list, describe and call %j", async (names, allowed) => {
    const { reach, invoke } = await setUp(tools, { policy: { roles } });
    expect(reach.list(as(...names)).map(({ name }) => name)).toEqual(allowed);
    for (const { name } of tools) {
      const results = [
        await invoke(name, {}, as(...names)),
        await invoke("describe_tool", { tool: name }, as(...names)),
      ];
      expect(results.map(codeOf)).toEqual(Array(2).fill(allowed.includes(name) ? "ok" : "denied"));
    }
  });

  test("each decision records its rule, and a suggestion names no hidden tool", async () => {
    const { reach, invoke } = await setUp(tools, { policy: { roles } });
    const rules = [];
    for (const name of ["unset", "both", "unscoped", "orders"])
      rules.push(await ruleOf(reach, await invoke(name, {}, as("support"))));
    expect(rules).toEqual(["permissions:unset", "permissions:order:write", "data_scope:own", "resource_policy:any"]);
    expect((await invoke("order")).error.message).not.toContain("orders");
    expect(codeOf(await invoke("orders", {}, { roles: "admin" }))).toBe("misconfigured");
  });

  test("with no roles, only a tool that asks for a permission is denied", async () => {
    expect((await setUp(tools)).reach.list().map(({ name }) => name)).toEqual(["unset", "open"]);
  });
});

describe("a resource in the arguments", () => {
  const guarded = (policy, schema = {}) =>
    read("get", { user: schema }, { permissions: ["order:read"], resource_policy: { param: "user", ...policy } });
  const byRole = { rule: "self_or_role", roles: ["lead"] };
  test.each([
    [{}, as("admin"), "ann", "ok"],
    [{}, as("admin"), "bob", "denied"],
    [{}, as("support"), "mine", "denied"],
    [{}, as("support"), undefined, "denied"],
    [{}, as("support"), [], "denied"],
    [{}, as("support"), ["ann", "bob"], "denied"],
    [{}, as("support"), { ne: "ann" }, "denied"],
    [{}, { roles: ["support"] }, "undefined", "denied"],
    [{}, { roles: ["support"], user_id: "" }, "", "denied"],
    [byRole, as("support"), "bob", "denied"],
    [byRole, as("lead"), "cy", "ok"],
    [{ rule: "scoped" }, as("support"), ["ann", "mine", "7"], "ok"],
    [{ rule: "scoped" }, as("support", "reporter"), "bob", "denied"],
    [{ rule: "scoped" }, as("lead"), ["mine", "bob"], "ok"],
    [{ rule: "scoped" }, as("lead"), "cy", "denied"],
    [{ rule: "scoped" }, { ...as("support"), own_ids: "bob" }, "b", "denied"],
    [{ rule: "scoped" }, as("admin"), "cy", "ok"],
  ])("%j for %j and %j is %s", async (policy, context, user, code) => {
    const { invoke, requests } = await setUp([guarded(policy)], { policy: { roles } });
    expect([codeOf(await invoke("get", { user }, context)), requests.length]).toEqual([code, code === "ok" ? 1 : 0]);
  });

  describe.each([
    ["owned", { resource_policy: { param: "userId" } }, { userId: "ann" }, "denied"],
    ["pinned", { arguments: { userId: { from: "user_id" } } }, {}, "invalid_arguments"],
  ])("that is %s cannot be given again", (_, more, base, code) => {
    const binding = {
      protocol: "http",
      method: "PUT",
      path: "/users/{userId}",
      parameters: { userId: { in: "path" }, filter: { in: "query" } },
      body: {
        content_type: "application/json",
        renamed: { body_id: "userId" },
        extra: { argument: "more", declared: [] },
      },
    };
    const properties = {
      ...("userId" in base && { userId: string }),
      body_id: string,
      user_id: string,
      more: object({}),
      filter: object({}),
      meta: object({}),
    };
    const tool = write("put", properties, { binding, ...more });
    test.each([
      // A pin's exact namesake is an argument only if the overrides keep it.
      [{ body_id: "bob" }, "arguments" in more],
      [{ user_id: "bob" }, false],
      [{ more: { USERID: "bob" } }, false],
      [{ more: { "userId[]": "bob" } }, false],
      [{ filter: { userId: "bob" } }, false],
      [{ body_id: "ann" }, true],
      [{ meta: { userId: "bob" } }, true],
    ])("as %j: %s", async (args, passes) => {
      const { invoke, requests } = await setUp([tool]);
      expect([codeOf(await invoke("put", { ...base, ...args }, ann)), requests.length]).toEqual(
        passes ? ["ok", 1] : [code, 0],
      );
    });
  });

  test("is checked in each item of a list, and against its twins", async () => {
    const resource_policy = { param: "lines[].user", twins: ["user"] };
    const { invoke } = await setUp([write("put", { lines: {}, user: string }, { resource_policy })]);
    const mine = { user: "ann" };
    const tries = [
      { lines: [mine, {}] },
      { lines: [{ ...mine, User: "bob" }] },
      { lines: [mine], user: "bob" },
      { lines: [mine] },
    ];
    const results = await Promise.all(tries.map((args) => invoke("put", args, ann)));
    expect(results.map(codeOf)).toEqual(["denied", "denied", "denied", "ok"]);
  });
});

describe("an owner that is looked up", () => {
  const owner = { tool: "get_charge", param: "id", path: "customer.id" };
  const tools = [
    read(
      "get_charge",
      { id: string, shop: integer },
      { required: ["id", "shop"], permissions: ["secret"], result_shape: { none: "none" } },
    ),
    write("refund", { charge: string, shop: integer }, { resource_policy: { param: "charge", owner } }),
    read("list", {}, { resource_policy: { result: "[].charge", owner } }),
  ];
  const handler = ({ url }, response) => {
    const id = new URLSearchParams(url.split("?")[1]).get("id");
    if (url === "/list") return [{ charge: "ann" }, { charge: "bob" }, { charge: "ann" }, {}];
    if (id === "gone" || id === "down") return status(response, id === "gone" ? 404 : 503, { message: "About bob" });
    return { customer: { id } };
  };

  test("decides, without the caller's right to the tool and without showing its reply", async () => {
    const { invoke, reach, requests } = await setUp(tools, { handler });
    const refund = (charge) => invoke("refund", { charge, shop: 3 }, { ...ann, trace_id: charge });
    const [mine, theirs, gone, down] = [
      await refund("ann"),
      await refund("bob"),
      await refund("gone"),
      await refund("down"),
    ];
    expect([mine, theirs, down].map(codeOf)).toEqual(["ok", "denied", "denied"]);
    expect([gone.error, down.error.retryable]).toEqual([theirs.error, true]);
    expect(requests.slice(0, 2).map(({ url }) => url)).toEqual(["/get_charge?id=ann&shop=3", "/refund"]);
    expect(requests.filter(({ method }) => method === "POST")).toHaveLength(1);
    const [, lookup] = await collect(reach.audit.records({ trace_id: "bob" }));
    expect(lookup).toMatchObject({ tool: "get_charge", rule: "owner_lookup", parent_id: theirs.call_id });
    expect(codeOf(await invoke("read_result", { call_id: lookup.call_id }, ann))).toBe("denied");
  });

  test("filters a list, asking once for each resource", async () => {
    const { invoke, requests } = await setUp(tools, { handler });
    expect([(await invoke("list", {}, ann)).data, requests.length]).toEqual([
      [{ charge: "ann" }, { charge: "ann" }],
      3,
    ]);
  });
});

test.each([
  ["items[].user", { items: [{ user: "ann" }, { user: "bob" }, {}, null], n: 1 }, { items: [{ user: "ann" }], n: 1 }],
  ["groups[].items[].user", { groups: [{ items: [{ user: "bob" }] }] }, { groups: [{ items: [] }] }],
  ["items[].user", { total: 0 }, { total: 0 }],
  ["items[].user", { renamed: [{ user: "bob" }] }, undefined],
  ["items[].user", [{ user: "bob" }], undefined],
  ["items[].user", { items: { user: "bob" } }, undefined],
  ["user", { user: "ann" }, { user: "ann" }],
  ["user", { user: "bob" }, undefined],
])("a policy on the result %s, given %j", async (result, reply, data) => {
  const { invoke } = await setUp([read("get", {}, { resource_policy: { result } })], { handler: () => reply });
  expect(await invoke("get", {}, ann)).toMatchObject(data ? { data } : { error: { code: "denied" } });
});

test("a policy on the result cannot guard a write", async () => {
  const { invoke, requests } = await setUp([write("put", {}, { resource_policy: { result: "user" } })]);
  expect([codeOf(await invoke("put", {}, ann)), requests]).toEqual(["denied", []]);
});

test.each([
  [({ arguments: { amount } }) => amount < 100, "ok", "host:authorize"],
  [() => ({ allow: false, reason: "Too much", rule: "ceiling" }), "denied", "host:ceiling"],
  [() => undefined, "denied", "host:authorize"],
  [() => Promise.reject(new Error("Down")), "denied", "host:error"],
  [() => new Promise(() => {}), "denied", "host:error"],
])("the host's hook %s", async (authorize, code, rule) => {
  const tool = write("pay", { amount: integer }, { timeout_ms: code === "ok" ? 5000 : 20 });
  const { invoke, reach } = await setUp([tool], { authorize, onError: () => {} });
  const result = await invoke("pay", { amount: "5" });
  expect([codeOf(result), await ruleOf(reach, result)]).toEqual([code, rule]);
});

test("a tool that the host does not allow is unlisted and refused", async () => {
  const { invoke, reach } = await setUp([read("a"), read("b")], { allowTool: ({ name }) => name === "a" });
  expect([reach.list().map(({ name }) => name), codeOf(await invoke("b"))]).toEqual([["a"], "denied"]);
});
