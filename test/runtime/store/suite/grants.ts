import { expect, test } from "vitest";
import { integer, write } from "../../support.js";
import { codeOf } from "./harness.js";

const label = write("label", { id: integer }, { approval: "confirm" });
const ann = { user_id: "ann", session_id: "s1" };

export function grants(setUp) {
  async function granted(times, tools = [label], options = {}) {
    const world = await setUp(tools, options);
    const { approval_id } = (await world.invoke("label", { id: 0 }, ann)).error;
    const { approval } = await world.reach.approve(approval_id, ann, { times });
    return { ...world, approval, first: codeOf(await world.invoke("label", { id: 0 }, ann)) };
  }

  test("a grant lets exactly so many further calls through, across replicas", async () => {
    const { reach, open, approval, first, requests } = await granted(3);
    expect([first, approval.grantable, approval.times]).toEqual(["ok", true, 3]);
    const replicas = [reach, open()];
    const results = await Promise.all(
      [1, 2, 3, 4, 5, 6, 7, 8].map((id) =>
        replicas[id % 2].invoke({ tool_name: "label", arguments: { id }, context: ann }),
      ),
    );
    expect(results.map(codeOf).sort()).toEqual([...Array(5).fill("approval_required"), "ok", "ok", "ok"]);
    expect(requests).toHaveLength(4);
    const record = await reach.audit.record(results.find(({ ok }) => ok).call_id);
    expect(record.approval).toEqual({ id: approval.approval_id, by: ["ann"] });
    expect(await reach.approvals()).toHaveLength(5);
  });

  test("a grant covers no other tool, session, user or repeat, and expires", async () => {
    const { invoke, pass } = await granted(5, [label, { ...label, name: "other" }]);
    expect(codeOf(await invoke("other", { id: 1 }, ann))).toBe("approval_required");
    expect(codeOf(await invoke("label", { id: 1 }, { ...ann, session_id: "s2" }))).toBe("approval_required");
    expect(codeOf(await invoke("label", { id: 1 }, { ...ann, user_id: "bob" }))).toBe("approval_required");
    expect(codeOf(await invoke("label", { id: 0 }, ann))).toBe("repeated_call");
    expect(codeOf(await invoke("label", { id: 2 }, ann))).toBe("ok");
    await pass(3_600_001);
    expect(codeOf(await invoke("label", { id: 3 }, ann))).toBe("approval_required");
  });

  test.each(["invoke", "requestApproval"])("a yes to what two sessions asked grants neither more (%s)", async (way) => {
    const { reach, invoke } = await setUp([label]);
    const other = { ...ann, session_id: "s2" };
    const { approval_id } = (await invoke("label", { id: 0 }, ann)).error;
    await reach[way]({ tool_name: "label", arguments: { id: 0 }, tool_call_id: "c", context: other });
    const { approval } = await reach.approve(approval_id, other, { times: 5 });
    const codes = [];
    for (const [id, caller] of [other, ann, other].entries()) codes.push(codeOf(await invoke("label", { id }, caller)));
    expect([approval.grantable, ...codes]).toEqual([false, "ok", "approval_required", "approval_required"]);
  });

  test("a grant does not cover a call while another is in doubt", async () => {
    const handler = ({ body }, response) => (JSON.parse(body).id === 1 ? response.destroy() : {});
    const { invoke } = await granted(5, [label], { handler });
    expect(codeOf(await invoke("label", { id: 1 }, ann))).toBe("outcome_unknown");
    expect(codeOf(await invoke("label", { id: 2 }, ann))).toBe("approval_required");
  });

  test("a yes to a repeat comes with no grant", async () => {
    const { reach, invoke } = await granted(0);
    const repeat = await invoke("label", { id: 0 }, ann);
    const { approval } = await reach.approve(repeat.error.approval_id, ann, { times: 5 });
    expect([codeOf(repeat), approval.grantable]).toEqual(["repeated_call", false]);
    expect(codeOf(await invoke("label", { id: 1 }, ann))).toBe("approval_required");
  });

  test("a destructive tool cannot be granted", async () => {
    const { invoke, approval, first } = await granted(5, [{ ...label, effect: "destructive" }]);
    expect([first, approval.grantable, approval.times]).toEqual(["ok", false, undefined]);
    expect(codeOf(await invoke("label", { id: 1 }, ann))).toBe("approval_required");
  });

  test("a no ends what is left of a grant", async () => {
    const { invoke, reach, approval } = await granted(5);
    expect((await reach.reject(approval.approval_id, ann)).ok).toBe(true);
    expect(codeOf(await invoke("label", { id: 1 }, ann))).toBe("approval_required");
  });

  test.each([-1, 1.5, 1001, "3"])("times: %j approves nothing", async (times) => {
    expect((await granted(times)).first).toBe("approval_required");
  });
}
