import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { integer, read, write } from "../../support.js";
import { ann, bob, codeOf, inTurn, keyed, pay } from "./harness.js";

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

    test("a pinned trace id does not make it another write", async () => {
      const { invoke } = await start([
        { ...pay, arguments: { meta: { hidden: true, fields: { trace: { from: "trace_id" } } } } },
      ]);
      expect([await invoke("pay"), await invoke("pay")].map(codeOf)).toEqual(["ok", "repeated_call"]);
    });

    test("partial success is success", async () => {
      const handler = (_, response) => response.setHeader("content-type", "application/json").end("{broken");
      const { invoke } = await start([pay], { handler });
      expect(await invoke("pay")).toMatchObject({ ok: true, errors: [expect.any(String)] });
      expect(codeOf(await invoke("pay"))).toBe("repeated_call");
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
