import { expect, test, vi } from "vitest";
import { read, string } from "../../support.js";
import { ann, bob, codeOf } from "./harness.js";

export function limits(start) {
  test.each([
    ["global", { global_per_minute: 2 }, undefined, undefined],
    ["app", { per_app: 2 }, undefined, [{ id: "1" }, { ...ann, app_id: "b" }]],
    ["user", { per_user: 2 }, undefined, [{ id: "1" }, bob]],
    ["tool", undefined, { per_minute: 2 }, undefined],
    ["tool", undefined, { per_minute: 2, key: "id" }, [{ id: "2" }, ann]],
  ])("replicas share a limit per %s %#", async (name, shared, rate_limit, unaffected) => {
    const tool = read("get", { id: string }, { rate_limit, timeout_ms: 5000 });
    const { reach, open, pass, requests } = await start([tool], { policy: { rate_limit: shared } });
    const results = await Promise.all([reach, open(), reach, open()].map((each) => each.call(tool, { id: "1" }, ann)));
    expect([results.map(codeOf).sort(), requests.length]).toEqual([["ok", "ok", "rate_limited", "rate_limited"], 2]);
    const { error, call_id } = results.find(({ ok }) => !ok);
    expect(error.retry_after_ms).toBeGreaterThan(50_000);
    expect((await reach.audit.record(call_id)).rule).toBe(`rate_limit:${name}`);
    if (unaffected) expect(codeOf(await reach.call(tool, ...unaffected))).toBe("ok");
    await pass(60_000);
    expect(codeOf(await reach.call(tool, { id: "1" }, ann))).toBe("ok");
  });

  test("a call waits its turn within its time-out", async () => {
    const tool = read("get", {}, { rate_limit: { per_minute: 1 } });
    const { reach, database } = await start([tool]);
    await reach.call(tool, {});
    const db = await database();
    const free = (await db.now()) + 250;
    await db.run("UPDATE reach_turns SET at = $1", [free - 60_000]);
    expect(codeOf(await reach.call(tool, {}))).toBe("ok");
    expect(await db.now()).toBeGreaterThanOrEqual(free - 2);
    expect(codeOf(await reach.call(tool, {}))).toBe("rate_limited");
  });

  test("a cancelled call gives its turn up", async () => {
    const tool = read("get", {}, { rate_limit: { per_minute: 1 }, timeout_ms: 90_000 });
    const { reach, database, requests } = await start([tool]);
    const turns = async () => (await database()).all("SELECT at FROM reach_turns");
    await reach.call(tool, {});
    const controller = new AbortController();
    const waiting = reach.call(tool, {}, {}, { signal: controller.signal });
    await vi.waitFor(async () => expect(await turns()).toHaveLength(2));
    controller.abort();
    expect([codeOf(await waiting), (await turns()).length, requests.length]).toEqual(["cancelled", 1, 1]);
  });
}
