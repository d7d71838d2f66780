import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Slots } from "../../../../runtime/store/slots.js";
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

  test("a call waits for its slot within its time-out", async () => {
    const tool = read("get", {}, { rate_limit: { per_minute: 1 } });
    const { reach, database } = await start([tool]);
    await reach.call(tool, {});
    const db = await database();
    const free = (await db.now()) + 250;
    await db.run("UPDATE reach_slots SET at = $1", [free - 60_000]);
    expect(codeOf(await reach.call(tool, {}))).toBe("ok");
    expect(await db.now()).toBeGreaterThanOrEqual(free - 2);
    expect(codeOf(await reach.call(tool, {}))).toBe("rate_limited");
  });

  test("a cancelled call gives its slot up", async () => {
    const tool = read("get", {}, { rate_limit: { per_minute: 1 }, timeout_ms: 90_000 });
    const { reach, database, requests } = await start([tool]);
    const slots = async () => (await database()).all("SELECT at FROM reach_slots");
    await reach.call(tool, {});
    const controller = new AbortController();
    const waiting = reach.call(tool, {}, {}, { signal: controller.signal });
    await vi.waitFor(async () => expect(await slots()).toHaveLength(2));
    controller.abort();
    expect([codeOf(await waiting), (await slots()).length, requests.length]).toEqual(["cancelled", 1, 1]);
    expect(await (await database()).all("SELECT slots FROM reach_buckets")).toEqual([{ slots: 1 }]);
  });

  test("a clock that is set back an hour holds a limit for no more than its minute", async () => {
    const tool = read("get", {}, { rate_limit: { per_minute: 1 }, timeout_ms: 1000 });
    const { reach, pass } = await start([tool]);
    await reach.call(tool, {});
    await pass(-3_600_000);
    expect((await reach.call(tool, {})).error.retry_after_ms).toBeLessThanOrEqual(60_000);
    await pass(60_000);
    expect(codeOf(await reach.call(tool, {}))).toBe("ok");
  });

  test("each call gets the slot that a full list of all bookings would give it", async () => {
    const { database, pass } = await start([]);
    const db = await database();
    const slots = new Slots(db);
    const step = fc.record({
      seconds: fc.constantFrom(0, 0, 0, 7, 31, 70),
      buckets: fc.uniqueArray(
        fc.record({ id: fc.constantFrom("a", "b", "c"), perMinute: fc.integer({ min: 1, max: 4 }) }),
        {
          minLength: 1,
          selector: ({ id }) => id,
        },
      ),
      maxWaits: fc.array(fc.constantFrom(0, 40_000, 100_000), { minLength: 1, maxLength: 3 }),
      givesUp: fc.boolean(),
    });
    let [booked, calls] = [[], 0];
    for (const { seconds, buckets, maxWaits, givesUp } of fc.sample(step, { seed: 1, numRuns: 80, unbiased: true })) {
      await pass(seconds * 1000);
      for (const each of booked) each.at -= seconds * 1000;
      const ids = maxWaits.map(() => `call ${++calls}`);
      const before = await db.now();
      const given = await Promise.all(ids.map((id, n) => slots.book(buckets, id, maxWaits[n])));
      const after = await db.now();
      for (const [n, { at, waitMs }] of given.entries()) {
        const timesIn = (id) => booked.flatMap((each) => (each.id === id ? each.at : [])).sort((a, b) => b - a);
        const free = Math.max(...buckets.map(({ id, perMinute }) => (timesIn(id)[perMinute - 1] ?? 0) + 60_000));
        expect(waitMs).toBeGreaterThanOrEqual(free - after - 1);
        expect(waitMs).toBeLessThanOrEqual(Math.max(free - before + 1, 0));
        expect(at !== undefined).toBe(waitMs <= maxWaits[n]);
        if (at !== undefined) booked.push(...buckets.map(({ id }) => ({ id, at, call: ids[n] })));
      }
      if (!givesUp || given[0].at === undefined) continue;
      await slots.giveUp(buckets, ids[0], given[0].at);
      booked = booked.filter(({ call }) => call !== ids[0]);
    }
    expect(booked.length).toBeGreaterThan(30);

    await pass(200_000);
    await new Slots(db).book([{ id: "d", perMinute: 1 }], "last", 0);
    expect(await db.all("SELECT bucket FROM reach_slots UNION ALL SELECT id FROM reach_buckets")).toHaveLength(2);
  });
}
