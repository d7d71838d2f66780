import { expect, test, vi } from "vitest";
import { write } from "../../support.js";
import { ann, bob, codeOf, inTurn, keyed, pay } from "./harness.js";

export function doubts(start) {
  test.each([
    ["not_applied", "ok", 2],
    ["applied", "repeated_call", 1],
  ])("the write is held until it is settled as %s", async (outcome, code, sent) => {
    const { reach, invoke, pass, requests } = await start([pay], { handler: inTurn("drop", {}) });
    const { call_id } = await invoke("pay", {}, ann);
    await pass(86_400_000);
    await reach.audit.prune(new Date());
    const tries = [await invoke("pay", {}, ann), await reach.call(pay, {}, ann), await invoke("pay", {}, keyed("new"))];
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
      const keys = requests.map(({ headers, body }) => headers["idempotency-key"] ?? JSON.parse(body).meta.request_id);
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
    await vi.waitFor(() => expect(waiting).toHaveLength(1), 30_000);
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
}
