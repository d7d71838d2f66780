import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { integer, read, string, write } from "../support.js";
import { ann, bob, codeOf, inTurn } from "./harness.js";

const pay = write("pay", { amount: integer, note: string });
const keyed = (idempotency_key, caller = ann) => ({ ...caller, idempotency_key });
const counting = () => {
  let count = 0;
  return async () => {
    await sleep(15);
    return { id: ++count };
  };
};

export function repeats(start) {
  describe("with an idempotency_key", () => {
    test("a write gives the first result, and waits for it on any replica", async () => {
      const { reach, open, requests } = await start([pay], { handler: counting() });
      const results = await Promise.all(
        [reach, reach, open(), open()].map((each) => each.call(pay, { amount: 1 }, keyed("k"))),
      );
      const first = results.find(({ replayed }) => !replayed);
      expect(results.filter((result) => result !== first)).toEqual(Array(3).fill({ ...first, replayed: true }));
      expect(requests).toHaveLength(1);
    });

    test("a replay needs no second approval", async () => {
      const { invoke } = await start([{ ...pay, approval: "confirm" }]);
      await invoke("pay", {}, keyed("k"), { confirm: () => true });
      expect((await invoke("pay", {}, keyed("k"))).replayed).toBe(true);
    });

    test("keys are per caller, and other arguments under a used one are refused", async () => {
      const { invoke } = await start([pay, write("other", { amount: integer })], { handler: counting() });
      await invoke("pay", { amount: 1 }, keyed("k"));
      expect((await invoke("pay", { amount: 1 }, keyed("k", bob))).data).toEqual({ id: 2 });
      expect((await invoke("pay", { amount: 1 }, keyed("k", { ...ann, app_id: "x" }))).data).toEqual({ id: 3 });
      expect((await invoke("pay", { amount: 1 }, keyed("new"))).data).toEqual({ id: 4 });
      expect(codeOf(await invoke("pay", { amount: 2 }, keyed("k")))).toBe("invalid_arguments");
      expect(codeOf(await invoke("other", { amount: 1 }, keyed("k")))).toBe("invalid_arguments");
      expect(codeOf(await invoke("pay", { amount: 1 }, keyed({ not: "text" })))).toBe("misconfigured");
    });

    test("a key outlives the pruning of its result", async () => {
      const { reach, invoke, pass, requests } = await start([pay]);
      await invoke("pay", {}, keyed("k"));
      await pass(86_400_000);
      await reach.audit.prune(new Date());
      expect(await invoke("pay", {}, keyed("k"))).toMatchObject({ ok: true, data: null, replayed: true });
      expect(requests).toHaveLength(1);
    });
  });

  describe("from a model, with no key", () => {
    test("the same write is not sent, unless its own approval is given", async () => {
      const { reach, invoke, requests } = await start([{ ...pay, approval: "confirm" }], {
        handler: counting(),
        confirm: () => true,
      });
      const first = await invoke("pay", { amount: 1, note: "n" }, ann);
      const again = () => invoke("pay", '{"note":"n","amount":"1"}', { ...ann, session_id: "other" });
      const { error } = await again();
      expect(error).toMatchObject({ code: "repeated_call", previous: first });
      await reach.approve(error.approval_id, ann);
      expect((await again()).data).toEqual({ id: 2 });
      expect((await again()).error.previous.data).toEqual({ id: 2 });
      expect(requests).toHaveLength(2);
    });

    test("parallel copies are sent once", async () => {
      const { reach, open, requests } = await start([pay], { handler: counting() });
      const results = await Promise.all(
        [reach, reach, open()].map((each) => each.invoke({ tool_name: "pay", context: ann })),
      );
      expect(results.map(codeOf).sort()).toEqual(["ok", "repeated_call", "repeated_call"]);
      expect(requests).toHaveLength(1);
    });

    test("it runs for code, for another user, when repeatable, and after ten minutes", async () => {
      const { reach, invoke, pass } = await start([pay, write("put", {}, { repeatable: true })]);
      const results = [await invoke("pay", {}, ann), await reach.call(pay, {}, ann), await invoke("pay", {}, bob)];
      results.push(await invoke("put"), await invoke("put"));
      await pass(590_000);
      expect(codeOf(await invoke("pay", {}, ann))).toBe("repeated_call");
      await pass(10_001);
      expect([...results, await invoke("pay", {}, ann)].map(codeOf)).toEqual(Array(6).fill("ok"));
    });

    test("partial success is success", async () => {
      const handler = (_, response) => response.setHeader("content-type", "application/json").end("{broken");
      const { invoke } = await start([pay], { handler });
      expect(await invoke("pay")).toMatchObject({ ok: true, errors: [expect.any(String)] });
      expect(codeOf(await invoke("pay"))).toBe("repeated_call");
    });
  });

  describe("after outcome_unknown", () => {
    test.each([
      ["not_applied", "ok", 2],
      ["applied", "repeated_call", 1],
    ])("the write is held until it is settled as %s", async (outcome, code, sent) => {
      const { reach, invoke, pass, requests } = await start([pay], { handler: inTurn("drop", {}) });
      const { call_id } = await invoke("pay", {}, ann);
      await pass(86_400_000);
      await reach.audit.prune(new Date());
      const tries = [
        await invoke("pay", {}, ann),
        await reach.call(pay, {}, ann),
        await invoke("pay", {}, keyed("new")),
      ];
      expect(tries.map(codeOf)).toEqual(Array(3).fill("outcome_unknown"));
      expect(tries[0].error.message).toContain(`reach settle ${call_id}`);
      expect(await reach.unsettled()).toMatchObject([{ call_id }]);
      expect([await reach.settle(call_id, outcome, bob), await reach.settle(call_id, outcome)]).toEqual([true, false]);
      expect([codeOf(await invoke("pay", {}, ann)), requests.length]).toEqual([code, sent]);
      expect((await reach.audit.record(call_id)).settled).toEqual({ as: outcome, by: "bob" });
    });

    test("that model's other calls to the tool need an approval that no hook gives", async () => {
      const { reach, invoke } = await start([pay, write("other")], { handler: inTurn(500, {}), confirm: () => true });
      await invoke("pay", { note: "Refund" }, ann);
      const { error } = await invoke("pay", { note: "Refund." }, ann);
      expect(error.code).toBe("approval_required");
      const unaffected = [await invoke("pay", {}, bob), await invoke("other", {}, ann), await reach.call(pay, {}, ann)];
      expect(unaffected.map(codeOf)).toEqual(["ok", "ok", "ok"]);
      await reach.approve(error.approval_id, ann);
      expect(codeOf(await invoke("pay", { note: "Refund." }, ann))).toBe("ok");
    });

    test.each([{ header: "Idempotency-Key" }, { field: "meta.request_id" }])(
      "the upstream key %j is used again",
      async (idempotency) => {
        const tool = { ...pay, idempotency };
        const { reach, open, invoke, requests } = await start([tool], { handler: inTurn("drop", 409, 503, 400, {}) });
        expect((await invoke("pay", {}, ann)).error).toMatchObject({ code: "outcome_unknown", retryable: true });
        expect(codeOf(await invoke("pay", {}, ann))).toBe("outcome_unknown");
        expect(codeOf(await open().call(tool, {}, ann))).toBe("ok");
        expect(await reach.unsettled()).toEqual([]);
        await reach.call(tool, {}, ann);
        const keys = requests.map(
          ({ headers, body }) => headers["idempotency-key"] ?? JSON.parse(body).meta.request_id,
        );
        expect(keys.slice(0, 5)).toEqual(Array(5).fill(expect.stringMatching(/^[\da-f-]{36}$/)));
        expect([new Set(keys.slice(0, 5)).size, new Set(keys).size]).toEqual([1, 2]);
      },
    );

    test("an upstream key is not trusted after a day, nor one that the first attempt lacked", async () => {
      const withKey = { ...pay, idempotency: { header: "Key" } };
      const { open, catalog, invoke, pass, requests } = await start([pay], { handler: inTurn("drop") });
      const newer = open({ catalog: { ...catalog, tools: [{ ...withKey, retry: { attempts: 1 } }] } });
      await invoke("pay", { amount: 1 }, ann);
      await newer.call(withKey, { amount: 1 }, ann);
      await newer.call(withKey, { amount: 2 }, ann);
      await pass(86_400_000);
      await newer.call(withKey, { amount: 2 }, ann);
      expect(requests).toHaveLength(2);
    });

    test("a repeatable write is sent again, and its success ends the doubt", async () => {
      const tool = { ...pay, repeatable: true, retry: { attempts: 1 } };
      const { reach, invoke } = await start([tool], { handler: inTurn(500, 500, {}) });
      const results = [
        await invoke("pay", {}, keyed("a")),
        await invoke("pay", {}, keyed("b")),
        await invoke("pay", {}, ann),
      ];
      expect(results.map(codeOf)).toEqual(["outcome_unknown", "outcome_unknown", "ok"]);
      expect(await reach.unsettled()).toEqual([]);
    });

    test("a write whose lease runs out is in doubt, nobody takes over, and a late success still counts", async () => {
      const waiting = [];
      const { reach, open, invoke, pass, requests } = await start([pay], {
        handler: () => new Promise((resolve) => waiting.push(resolve)),
        leaseMs: 60_000,
      });
      const stalled = invoke("pay", {}, keyed("k"));
      await vi.waitFor(() => expect(waiting).toHaveLength(1));
      const [running] = await reach.audit
        .records()
        .next()
        .then(({ value }) => [value]);
      expect([running.outcome, await reach.settle(running.call_id, "not_applied")]).toEqual(["running", false]);
      await pass(60_001);
      expect(codeOf(await open().call(pay, {}, keyed("k")))).toBe("outcome_unknown");
      expect((await reach.audit.record(running.call_id)).outcome).toBe("outcome_unknown");
      waiting[0]({ id: 1 });
      await stalled;
      expect(await invoke("pay", {}, keyed("k"))).toMatchObject({ data: { id: 1 }, replayed: true });
      expect(requests).toHaveLength(1);
    });

    test("a write that was settled while it stood still is not retried", async () => {
      const world = await start([pay], {
        leaseMs: 60_000,
        async handler(_, response) {
          await world.pass(60_001);
          await world.reach.settle((await world.reach.unsettled())[0].call_id, "not_applied");
          return response.writeHead(429).end();
        },
      });
      expect(codeOf(await world.invoke("pay"))).toBe("rate_limited");
      expect(world.requests).toHaveLength(1);
    });
  });

  test.each([pay, read("pay", { amount: integer }), { ...pay, success: { path: "done" } }])(
    "after a definite failure a call runs again, until a model has to cool down %#",
    async (tool) => {
      const { reach, invoke, pass, requests } = await start([tool], {
        handler: inTurn(tool.success ? { done: false } : 422),
      });
      const results = [];
      for (let round = 0; round < 5; round++) results.push(await invoke("pay", {}, keyed("k")));
      expect([results.map(codeOf), requests.length]).toEqual([Array(5).fill("upstream_error"), 3]);
      expect(results[4].error).toMatchObject({
        message: expect.stringContaining(results[0].error.message),
        retry_after_ms: expect.any(Number),
      });
      await reach.call(tool, {}, ann);
      await invoke("pay", { amount: 1 }, ann);
      await pass(30_001);
      await invoke("pay", {}, ann);
      expect(requests).toHaveLength(6);
    },
  );

  test("a model's read is not repeated in one session within 30 s, with no write between", async () => {
    const get = read("get");
    const { reach, invoke, pass } = await start([get, read("poll", {}, { polling: true }), pay]);
    const session = { ...ann, session_id: "s" };
    const first = await invoke("get", {}, session);
    const free = [
      await invoke("get", {}, ann),
      await invoke("get", {}, ann),
      await invoke("get", {}, { ...ann, session_id: "t" }),
    ];
    free.push(await invoke("get", {}, { ...session, ...bob }), await reach.call(get, {}, session));
    free.push(await invoke("poll", {}, session), await invoke("poll", {}, session));
    expect((await invoke("get", {}, session)).error).toMatchObject({ code: "repeated_call", previous: first });
    free.push(await invoke("pay", {}, ann), await invoke("get", {}, session));
    expect(codeOf(await invoke("get", {}, session))).toBe("repeated_call");
    await pass(30_001);
    expect([...free, await invoke("get", {}, session)].map(codeOf)).toEqual(Array(10).fill("ok"));
  });

  test.each([
    ["I want a REFUND now", "redirected"],
    ["Two refunds, please", "redirected"],
    ["我要退款", "redirected"],
    ["Is it nonrefundable?", "ok"],
  ])("redirect answers %j with %s, once", async (user_message, code) => {
    const { invoke } = await start([read("get", {}, { redirect: { keywords: ["refund", "退款"], to: "pay" } }), pay]);
    const [first, second] = [await invoke("get", {}, { user_message }), await invoke("get", {}, { user_message })];
    expect([codeOf(first), first.error?.to, codeOf(second)]).toEqual([code, first.ok ? undefined : "pay", "ok"]);
  });
}
