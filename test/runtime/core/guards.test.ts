// Each of these fails if one particular condition in the policy, approval or claim code is taken out.
import { afterEach, expect, test, vi } from "vitest";
import { ann, codeOf, inTurn, keyed, pay } from "../store/suite/harness.js";
import { integer, read, setUp, string, write } from "../support.js";

afterEach(() => vi.useRealTimers());

const roles = {
  reader: { permissions: ["order:read"], data_scope: "all" },
  writer: { permissions: ["order:write"], data_scope: "own" },
  other: { permissions: ["ticket:*"] },
  short: { permissions: ["order:rea", "order:reax"] },
};

test("a tool that takes two permissions gets the narrower of their scopes", async () => {
  const tool = read(
    "get",
    { user: string },
    { permissions: ["order:read", "order:write"], resource_policy: { param: "user", rule: "scoped" } },
  );
  const { invoke } = await setUp([tool], { policy: { roles } });
  const context = { ...ann, roles: ["reader", "writer"] };
  expect(
    [await invoke("get", { user: "ann" }, context), await invoke("get", { user: "bob" }, context)].map(codeOf),
  ).toEqual(["ok", "denied"]);
});

test.each([
  ["a permission that only begins alike", {}, { ...ann, roles: ["short"] }, "ann"],
  ["a wildcard over other permissions", {}, { ...ann, roles: ["other"] }, "ann"],
  [
    "a role that the rule does not ask for",
    { rule: "self_only", roles: ["reader"] },
    { ...ann, roles: ["reader"] },
    "bob",
  ],
  ["further owners without a user", { rule: "scoped" }, { roles: ["writer"], own_ids: ["bob"] }, "bob", "order:write"],
])("%s gives no right", async (_, rule, context, user, permission = "order:read") => {
  const tool = read(
    "get",
    { user: string },
    { permissions: [permission], resource_policy: { param: "user", ...rule } },
  );
  const { invoke } = await setUp([tool], { policy: { roles } });
  expect(codeOf(await invoke("get", { user }, context))).toBe("denied");
});

test("a removed item is not given again in another list of the reply", async () => {
  const nodes = [{ user: "ann" }, { user: "bob" }];
  const handler = () => ({ nodes, edges: nodes.map((node) => ({ node })), included: nodes });
  const { invoke } = await setUp([read("get", {}, { resource_policy: { result: "nodes[].user" } })], { handler });
  expect((await invoke("get", {}, ann)).data).toEqual({ nodes: [nodes[0]], edges: [{ node: nodes[0] }], included: [] });
});

test("a reply is refused whole if one of its lists is not laid out as the policy says", async () => {
  const handler = () => [{ items: [{ user: "ann" }] }, { items: { user: "bob" } }];
  const { invoke } = await setUp([read("get", {}, { resource_policy: { result: "[].items[].user" } })], { handler });
  expect(codeOf(await invoke("get", {}, ann))).toBe("denied");
});

test("no more than 200 owners are looked up", async () => {
  const resource_policy = { param: "ids", owner: { tool: "get", param: "id", path: "user" } };
  const { invoke, requests } = await setUp([
    read("get", { id: integer }),
    write("put", { ids: {} }, { resource_policy }),
  ]);
  const { error } = await invoke("put", { ids: [...Array(201).keys()] }, ann);
  expect([error.message, requests]).toEqual([expect.stringContaining("more than 200"), []]);
});

const refund = { ...pay, approval: "confirm" };

test("a yes or a no that was given to a call holds for its repeat only as a no", async () => {
  const { reach, invoke, requests } = await setUp([refund], { handler: inTurn("drop") });
  const ask = async (amount) => (await invoke("pay", { amount }, ann)).error.approval_id;
  await reach.approve(await ask(1), ann);
  await reach.reject(await ask(2), ann);
  await invoke("pay", { amount: 3 }, ann, { confirm: () => true });
  const results = [await invoke("pay", { amount: 1 }, ann), await invoke("pay", { amount: 2 }, ann)];
  expect([results.map(codeOf), requests.length]).toEqual([["approval_required", "denied"], 1]);
});

test("a yes to repeat one write is no yes to repeat a later one", async () => {
  const { reach, invoke, requests } = await setUp([pay]);
  await invoke("pay", {}, ann);
  await reach.approve((await invoke("pay", {}, ann)).error.approval_id, ann);
  await reach.call(pay, {}, ann);
  expect([codeOf(await invoke("pay", {}, ann)), requests.length]).toEqual(["repeated_call", 2]);
});

const withKey = { ...pay, idempotency: { header: "Key" }, retry: { attempts: 1 } };

test("a doubt is not taken up under another key, nor ended by a success under one", async () => {
  const { reach, requests } = await setUp([withKey], { handler: inTurn("drop", {}) });
  await reach.call(withKey, {}, keyed("a"));
  expect([codeOf(await reach.call(withKey, {}, keyed("b"))), requests.length]).toEqual(["outcome_unknown", 1]);
});

test("two writes in doubt that were sent side by side end one at a time", async () => {
  const held = [];
  const handler = (_, response) => (held.push(response) > 2 ? {} : undefined);
  const { reach } = await setUp([withKey], { handler });
  const both = Promise.all(["a", "b"].map((key) => reach.call(withKey, {}, keyed(key))));
  await vi.waitFor(() => expect(held).toHaveLength(2), 30_000);
  for (const response of held) response.destroy();
  const [, second] = await both;
  expect(codeOf(await reach.call(withKey, {}, keyed("a")))).toBe("ok");
  expect(await reach.unsettled()).toMatchObject([{ call_id: second.call_id }]);
});

test("while a doubt is being sent again, the same write from code waits for it", async () => {
  let again: ReturnType<typeof world.reach.call> | undefined;
  const meanwhile = async (_, response) => {
    again = world.reach.call(withKey, {}, ann);
    await new Promise((resolve) => setTimeout(resolve, 100));
    response.destroy();
  };
  const world = await setUp([withKey], { handler: inTurn("drop", meanwhile, {}) });
  await world.reach.call(withKey, {}, ann);
  await world.reach.call(withKey, {}, ann);
  await again;
  expect([world.requests.length, new Set(world.requests.map(({ headers }) => headers.key)).size]).toEqual([3, 1]);
});

test("a transport is told not to begin once the lease may have run out", async () => {
  const answers = [];
  const send = async ({ mayBegin }) => {
    answers.push(mayBegin());
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 55_000 });
    answers.push(mayBegin());
    return { ok: true, status: "200", data: null };
  };
  const { invoke } = await setUp([pay], { leaseMs: 60_000, transport: { prepare: () => send, async close() {} } });
  await invoke("pay");
  expect(answers).toEqual([true, false]);
});

test("an approver sees a number as it is spelled, and approves no other spelling", async () => {
  const { reach, invoke } = await setUp([write("remove", { ts: { type: "number" } }, { approval: "confirm" })]);
  const { approval } = await reach.approve((await invoke("remove", { ts: "1.567890" }, ann)).error.approval_id, ann);
  const results = [await invoke("remove", { ts: "1.56789" }, ann), await invoke("remove", { ts: "1.567890" }, ann)];
  expect([approval.arguments, results.map(codeOf)]).toEqual([{ ts: "1.567890" }, ["approval_required", "ok"]]);
});

test("the owner is checked for a number as it is spelled", async () => {
  const { invoke } = await setUp([read("get", { user: { type: "number" } }, { resource_policy: { param: "user" } })]);
  const results = [
    await invoke("get", { user: "1.0" }, { user_id: "1" }),
    await invoke("get", { user: "1" }, { user_id: "1" }),
  ];
  expect(results.map(codeOf)).toEqual(["denied", "ok"]);
});

test("a role that is not given in a list shows no tool", async () => {
  const { reach } = await setUp([read("get", {}, { permissions: ["order:read"] })], { policy: { roles } });
  expect([["reader"], "reader"].map((given) => reach.list({ ...ann, roles: given }).length)).toEqual([1, 0]);
});

test("a misspelt finding settles nothing", async () => {
  const { reach, invoke } = await setUp([write("pay")], { handler: (_, response) => response.destroy() });
  const { call_id } = await invoke("pay", {}, ann);
  await expect(reach.settle(call_id, "aplied")).rejects.toThrow('The outcome must be "applied" or "not_applied".');
  expect(await reach.unsettled()).toHaveLength(1);
});
