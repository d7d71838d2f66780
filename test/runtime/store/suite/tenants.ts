import { describe, expect, test } from "vitest";
import { asOperator } from "../../../../runtime/index.js";
import { serve } from "../../../helpers/upstream.js";
import { integer, read, string, write } from "../../support.js";
import { ann, codeOf, collect, countOpenings, inTurn, keyed, pay } from "./harness.js";

const [north, south] = ["north", "south"].map((tenant_id) => ({ ...ann, tenant_id }));
const refund = write("refund", { amount: integer }, { approval: "confirm", permissions: [] });
const payout = write("payout", { iban: string }, { approval: "dual", permissions: [] });
const policy = { roles: { boss: { permissions: ["reach:approve"] }, ops: { permissions: ["reach:operate"] } } };
const person = (user_id, role, tenant_id) => ({ user_id, roles: [role], tenant_id });

function counting() {
  let count = 0;
  return () => ({ id: ++count });
}

export function tenants(start) {
  describe.each([
    ["tenant", north, south],
    ["having a tenant", north, ann],
    ["having none", ann, north],
    ["session, without a user", { session_id: "one" }, { session_id: "two" }],
    ["having a session, without a user", {}, { session_id: "two" }],
  ])("two callers who differ only in %s", (_, first, second) => {
    test("share no repeat, doubt or stored result", async () => {
      const { invoke, requests } = await start([pay, read("get")], {
        handler: inTurn({ id: 1 }, { id: 2 }, "drop", {}),
      });
      const paid = await invoke("pay", { amount: 1 }, first);
      expect((await invoke("pay", { amount: 1 }, second)).data).toEqual({ id: 2 });
      expect(codeOf(await invoke("pay", { amount: 2 }, first))).toBe("outcome_unknown");
      expect([codeOf(await invoke("pay", { amount: 2 }, second)), requests.length]).toEqual(["ok", 4]);
      const reads = [first, second].map((caller) => invoke("read_result", { call_id: paid.call_id }, caller));
      expect((await Promise.all(reads)).map(codeOf)).toEqual(["ok", "denied"]);
    });

    test("share no yes and no no", async () => {
      const { reach, invoke } = await start([refund]);
      const { approval_id } = (await invoke("refund", {}, first)).error;
      expect(await reach.approvals({ approver: second })).toEqual([]);
      expect(await reach.approval(approval_id, { approver: second })).toBeUndefined();
      expect([(await reach.approve(approval_id, second)).ok, (await reach.reject(approval_id, second)).ok]).toEqual([
        false,
        false,
      ]);
      expect(await reach.approvals({ approver: first })).toMatchObject([{ approval_id }]);
      await reach.approve(approval_id, first);
      const other = await invoke("refund", {}, second);
      await reach.reject(other.error.approval_id, second);
      expect([codeOf(other), codeOf(await invoke("refund", {}, first))]).toEqual(["approval_required", "ok"]);
    });

    test("share no personal limit", async () => {
      const { invoke } = await start([read("get", {}, { timeout_ms: 5000 })], {
        policy: { rate_limit: { per_user: 1 } },
      });
      const results = [await invoke("get", {}, first), await invoke("get", {}, second), await invoke("get", {}, first)];
      expect(results.map(codeOf)).toEqual(["ok", "ok", "rate_limited"]);
    });
  });

  test("a key is its tenant's, and outlives a visitor's session", async () => {
    const { invoke } = await start([pay], { handler: counting() });
    const callers = [north, south, north, { session_id: "one" }, { session_id: "two" }];
    const results = [];
    for (const caller of callers) results.push(await invoke("pay", {}, keyed("k", caller)));
    expect(results.map(({ data }) => data.id)).toEqual([1, 2, 1, 3, 3]);
  });

  test("an app's limit and a limit by key are counted for each tenant", async () => {
    const tool = read("get", { id: string }, { rate_limit: { per_minute: 1, key: "id" }, timeout_ms: 5000 });
    const { invoke } = await start([tool], { policy: { rate_limit: { per_app: 1 } } });
    expect([await invoke("get", { id: "1" }, north), await invoke("get", { id: "1" }, south)].map(codeOf)).toEqual([
      "ok",
      "ok",
    ]);
  });

  test("reach:approve reaches only its own tenant", async () => {
    const { reach, invoke } = await start([payout], { policy });
    const { approval_id } = (await invoke("payout", { iban: "DE02" }, north)).error;
    for (const outsider of [
      person("bo", "boss", "south"),
      person("bo", "boss"),
      asOperator("root", person("bo", "boss")),
    ]) {
      expect(await reach.approvals({ approver: outsider })).toEqual([]);
      expect((await reach.approve(approval_id, outsider)).ok).toBe(false);
    }
    expect(await reach.approval(approval_id, { approver: person("bo", "boss", "south") })).toBeUndefined();
    expect((await reach.reject(approval_id, person("bo", "boss", "south"))).error.message).toBe(
      "There is no approval with this id.",
    );
    expect(await reach.approvals({ tenant_id: "south" })).toEqual([]);
    expect(await reach.approvals({ approver: person("bo", "boss", "north") })).toMatchObject([{ tenant_id: "north" }]);
    expect(await reach.approval(approval_id, { approver: person("bo", "boss", "north") })).toMatchObject({
      approval_id,
    });
    expect((await reach.approve(approval_id, person("op", "ops", "north"))).error.code).toBe("denied");
    for (const user of ["bo", "cy"]) await reach.approve(approval_id, person(user, "boss", "north"));
    expect(codeOf(await invoke("payout", { iban: "DE02" }, north))).toBe("ok");
  });

  test("an operator confirms in a caller's place within their tenant, under their own name", async () => {
    const { reach, invoke } = await start([refund], { policy });
    const { approval_id } = (await invoke("refund", {}, north)).error;
    for (const other of [
      person("op", "ops", "south"),
      person("bo", "boss", "north"),
      person(undefined, "ops", "north"),
    ]) {
      expect((await reach.approve(approval_id, other)).ok).toBe(false);
      expect(await reach.approval(approval_id, { approver: other })).toBeUndefined();
    }
    await reach.approve(approval_id, person("op", "ops", "north"));
    const { call_id } = await invoke("refund", {}, north);
    expect(await reach.audit.record(call_id)).toMatchObject({ tenant_id: "north", approval: { by: ["op"] } });
  });

  test("an operator settles and reads the audit only within their tenant", async () => {
    const { reach, invoke } = await start([{ ...pay, permissions: [] }], { policy, handler: inTurn("drop") });
    const [mine, theirs] = [
      await invoke("pay", {}, { ...north, trace_id: "t" }),
      await invoke("pay", {}, { ...south, trace_id: "t" }),
    ];
    await reach.audit.addUsage({ trace_id: "t", tenant_id: "south", input_tokens: 1, output_tokens: 1 });
    const operator = person("op", "ops", "north");
    const audit = reach.auditFor(operator);
    expect(await reach.unsettled(operator)).toMatchObject([{ call_id: mine.call_id }]);
    expect(await audit.trace("t")).toMatchObject({ calls: [{ call_id: mine.call_id }], usage: [] });
    expect([await audit.record(theirs.call_id), await collect(audit.records({ tenant_id: "south" }))]).toEqual([
      undefined,
      [],
    ]);
    expect(await audit.summary()).toMatchObject([{ calls: 1 }]);
    expect(await collect(reach.auditFor(person("op", "ops")).records())).toEqual([]);
    await expect(audit.prune(new Date())).rejects.toThrow("every tenant's records");

    expect(() => reach.auditFor(north)).toThrow("reach:operate");
    await expect(reach.settle(mine.call_id, "applied", north)).rejects.toThrow("reach:operate");
    expect(await reach.settle(theirs.call_id, "applied", operator)).toBe(false);
    expect(await reach.settle(mine.call_id, "applied", operator)).toBe(true);
    expect(await reach.settle(theirs.call_id, "applied", asOperator("root", { user_id: "di" }))).toBe(true);
    const records = await collect(reach.audit.records());
    expect(records.map(({ settled }) => settled)).toEqual([
      { as: "applied", by: "op" },
      { as: "applied", by: "di", via: "root" },
    ]);
  });

  test("each tenant can have its own base URL, with a breaker of its own", async () => {
    const [up, down] = [await serve(() => ({ from: "north" })), await serve(inTurn(503))];
    const { reach, catalog } = await start([read("get", {}, { retry: { attempts: 1 } })], {
      urls: (api, { tenant_id }) => ({ shop: { north: up.url, south: down.url } })[api][tenant_id],
      policy: { circuit_breaker: { error_threshold: 1 } },
    });
    const results = [];
    for (const caller of [south, south, north, ann]) results.push(await reach.call(catalog.tools[0], {}, caller));
    expect(results.map((result) => result.data ?? codeOf(result))).toEqual([
      "upstream_error",
      "circuit_open",
      { from: "north" },
      {},
    ]);
  });

  test.each([
    [{ userId: "a" }, `The host's context has "userId". Did you mean "user_id"?`],
    [{ ...ann, TenantID: "t" }, `The host's context has "TenantID". Did you mean "tenant_id"?`],
    [{ "idempotency-key": "k" }, `The host's context has "idempotency-key". Did you mean "idempotency_key"?`],
    [{ tenant_id: { id: 1 } }, "The host's context.tenant_id must be a string."],
    [{ tenant_id: "t".repeat(257) }, "The host's context.tenant_id must be a text of at most 256 characters."],
  ])("the context %j is refused", async (context, message) => {
    const { reach, invoke, requests } = await start([pay, refund]);
    expect([(await invoke("pay", {}, context)).error, requests]).toEqual([
      { code: "misconfigured", message, retryable: false },
      [],
    ]);
    expect((await reach.approve((await invoke("refund")).error.approval_id, context)).error.message).toBe(message);
    expect(codeOf(await invoke("pay", {}, { user_id: "a", userId: "the host's own" }))).toBe("ok");
  });

  test("listing a caller's approvals reads nobody else's", async () => {
    const { reach, invoke } = await start([refund]);
    const callers = [north, south, { ...north, user_id: "bob" }, { session_id: "s1" }, { session_id: "s2" }];
    for (const caller of callers) await invoke("refund", {}, caller);
    const openings = countOpenings();
    for (const approver of callers) expect(await reach.approvals({ approver })).toHaveLength(1);
    expect(openings()).toBe(callers.length);
  });

  test("approvals are listed a page at a time", async () => {
    const { reach, invoke } = await start([refund]);
    for (const amount of [1, 2, 3, 4, 5]) await invoke("refund", { amount }, amount === 2 ? south : north);
    const first = await reach.approvals({ approver: north, limit: 3 });
    const rest = await reach.approvals({ approver: north, limit: 3, after: first[2].approval_id });
    expect([first.length, [...first, ...rest].map((each) => each.arguments.amount).sort()]).toEqual([3, [1, 3, 4, 5]]);
  });
}
