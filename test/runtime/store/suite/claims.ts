import { afterEach, expect, test, vi } from "vitest";
import { StoreError } from "../../../../runtime/index.js";
import { Store } from "../../../../runtime/store/store.js";
import { integer, read, string, write } from "../../support.js";
import { ann, bob, codeOf, inTurn, keyed, pay } from "./harness.js";

/** Runs `step` around the next transaction that claims a write. */
function aroundClaim(step) {
  const { connect } = Store.prototype;
  let isDue = true;
  vi.spyOn(Store.prototype, "connect").mockImplementation(async function (...args) {
    const store = await connect.apply(this, args);
    const transaction = (options, work) => {
      const run = () => store.db.transaction(options, work);
      if (!isDue || !options.durable) return run();
      isDue = false;
      return step(run);
    };
    return { ...store, db: { ...store.db, read: store.db.read.bind(store.db), transaction } };
  });
}

export function claims(start) {
  afterEach(() => {
    vi.restoreAllMocks();
    vi.useRealTimers();
  });

  test("a claim whose commit is answered after its lease is not sent", async () => {
    const { reach, open, invoke, pass, requests } = await start([pay]);
    const replica = open();
    await Promise.all([reach.ping(), replica.ping()]);
    aroundClaim(async (run) => {
      const answer = await run();
      await pass(16_000);
      await replica.settle((await replica.unsettled())[0].call_id, "not_applied");
      expect(codeOf(await replica.call(pay, {}, keyed("k")))).toBe("ok");
      vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 16_000 });
      return answer;
    });
    expect((await invoke("pay", {}, keyed("k"))).error).toMatchObject({ code: "misconfigured", retryable: true });
    expect([(await invoke("pay", {}, keyed("k"))).replayed, requests.length]).toEqual([true, 1]);
  });

  test("a claim whose commit is never answered leaves no doubt", async () => {
    const { reach, invoke, requests } = await start([pay]);

    aroundClaim((run) => run().then(() => Promise.reject(new StoreError("The connection was lost."))));
    expect([codeOf(await invoke("pay", {}, ann)), await reach.unsettled()]).toEqual(["misconfigured", []]);
    expect([codeOf(await invoke("pay", {}, ann)), requests.length]).toEqual(["ok", 1]);
  });

  test("a doubt stays when the claim that takes it up is never answered", async () => {
    const tool = { ...pay, repeatable: true, retry: { attempts: 1 } };
    const { reach } = await start([tool], { handler: inTurn("drop") });
    const { call_id } = await reach.call(tool, {}, ann);
    aroundClaim((run) => run().then(() => Promise.reject(new StoreError("The connection was lost."))));
    await reach.call(tool, {}, ann);
    expect(await reach.unsettled()).toMatchObject([{ call_id }]);
  });

  test("a keyed write that succeeds just before the claim is replayed", async () => {
    const { reach, open, requests } = await start([pay]);
    aroundClaim((run) => open().call(pay, {}, keyed("k")).then(run));
    expect([(await reach.call(pay, {}, keyed("k"))).replayed, requests.length]).toEqual([true, 1]);
  });

  test.each([
    ["the same write succeeds", "repeated_call", 1, ({ other }) => other.call(pay, {}, ann)],
    ["the same write ends in doubt", "outcome_unknown", 1, ({ other }) => other.call(pay, {}, ann), "drop"],
    ["another write ends in doubt", "approval_required", 1, ({ other }) => other.call(pay, { amount: 1 }, ann), "drop"],
  ])("if %s just before the claim, the call is %s", async (_, code, sent, between, reply = {}) => {
    const { open, invoke, requests } = await start([pay], { handler: inTurn(reply, {}) });
    aroundClaim((run) => between({ other: open() }).then(run));
    expect([codeOf(await invoke("pay", {}, ann)), requests.length]).toEqual([code, sent]);
  });

  test.each([
    ["rejected", "denied", ({ reach }, id) => reach.reject(id, ann)],
    ["expired", "approval_required", ({ pass }) => pass(3_600_001)],
  ])("an approval that is %s just before the claim lets nothing through", async (_, code, between) => {
    const world = await start([{ ...pay, approval: "confirm" }]);
    const { approval_id } = (await world.invoke("pay", {}, ann)).error;
    await world.reach.approve(approval_id, ann);
    aroundClaim((run) => between(world, approval_id).then(run));
    expect([codeOf(await world.invoke("pay", {}, ann)), world.requests]).toEqual([code, []]);
  });

  test("a write in doubt that is settled just before it is taken up again gets a key of its own", async () => {
    const tool = { ...pay, idempotency: { header: "Key" }, retry: { attempts: 1 } };
    const { reach, requests } = await start([tool], { handler: inTurn("drop", {}) });
    const { call_id } = await reach.call(tool, {}, ann);
    aroundClaim((run) => reach.settle(call_id, "not_applied").then(run));
    const { call_id: second } = await reach.call(tool, {}, keyed("k"));
    expect(new Set(requests.map(({ headers }) => headers.key)).size).toBe(2);
    expect(await reach.call(tool, {}, keyed("k"))).toMatchObject({ replayed: true, call_id: second });
  });

  test.each([
    [{ id: 1 }, "ok"],
    ["drop", "outcome_unknown"],
  ])("a claim that a failover has lost comes back with the write's end %#", async (reply, code) => {
    const world = await start([pay], {
      async handler(...args) {
        for (const table of ["writes", "calls"]) await (await world.database()).run(`DELETE FROM reach_${table}`);
        return inTurn(reply)(...args);
      },
    });
    const results = [await world.invoke("pay", {}, keyed("k")), await world.invoke("pay", {}, keyed("k"))];
    expect([results.map(codeOf), world.requests.length]).toEqual([[code, code], 1]);
  });

  test("a lease that has run out is not renewed, even if nobody has settled its write", async () => {
    const world = await start([pay], {
      leaseMs: 60_000,
      handler: (_, response) => world.pass(60_001).then(() => response.writeHead(429).end()),
    });
    expect([codeOf(await world.invoke("pay")), world.requests.length]).toEqual(["rate_limited", 1]);
  });

  test("a late failure does not undo an operator's finding", async () => {
    const world = await start([pay], {
      leaseMs: 60_000,
      async handler(_, response) {
        await world.pass(60_001);
        await world.reach.settle((await world.reach.unsettled())[0].call_id, "applied");
        return response.writeHead(400).end();
      },
    });
    await world.invoke("pay", {}, keyed("k"));
    expect([(await world.invoke("pay", {}, keyed("k"))).replayed, world.requests.length]).toEqual([true, 1]);
  });

  test("a finding can be amended, on the record, and only on purpose where that frees the write", async () => {
    const { reach, invoke, requests } = await start([pay], { handler: inTurn("drop", {}) });
    const { call_id } = await invoke("pay", {}, keyed("k"));
    await reach.settle(call_id, "not_applied", ann);
    expect(await reach.settle(call_id, "applied", bob)).toBe(true);
    expect([(await invoke("pay", {}, keyed("k"))).replayed, requests.length]).toEqual([true, 1]);
    expect(await reach.settle(call_id, "not_applied", ann)).toBe(false);
    expect(await reach.settle(call_id, "not_applied", ann, { amend: true })).toBe(true);
    const until = expect.stringMatching(/Z$/);
    expect((await reach.audit.record(call_id)).settled).toEqual({
      as: "not_applied",
      by: "ann",
      amends: [
        { as: "not_applied", by: "ann", until },
        { as: "applied", by: "bob", until },
      ],
    });
    const sent = await invoke("pay", {}, keyed("k"));
    expect([await reach.settle(sent.call_id, "not_applied", ann, { amend: true }), requests.length]).toEqual([
      false,
      2,
    ]);
  });

  test("a success that arrives after a finding cannot be amended away", async () => {
    const world = await start([pay], {
      leaseMs: 60_000,
      async handler() {
        await world.pass(60_001);
        await world.reach.settle((await world.reach.unsettled())[0].call_id, "applied");
        return {};
      },
    });
    const { call_id } = await world.invoke("pay");
    expect(await world.reach.settle(call_id, "not_applied", ann, { amend: true })).toBe(false);
  });

  const rest = (name, method, path, more) => {
    const binding = {
      protocol: "http",
      method,
      path,
      parameters: { id: { in: "path" } },
      body: { content_type: "application/json" },
    };
    return write(name, { id: string, n: integer }, { binding, ...more });
  };
  const tools = [
    rest("patch_app", "PATCH", "/apps/{id}"),
    rest("resize", "PUT", "/apps/{id}/scale", { repeatable: true }),
    rest("patch_job", "PATCH", "/jobs/{id}"),
    rest("refund", "POST", "/apps/{id}/refunds"),
    write("update_app", { id: string, n: integer }),
    rest("start_transfer", "POST", "/apps/{id}/transfers"),
    rest("stop_transfer", "POST", "/apps/{id}/stop"),
  ];
  test.each([
    ["patch_app", ["patch_app", "a", ann], "ok"],
    ["patch_app", ["resize", "a", bob], "ok"],
    ["update_app", ["update_app", "a", ann], "ok"],
    ["update_app", ["update_app", "b", ann], "repeated_call"],
    ["patch_app", ["patch_app", "b", ann], "repeated_call"],
    ["patch_app", ["patch_job", "a", ann], "repeated_call"],
    ["patch_app", ["patch_app", "a", { ...ann, tenant_id: "other" }], "repeated_call"],
    ["refund", ["refund", "a", ann], "repeated_call"],
    ["start_transfer", ["start_transfer", "a", bob], "repeated_call"],
    ["start_transfer", ["stop_transfer", "a", ann], "ok"],
  ])("%s again after %j is %s", async (tool, [other, id, caller], code) => {
    const { invoke } = await start(tools);
    const again = async () => codeOf(await invoke(tool, { id: "a", n: 6 }, ann));
    await again();
    await invoke(other, { id, n: 2 }, caller);
    expect([await again(), await again()]).toEqual([code, "repeated_call"]);
  });

  test.each([
    ["set_volume", "ok"],
    ["move_money", "repeated_call"],
    ["put_record", "repeated_call"],
  ])("%s, which names no resource, is %s again after another", async (tool, code) => {
    const { invoke } = await start([write(tool, { n: integer })]);
    for (const n of [6, 2]) await invoke(tool, { n }, ann);
    expect(codeOf(await invoke(tool, { n: 6 }, ann))).toBe(code);
  });

  test("a read gives fresh data after anyone's change, and only an unchanged answer is a repeat", async () => {
    const { invoke } = await start([read("get")], { handler: inTurn({ v: 1 }, { v: 2 }) });
    const again = () => invoke("get", {}, { ...ann, session_id: "s" });
    const results = [await again(), await again(), await again(), await again(), await again(), await again()];
    expect(results.slice(0, 2).map(({ data }) => data)).toEqual([{ v: 1 }, { v: 2 }]);
    for (const { error } of results.slice(2)) {
      expect(error).toMatchObject({
        code: "repeated_call",
        previous: results[1],
        message: expect.stringMatching(/not changed\. It is in previous\.$/),
      });
    }
  });
}
