import { expect, test, vi } from "vitest";
import { decrypt, deriveKey } from "../../../../runtime/store/cipher.js";
import { readMeta } from "../../../../runtime/store/migrations.js";
import { PERSONAL_TABLES } from "../../../../runtime/store/tables.js";
import { read, string, write } from "../../support.js";
import { ann, codeOf, collect, KEY, keyed, pay } from "./harness.js";

export const NEW_KEY = "another key for tests, and nothing else";
export const tools = [pay, read("get", { note: string }), write("ask", { note: string }, { approval: "confirm" })];
export const handler = ({ body }, response) => (String(body).includes("lost") ? response.destroy() : { done: true });

/** A read, a write with a key, a write in doubt and an open approval, each with `note` in its arguments. */
export async function act(reach, caller, note) {
  const calls = [
    ["get", { note }, caller],
    ["ask", { note }, caller],
    ["pay", { amount: 1, note }, keyed("paid", caller)],
    ["pay", { amount: 2, note: `lost ${note}` }, keyed("lost", caller)],
  ];
  const results = [];
  for (const [tool_name, args, context] of calls)
    results.push(await reach.invoke({ tool_name, arguments: args, context }));
  return results;
}

/** The text of every value in the store that this secret opens. */
export async function openedBy(db, secret) {
  const { sealing } = deriveKey(secret, await readMeta(db, "salt"));
  const rows = await db.all(
    PERSONAL_TABLES.map(({ name }) => `SELECT id, sealed FROM reach_${name}`).join(" UNION ALL "),
  );
  return rows.flatMap(({ id, sealed }) => (sealed && decrypt(sealing, id, sealed)?.toString()) || []);
}

export function upkeep(start) {
  const [annA, bobA, annB] = [
    { tenant_id: "a", ...ann },
    { tenant_id: "a", user_id: "bob" },
    { tenant_id: "b", ...ann },
  ];

  test.each([
    [annA, ["bob-a", "ann-b", "ann-none"]],
    [{ tenant_id: "a" }, ["ann-b", "ann-none"]],
    [{ user_id: "bob" }, ["ann-a", "ann-b", "ann-none"]],
    [{ tenant_id: null, ...ann }, ["ann-a", "bob-a", "ann-b"]],
  ])("forget %j erases nobody else's data", async (subject, left) => {
    const { reach, database } = await start(tools, { handler });
    const callers = { "ann-a": annA, "bob-a": bobA, "ann-b": annB, "ann-none": ann };
    for (const [note, caller] of Object.entries(callers)) await act(reach, caller, note);
    const gone = 4 - left.length;
    expect((await reach.forget(subject)).erased).toMatchObject({ calls: gone * 4, writes: gone * 2, approvals: gone });
    const text = (await openedBy(await database(), KEY)).join();
    expect(Object.keys(callers).filter((note) => text.includes(note))).toEqual(left);
    expect(await reach.approvals()).toHaveLength(left.length);
  });

  test("after forget a write is still not sent twice, and a doubt can still be settled", async () => {
    const { reach, database, requests } = await start(tools, { handler });
    await act(reach, annA, "private");
    await reach.forget(annA);
    const db = await database();
    for (const { name } of PERSONAL_TABLES)
      expect(await db.all(`SELECT id FROM reach_${name} WHERE user_id IS NOT NULL`)).toEqual([]);
    const [doubt] = await reach.unsettled();
    expect([doubt.tool, doubt.tenant_id, doubt.arguments]).toEqual(["pay", "a", undefined]);

    const [, , paid, lost] = await act(reach, annA, "private");
    expect([paid.replayed, paid.data, codeOf(lost)]).toEqual([true, null, "outcome_unknown"]);
    expect(requests.filter(({ method }) => method === "POST")).toHaveLength(2);
    expect(await reach.settle(doubt.call_id, "applied")).toBe(true);
  });

  test.each([
    ["a write", write("slow", { note: string })],
    ["a job that writes", write("slow", { note: string }, { background: true })],
    ["a job that reads", read("slow", { note: string }, { background: true })],
  ])("%s that runs during forget is reported, and the next forget erases what it records", async (_, tool) => {
    const held = [];
    const { reach, open, invoke, database } = await start([tool], {
      handler: () => new Promise((resolve) => held.push(resolve)),
    });
    invoke("slow", { note: "private" }, keyed("k", annA));
    await vi.waitFor(() => expect(held).toHaveLength(1), 10_000);
    const { running } = await reach.forget(annA);
    held[0]({ said: "private" });
    await reach.close();
    expect([running, (await open().forget(annA)).running]).toEqual([1, 0]);
    expect((await openedBy(await database(), KEY)).join()).not.toContain("private");
  });

  test("a forgotten user's doubts that succeed later are erased by the next forget", async () => {
    let isUp = false;
    const tool = write("put", {}, { repeatable: true, retry: { attempts: 1 } });
    const { reach, invoke, database } = await start([tool], {
      handler: (_, response) => (isUp ? { said: "private" } : response.destroy()),
    });
    for (const key of ["k1", "k2"]) await invoke("put", {}, keyed(key, annA));
    await reach.forget(annA);
    isUp = true;
    expect([codeOf(await invoke("put", {}, keyed("k1", annA))), await reach.unsettled()]).toEqual(["ok", []]);
    await reach.forget(annA);
    expect((await openedBy(await database(), KEY)).join()).not.toContain("private");
  });

  test("forget erases nothing for a user id that two tenants have, or for nobody", async () => {
    const { reach, invoke } = await start(tools);
    for (const caller of [annA, annB]) await invoke("get", {}, caller);
    await expect(reach.forget(ann)).rejects.toThrow('records under "a", "b". Nothing was erased');
    for (const subject of [{}, { tenant_id: null }, { tenant_id: "a", user_id: "" }, { tenant_id: "a", userId: "ann" }])
      await expect(reach.forget(subject)).rejects.toThrow("forget needs");
    expect(await collect(reach.audit.records())).toHaveLength(2);
  });

  test("a rotation goes on beside replicas, keeps every digest, and leaves the old key nothing", async () => {
    const { reach, open, database, requests } = await start(tools, { handler, newKey: NEW_KEY });
    const [busy, idle, uninformed] = [open(), open(), open({ newKey: undefined, onError: () => {} })];
    await Promise.all([busy, idle, uninformed].map((each) => each.ping()));
    const [db, signature] = [await database(), await reach.sign("state")];
    const [, asked] = await act(reach, annA, "before");
    const during = [];
    let isRotating = true;
    const rotating = reach.rotateKey().finally(() => {
      isRotating = false;
    });
    for (let amount = 10; isRotating; amount++) during.push(codeOf(await busy.call(pay, { amount })));
    expect([(await rotating).damaged, new Set(during)]).toEqual([0, new Set(["ok"])]);

    expect(codeOf(await idle.call(pay, { amount: 3 }))).toBe("ok");
    const sent = requests.length;
    for (const tool of [pay, tools[1]])
      expect((await uninformed.call(tool, {})).error.message).toContain("which has been rotated");
    await expect(uninformed.ping()).rejects.toThrow("which has been rotated");
    expect([requests.length, await openedBy(db, KEY)]).toEqual([sent, []]);

    const later = open({ key: NEW_KEY, newKey: undefined });
    const [, again, paid, lost] = await act(later, annA, "before");
    expect([again.error.approval_id, paid.data, codeOf(lost)]).toEqual([
      asked.error.approval_id,
      { done: true },
      "outcome_unknown",
    ]);
    expect(await later.sign("state")).not.toBe(signature);
    await expect(open({ key: NEW_KEY, newKey: KEY }).rotateKey()).rejects.toThrow("has had before");
    await expect(later.rotateKey()).rejects.toThrow("There is no new key");
  });
}
