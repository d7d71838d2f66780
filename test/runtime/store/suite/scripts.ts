import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { ann, TOOLS, tracker, world } from "../../builtins/scripts/world.js";
import { codeOf } from "./harness.js";

const LABEL_ALL = `await Promise.all([1, 2, 3].map((number) => tools.label({ number, password: "hunter2-secret" }))); return "done"`;
const LABEL_EACH = "for (const number of [1, 2, 3, 4, 5]) await tools.label({ number })";
const numbersIn = (writes) => writes.map((write) => write.arguments.number);

export function scripts(setUp) {
  const start = (options = {}) => world(options, setUp);

  test("writes that wait together take one yes, and the run goes on in another process", async () => {
    const { run, resume, reach, open, sent, requests } = await start();
    const waiting = await run(`await tools.get_issue({ number: 1 }); ${LABEL_ALL}`);
    expect([codeOf(waiting), waiting.writes, sent()]).toEqual(["approval_required", [], []]);
    const [approval, ...others] = await reach.approvals({ approver: ann });
    expect(others).toEqual([]);
    expect(approval).toMatchObject({
      approval_id: waiting.error.approval_id,
      run_id: waiting.error.run_id,
      grantable: true,
    });
    expect(approval.writes.map(({ tool, arguments: args }) => [tool, args])).toEqual(
      [1, 2, 3].map((number) => ["label", { number, password: "[masked]" }]),
    );
    expect((await resume(waiting)).error.approval_id).toBe(approval.approval_id);
    expect(codeOf(await resume(waiting, { ...ann, user_id: "bob" }))).toBe("denied");
    expect(codeOf(await resume(waiting, { ...ann, tenant_id: "other" }))).toBe("denied");

    await reach.approve(approval.approval_id, ann);
    const done = await resume(waiting, ann, open());
    expect([done.data, numbersIn(done.writes)]).toEqual(["done", [1, 2, 3]]);
    expect(await resume(waiting)).toMatchObject({ data: "done", writes: done.writes, replayed: true });
    expect([sent().sort(), requests.length]).toEqual([["label 1", "label 2", "label 3"], 4]);
    expect(await reach.approvals()).toEqual([]);
    const record = await reach.audit.record(done.writes[0].call_id);
    expect(record).toMatchObject({ trace_id: waiting.call_id, approval: { id: approval.approval_id, by: ["ann"] } });
  });

  test("a no stops the run, also when the same code comes again", async () => {
    const { run, reach, sent } = await start();
    const code =
      "await tools.comment({ number: 1 }); await tools.label({ number: 1 }).catch(() => tools.comment({ number: 2 }))";
    await reach.reject((await run(code)).error.approval_id, ann);
    const result = await run(code);
    expect([codeOf(result), numbersIn(result.writes), sent()]).toEqual(["denied", [1], ["comment 1"]]);
  });

  test("a loop is given a bounded grant, which holds only in its run", async () => {
    const { run, resume, reach, sent, invoke } = await start();
    const first = await run(LABEL_EACH);
    await reach.approve(first.error.approval_id, ann, { times: 2 });
    expect(codeOf(await invoke("label", { number: 9 }, ann))).toBe("approval_required");
    const second = await resume(first);
    expect([codeOf(second), numbersIn(second.writes)]).toEqual(["approval_required", [1, 2, 3]]);
    await reach.approve(second.error.approval_id, ann, { times: 5 });
    expect(numbersIn((await run(LABEL_EACH)).writes)).toEqual([1, 2, 3, 4, 5]);
    expect(sent()).toHaveLength(5);
  });

  test("the caller's yes covers no write that takes two people, and a grant no destructive one", async () => {
    const { run, resume, reach, sent } = await start();
    const first = await run(
      "await Promise.all([tools.pay_out({ number: 1 }), tools.wipe({ number: 1 }).then(() => tools.wipe({ number: 2 }))])",
    );
    await reach.approve(first.error.approval_id, ann, { times: 5 });
    const second = await resume(first);
    expect(sent()).toEqual(["wipe 1"]);
    await reach.approve(second.error.approval_id, ann);
    const third = await resume(first);
    expect(await reach.approval(third.error.approval_id)).toMatchObject({
      kind: "dual",
      grantable: false,
      writes: [{ tool: "pay_out" }],
    });
    expect(sent()).toEqual(["wipe 1", "wipe 2"]);
  });

  test("a resumed run has the same order of results, time and randomness", async () => {
    const handler = async (request, response) => {
      await sleep(request.url.endsWith("=1") ? 150 : 0);
      return tracker(request, response);
    };
    const { run, resume, reach, open } = await start({ handler });
    const waiting = await run(`const seen = [];
      await Promise.all([1, 2, 3].map(async (number) => {
        await tools.get_issue({ number });
        seen.push([number, Date.now(), Math.random()]);
        await tools.get_issue({ number: number * 10 + 2 });
      }));
      console.log(seen);
      await tools.label({ number: 1 });
      return seen;`);
    await reach.approve(waiting.error.approval_id, ann);
    const { data } = await resume(waiting, ann, open());
    expect(data).toEqual(JSON.parse(waiting.logs[0]));
    expect(data[2][1]).toBeGreaterThanOrEqual(data[0][1]);
    expect((await run("return Math.random()")).data).not.toBe(data[0][2]);
  });

  test("rights are checked again on resuming", async () => {
    const { run, resume, reach, open, sent } = await start();
    const waiting = await run(
      "const issue = await tools.get_issue({ number: 1 }); await tools.label({ number: 1 }); return issue",
    );
    await reach.approve(waiting.error.approval_id, ann);
    const stricter = [
      { allowTool: ({ name }) => name !== "get_issue" },
      { authorize: ({ tool }) => tool.name !== "get_issue" },
    ];
    for (const options of stricter) expect(codeOf(await resume(waiting, ann, open(options)))).toBe("denied");
    expect(sent()).toEqual([]);
    expect(codeOf(await resume(waiting))).toBe("ok");
    expect(codeOf(await resume(waiting, ann, open(stricter[0])))).toBe("denied");
  });

  test("the repeat guard spans runs and direct calls", async () => {
    const { run, resume, script, reach, sent, invoke } = await start();
    const code = (last) =>
      `const ids = []; for (let number = 1; number <= ${last}; number++) ids.push((await tools.comment({ number })).id); return ids`;
    await run(code(2));
    expect(codeOf(await invoke("comment", { number: 1 }, ann))).toBe("repeated_call");
    const repeated = await run(code(3));
    expect([codeOf(repeated), sent().length]).toEqual(["repeated_call", 2]);
    const skipped = await script({ run_id: repeated.error.run_id, skip_repeats: true });
    expect([skipped.data, skipped.writes.map(({ earlier }) => earlier)]).toEqual([
      [10, 20, 30],
      [true, true, undefined],
    ]);

    const again = await run(code(1));
    await reach.approve(again.error.approval_id, ann);
    expect(codeOf(await resume(again))).toBe("ok");
    expect(sent()).toEqual(["comment 1", "comment 2", "comment 3", "comment 1"]);
  });

  test("the same script again is a repeat, even where its arguments come out differently", async () => {
    const { run, resume, reach, sent } = await start();
    const code = "return tools.comment({ number: 1, text: String(Math.random()) })";
    await run(code);
    const again = await run(code, { ...ann, session_id: "s2" });
    expect(again.error).toMatchObject({ code: "repeated_call", previous: { data: { id: 10 } } });
    expect(sent()).toHaveLength(1);
    await reach.approve(again.error.approval_id, ann);
    expect([codeOf(await resume(again)), sent().length]).toEqual(["ok", 2]);
  });

  test.each([
    ["applied", "", "ok", 3],
    ["applied", "reply.id;", "invalid_arguments", 2],
    ["not_applied", "reply.id;", "ok", 4],
  ])("a write in doubt stops the run until it is settled as %s (%s)", async (finding, use, code, requests) => {
    let drops = 1;
    const handler = (request, response) =>
      JSON.parse(request.body).number === 2 && drops-- > 0 ? response.destroy() : tracker(request, response);
    const { run, resume, reach, sent } = await start({ handler });
    const stopped = await run(
      `for (const number of [1, 2, 3]) { const reply = await tools.comment({ number }).catch(() => ({ id: 0 })); ${use} }`,
    );
    for (const result of [stopped, await resume(stopped)]) {
      expect([codeOf(result), numbersIn(result.writes), numbersIn(result.in_doubt)]).toEqual([
        "outcome_unknown",
        [1],
        [2],
      ]);
    }
    expect(await reach.settle(stopped.in_doubt[0].call_id, finding)).toBe(true);
    const result = await resume(stopped);
    expect([codeOf(result), sent().length]).toEqual([code, requests]);
    if (!result.ok) expect(result.error.message).toContain("comment was applied, but its reply was lost.");
  });

  test("two calls that resume one run send each write once", async () => {
    const { run, resume, reach, open, sent } = await start();
    const waiting = await run(LABEL_EACH);
    await reach.approve(waiting.error.approval_id, ann, { times: 10 });
    const results = await Promise.all([resume(waiting), resume(waiting, ann, open())]);
    expect(results.map(codeOf)).toContain("ok");
    expect(sent()).toEqual([1, 2, 3, 4, 5].map((number) => `label ${number}`));
  });

  test("a run that is cancelled, or out of time, goes on where it stopped", async () => {
    const interruption = new AbortController();
    const handler = async (request, response) => {
      interruption.abort();
      await sleep(30);
      return tracker(request, response);
    };
    const { run, resume, reach, open, sent } = await start({ handler });
    const code = "for (const number of [1, 2, 3]) await tools.comment({ number })";
    const cancelled = await run(code, ann, reach, { withdraw: interruption.signal });
    expect([codeOf(cancelled), numbersIn(cancelled.writes)]).toEqual(["cancelled", [1]]);
    const late = await resume(cancelled, ann, open({ scripts: { durationMs: 20 } }));
    expect([codeOf(late), late.error.run_id]).toEqual(["timeout", cancelled.error.run_id]);
    expect(codeOf(await resume(late))).toBe("ok");
    expect(sent()).toEqual(["comment 1", "comment 2", "comment 3"]);
  });

  test("under the host's key a script runs once", async () => {
    const { run, sent } = await start({ tools: TOOLS.map((tool) => ({ ...tool, repeatable: true })) });
    const keyed = { ...ann, idempotency_key: "k1" };
    await run("return tools.comment({ number: 1 })", keyed);
    expect(await run("return tools.comment({ number: 1 })", keyed)).toMatchObject({ data: { id: 10 }, replayed: true });
    expect(codeOf(await run("return tools.comment({ number: 2 })", keyed))).toBe("invalid_arguments");
    expect(sent()).toEqual(["comment 1"]);
  });

  test("the host's confirm hook is asked about each write, one at a time", async () => {
    let open = 0;
    const confirm = vi.fn(async ({ run_id }) => {
      const isAlone = ++open === 1;
      await sleep(10);
      open--;
      return isAlone && run_id !== undefined;
    });
    const { run } = await start({ confirm });
    expect([(await run(LABEL_ALL)).data, confirm.mock.calls.length]).toEqual(["done", 3]);
  });

  test("the journal is encrypted, and is forgotten and pruned with the rest", async () => {
    const { run, resume, reach, database } = await start();
    const rows = async () =>
      (await database()).all("SELECT sealed FROM reach_journal UNION ALL SELECT sealed FROM reach_runs");
    await run("return tools.get_issue({ number: 1 })");
    expect(await rows()).toEqual([]);
    const code = `await tools.get_issue({ number: 1 }); ${LABEL_ALL}`;
    const waiting = await run(code);
    expect(Buffer.concat((await rows()).map(({ sealed }) => sealed)).toString("latin1")).not.toMatch(/Issue|label/);
    expect((await reach.forget({ user_id: "ann" })).erased).toMatchObject({ runs: 1, journal: 4 });
    expect(codeOf(await resume(waiting))).toBe("denied");
    await run(code);
    await reach.audit.prune(new Date(Date.now() + 1000));
    expect(await rows()).toEqual([]);
  });
}
