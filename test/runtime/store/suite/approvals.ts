import { expect, test } from "vitest";
import { integer, read, string, write } from "../../support.js";
import { ann, bob, codeOf, inTurn } from "./harness.js";

const refund = write("refund", { amount: integer }, { approval: undefined });
const payout = write("payout", { amount: integer }, { approval: "dual", permissions: [] });
const policy = { roles: { boss: { permissions: ["reach:approve"] } } };
const boss = (user_id) => ({ user_id, roles: ["boss"] });

export function approvals(start) {
  test("by default a read runs, a write waits, and a destructive tool is refused and unlisted", async () => {
    const wipe = write("wipe", {}, { effect: "destructive", approval: undefined });
    const { invoke, reach, requests } = await start([read("get"), refund, wipe]);
    const codes = [await invoke("get"), await invoke("refund"), await invoke("wipe", {}, {}, { confirm: () => true })];
    expect(codes.map(codeOf)).toEqual(["ok", "approval_required", "denied"]);
    expect(reach.list().map(({ name }) => name)).toEqual(["get", "refund"]);
    expect(requests).toHaveLength(1);
  });

  test("an approval shows the caller and the final arguments, and lets the same call through once", async () => {
    const pinned = { ...refund, arguments: { tenant: { from: "tenant" } } };
    const { reach, bodies } = await start([pinned]);
    const call = () => reach.call(pinned, { amount: "5" }, { ...ann, tenant: "t1" });
    const { approval_id } = (await call()).error;
    expect((await call()).error.approval_id).toBe(approval_id);
    expect(await reach.approvals()).toMatchObject([
      {
        approval_id,
        state: "pending",
        kind: "confirm",
        user_id: "ann",
        tool: "refund",
        arguments: { amount: 5, tenant: "t1" },
      },
    ]);
    expect((await reach.approve(approval_id, ann)).approval.state).toBe("approved");
    const sent = await call();
    expect((await reach.audit.record(sent.call_id)).approval).toEqual({ id: approval_id, by: ["ann"] });
    expect(codeOf(await call())).toBe("approval_required");
    expect((await reach.approve(approval_id, ann)).error.message).toContain("spent");
    expect(bodies()).toEqual(['{"tenant":"t1","amount":5}']);
  });

  test("only the caller can confirm", async () => {
    const { reach, invoke } = await start([{ ...refund, permissions: [] }], { policy });
    const { approval_id } = (await invoke("refund", {}, { ...ann, app_id: "a" })).error;
    for (const other of [bob, boss("bob"), {}, { ...ann, app_id: "b" }]) {
      expect((await reach.approve(approval_id, other)).error.code).toBe("denied");
      expect(await reach.approvals({ approver: other })).toEqual([]);
    }
    expect((await reach.approve("nothing", ann)).error.code).toBe("invalid_arguments");
  });

  test("an approval fits no other arguments, caller, definition or address", async () => {
    const { reach, invoke, open, catalog, requests, upstream } = await start([refund]);
    await reach.approve((await invoke("refund", { amount: 5 }, ann)).error.approval_id, ann);
    const request = { tool_name: "refund", arguments: { amount: 5 }, context: ann };
    const moved = { ...refund, binding: { ...refund.binding, path: "/elsewhere" } };
    const tries = [
      await invoke("refund", { amount: 500 }, ann),
      await invoke("refund", { amount: 5 }, bob),
      await open({ catalog: { ...catalog, tools: [moved] } }).invoke(request),
      await open({ urls: { shop: `${upstream.url}/live` } }).invoke(request),
    ];
    expect(tries.map(codeOf)).toEqual(Array(4).fill("approval_required"));
    expect(requests).toEqual([]);
    expect(codeOf(await open().invoke(request))).toBe("ok");
  });

  test.each([refund, read("refund", { amount: integer }, { approval: "confirm" })])(
    "replicas cannot spend one approval of a $effect twice",
    async (tool) => {
      const { reach, open, requests } = await start([tool]);
      await reach.approve((await reach.call(tool, { amount: 5 }, ann)).error.approval_id, ann);
      const results = await Promise.all(
        [reach, open(), open(), open()].map((each) => each.call(tool, { amount: 5 }, ann)),
      );
      expect(results.map(codeOf).sort()).toEqual(["approval_required", "approval_required", "approval_required", "ok"]);
      expect(requests).toHaveLength(1);
    },
  );

  test("an approval expires, given or not", async () => {
    const { reach, invoke, pass } = await start([refund]);
    const [given, open] = [await invoke("refund", { amount: 1 }, ann), await invoke("refund", { amount: 2 }, ann)];
    await reach.approve(given.error.approval_id, ann);
    await pass(3_600_001);
    expect((await reach.approve(open.error.approval_id, ann)).error.message).toContain("expired");
    expect(codeOf(await invoke("refund", { amount: 1 }, ann))).toBe("approval_required");
  });

  test("dual takes two other people with reach:approve, and no hook", async () => {
    const { reach, invoke, requests } = await start([payout], { policy, confirm: () => true });
    const call = () => invoke("payout", { amount: 9 }, boss("ann"));
    const { approval_id } = (await call()).error;
    for (const approver of [boss("ann"), { ...boss("ann"), app_id: "other" }, bob, { roles: ["boss"] }]) {
      expect((await reach.approve(approval_id, approver)).error.code).toBe("denied");
    }
    const twice = await Promise.all([reach.approve(approval_id, boss("bob")), reach.approve(approval_id, boss("bob"))]);
    expect(twice.map(codeOf).sort()).toEqual(["denied", "ok"]);
    expect([codeOf(await call()), requests]).toEqual(["approval_required", []]);
    await reach.approve(approval_id, boss("cy"));
    expect(codeOf(await call())).toBe("ok");
    expect(codeOf(await invoke("payout", { amount: 9 }))).toBe("denied");
  });

  test("a rejection holds, even after a yes", async () => {
    const { reach, invoke } = await start([refund]);
    const { approval_id } = (await invoke("refund", {}, ann)).error;
    await reach.approve(approval_id, ann);
    expect(codeOf(await reach.reject(approval_id, bob))).toBe("denied");
    expect((await reach.reject(approval_id, ann)).approval.state).toBe("rejected");
    expect(codeOf(await reach.approve(approval_id, ann))).toBe("denied");
    expect(codeOf(await invoke("refund", {}, ann, { confirm: () => true }))).toBe("denied");
  });

  test.each([
    [() => true, "ok"],
    [() => false, "denied"],
    [() => "yes", "approval_required"],
    [() => Promise.reject(new Error("No terminal")), "approval_required"],
  ])("the confirm hook %s gives %s", async (confirm, code) => {
    const { invoke } = await start([refund], { confirm, onError: () => {} });
    expect(codeOf(await invoke("refund", {}, ann))).toBe(code);
  });

  test("a hook cannot change what is sent, and its yes ends the open request", async () => {
    const { invoke, reach, bodies } = await start([refund]);
    const { approval_id } = (await invoke("refund", { amount: 5 }, ann)).error;
    const confirm = (request) => Boolean(Object.assign(request.arguments, { amount: 500 }));
    await invoke("refund", { amount: 5 }, ann, { confirm });
    expect(bodies()).toEqual(['{"amount":5}']);
    expect((await reach.approval(approval_id)).state).toBe("spent");
  });

  test("an approval outlasts a refusal before the claim, but not a failed send", async () => {
    const api = { credentials: { k: { type: "token", token_env: "TOKEN" } }, auth: [["k"]] };
    const env = { TOKEN: "secret-token" };
    const { reach, invoke } = await start([write("note", { text: string }, { approval: "confirm" })], {
      api,
      env,
      handler: inTurn(422),
    });
    await reach.approve((await invoke("note", {}, ann)).error.approval_id, ann);
    env.TOKEN = undefined;
    expect(codeOf(await invoke("note", {}, ann))).toBe("misconfigured");
    env.TOKEN = "secret-token";
    expect(codeOf(await invoke("note", {}, ann))).toBe("upstream_error");
    expect(codeOf(await invoke("note", {}, ann))).toBe("approval_required");
  });
}
