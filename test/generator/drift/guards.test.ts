import { expect, test } from "vitest";
import { built } from "../../helpers/project.js";
import { body, integer, object, parameter, ref, reply, shop, string } from "../specs.js";
import { drift } from "./support.js";

const pay = (fields = {}) => ({
  operationId: "pay",
  parameters: [parameter("owner", "query")],
  requestBody: body(object({ amount: integer, memo: string, env: string, ...fields })),
  responses: reply(object({ id: string, pin: string })),
});
const ROLES = { a: { permissions: ["x", "y", "reach:approve"] }, b: { permissions: [] } };
const specs = (settings, top = {}, operation = pay(), more = {}) => ({
  ...shop({ "POST /pay": operation }, more),
  "reach.overrides.yaml": { ...top, apis: { shop: { tools: { pay: settings } } } },
});
const owned = (more) => ({ resource_policy: { param: "owner", ...more } });
const amount = (settings) => ({ params: { amount: settings } });

test.each([
  [{ approval: "deny" }, { approval: "none" }],
  [{ approval: "dual" }, {}],
  [{}, { approval: "none" }],
  [{ permissions: ["x", "y"] }, { permissions: ["x"] }],
  [{}, { permissions: ["x"] }],
  [owned(), {}],
  [owned(), { resource_policy: { rule: "any" } }],
  [owned({ rule: "self_or_role", roles: ["a"] }), owned({ rule: "self_or_role", roles: ["a", "b"] })],
  [{ rate_limit: { per_minute: 5 } }, { rate_limit: { per_minute: 6 } }],
  [{ rate_limit: { per_minute: 5 } }, { rate_limit: { per_minute: 5, key: "owner" } }],
  [{ secret_fields: ["pin", "id"] }, { secret_fields: ["id"] }],
  [{ audit: "metadata" }, { audit: "full" }],
  [{ idempotency: { header: "Key" } }, {}],
  [{}, { repeatable: true }],
  [{ result_shape: ["id"] }, {}],
  [{ result_shape: ["id"] }, { result_shape: ["id"], response_mode: "full" }],
  [amount({ maximum: 100 }), amount({ maximum: 1000 })],
  [amount({ minimum: 1 }), {}],
  [amount({ enum: [1] }), amount({ enum: [1, 2] })],
  [amount({ hidden: true }), {}],
  [amount({ required: true }), {}],
  [amount({ sensitive: true }), {}],
  [{ expose: ["amount"] }, { expose: ["amount", "env"] }],
])("%j to %j is breaking, and the way back loosens nothing", async (strict, loose) => {
  const [before, after] = [strict, loose].map((settings) => specs(settings, { roles: ROLES }));
  expect((await drift(before, after)).lines).toContainEqual(expect.stringMatching(/^breaking guard-loosened/));
  expect((await drift(after, before)).rules).not.toContain("guard-loosened");
});

const role = (a) => ({ roles: { a } });

test.each([
  [role({ permissions: ["x"] }), {}],
  [role({ permissions: ["x:read"] }), role({ permissions: ["x:*"] })],
  [role({ permissions: ["x"], data_scope: "own" }), role({ permissions: ["x"] })],
  [{ roles: {} }, role({ permissions: ["x"] })],
  [{ rate_limit: { per_user: 5 } }, { rate_limit: { per_user: 50 } }],
  [{ rate_limit: { per_user: 5 } }, {}],
])("the policy %j to %j is breaking, and the way back is risky", async (strict, loose) => {
  const [before, after] = [strict, loose].map((top) => specs({}, top));
  expect((await drift(before, after)).rules).toEqual(["guard-loosened"]);
  expect((await drift(after, before)).rules).toEqual(["guard-changed"]);
});

test("a default is called by its value, and writing it out is no change", async () => {
  const destructive = (more) => specs({ effect: "destructive", ...more });
  expect((await drift(destructive(), destructive({ approval: "none" }))).lines).toEqual([
    'breaking guard-loosened: "approval" changed from "deny" (the default for its effect) to "none".',
  ]);
  expect((await drift(destructive(), destructive({ approval: "deny" }))).lines).toEqual([]);
});

test("a limit that the spec loosens is no guard, nor is hiding what was limited", async () => {
  const [before, after] = [5, 50].map((maximum) => specs({}, {}, pay({ amount: { ...integer, maximum } })));
  expect((await drift(before, after)).worst).toBe("safe");
  expect((await drift(specs(amount({ maximum: 5 })), specs(amount({ value: 1 })))).rules).not.toContain(
    "guard-loosened",
  );
});

test.each([
  [{ expose: ["amount"] }, ["env", "target.env"]],
  [{ params: { env: { hidden: true } } }, ["env"]],
  [{ expose: ["amount"], params: { env: { value: "dev" } } }, ["target.env"]],
])("under %j, a new default is risky for %j", async (settings, paths) => {
  const [before, after] = ["staging", "prod"].map((value) => {
    const env = { ...string, default: value };
    const schemas = { Target: object({ env, parent: ref("Target") }) };
    return specs(settings, {}, pay({ env, target: ref("Target") }), { schemas });
  });
  expect((await drift(before, after)).lines.filter((line) => line.includes("unseen"))).toEqual(
    paths.map(
      (path) =>
        `risky unseen-default-changed: The default of "${path}", which the caller cannot give, changed from "staging" to "prod".`,
    ),
  );
});

test.each([
  [{ ...string, enum: ["v2"] }, "safe"],
  [{ ...string, default: "v2" }, "safe"],
  [string, "breaking"],
])("a new required field %j is %s", async (version, level) => {
  const operation = (fields) => ({
    operationId: "pay",
    requestBody: body(object({ memo: string, ...fields }, Object.keys(fields))),
  });
  expect((await drift(specs({}, {}, operation({})), specs({}, {}, operation({ version })))).worst).toBe(level);
});

test.each([
  [{}, 'Add roles: { approver: { permissions: ["reach:approve"] } }'],
  [role({ permissions: ["x"] }), 'Add "reach:approve" to the permissions of one.'],
  [role({ permissions: ["reach:*"] }), undefined],
])("dual approval under %j says what to add", async (top, advice) => {
  const { errors } = await built(specs({ approval: "dual" }, top));
  expect(errors).toEqual(advice ? [expect.stringContaining(advice)] : []);
});

test.each([
  ["password", {}, "breaking"],
  ["seed", {}, "breaking"],
  ["cards[].pin", { secret_fields: ["cards[].pin"] }, "breaking"],
  ["cards[].pin", {}, "safe"],
  ["has_password", {}, "safe"],
])("a shape that comes to name %s under %j is %s", async (path, settings, level) => {
  const cards = { type: "array", items: object({ pin: string }) };
  const fields = {
    id: string,
    password: string,
    has_password: { type: "boolean" },
    seed: { ...string, format: "password" },
    cards,
  };
  const operation = { ...pay(), responses: reply(object(fields)) };
  const [before, after] = [{}, { more: path }].map((more) =>
    specs({ ...settings, result_shape: { id: "id", ...more } }, {}, operation),
  );
  expect((await drift(before, after)).worst).toBe(level);
});
