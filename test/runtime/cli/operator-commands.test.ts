import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ann, codeOf, inTurn } from "../store/suite/harness.js";
import { object, read, scratch, setUp, string, write } from "../support.js";
import { project } from "./command.js";

const CARD = "4111111111111111";
const pay = write("pay", { card: string }, { arguments: { card: { sensitive: true } } });

/** A running Reach, and the `reach` command on the same store. */
async function start(tools, handler) {
  const store = join(scratch(), "reach.db");
  const world = await setUp(tools, { store, handler });
  return { ...world, run: project(world.catalog, { REACH_STORE: store }).reach };
}

test("a value that is sensitive in one call is masked throughout its trace", async () => {
  const { invoke, run } = await start([pay, write("note", { text: string })]);
  await invoke("note", { text: `paid with ${CARD}` }, { ...ann, trace_id: "t" });
  await invoke("pay", { card: CARD }, { ...ann, trace_id: "t" });
  for (const view of [["export"], ["trace", "t", "--format", "json"]]) {
    expect((await run("audit", ...view)).stdout).toContain("paid with [masked]");
  }
});

test("a hook gets a masked copy to show, and the command answers in its own name", async () => {
  const { invoke, run } = await start([{ ...pay, approval: "confirm" }]);
  const shown = [];
  const { error } = await invoke("pay", { card: CARD }, ann, {
    confirm: (request) => void shown.push(request.masked_arguments),
  });
  expect(shown).toEqual([{ card: "[masked]" }]);
  const { decisions } = (await run("approvals", "approve", error.approval_id, "--format", "json")).json();
  expect(decisions).toEqual([{ user_id: userInfo().username, decision: "approved", at: expect.any(String) }]);
});

test("reach approvals lists, shows, approves and rejects", async () => {
  const { invoke, run } = await start([{ ...pay, approval: "confirm" }]);
  const id = (await invoke("pay", { card: CARD }, ann)).error.approval_id;
  const other = (await invoke("pay", {}, ann)).error.approval_id;
  const [list, shown, refused] = await Promise.all([
    run("approvals"),
    run("approvals", "show", id, "--reveal"),
    run("approvals", "approve", id, "--tenant", "another"),
  ]);
  expect(list.stdout).toContain(`${id}  confirm  pending  ann     pay   {"card":"[masked]"}`);
  expect(shown.stdout).toContain(`"card": "${CARD}"`);
  expect(refused).toMatchObject({
    status: 2,
    stderr: "There is no approval with this id.\n",
  });
  const asAnn = ["--context", JSON.stringify(ann), "--format", "json"];
  const answers = await Promise.all([
    run("approvals", "approve", id, ...asAnn),
    run("approvals", "reject", other, "--reason", "Too much.", ...asAnn),
  ]);
  expect(answers.map((answer) => answer.json().state)).toEqual(["approved", "rejected"]);
  expect(answers[1].json().decisions).toMatchObject([{ reason: "Too much." }]);
  expect(answers[0].json().decisions).toMatchObject([{ user_id: "ann", via: userInfo().username }]);
  expect([await invoke("pay", { card: CARD }, ann), await invoke("pay", {}, ann)].map(codeOf)).toEqual([
    "ok",
    "denied",
  ]);
});

test("reach settle lists writes in doubt, and records what became of one", async () => {
  const { invoke, run } = await start([pay], inTurn("drop", {}));
  const { call_id } = await invoke("pay");
  const [list, vague] = await Promise.all([run("settle"), run("settle", call_id)]);
  expect([list.stdout.includes(call_id), vague.status]).toEqual([true, 2]);
  expect((await run("settle", call_id, "--not-applied")).stdout).toBe("Settled as not applied.\n");
  expect(codeOf(await invoke("pay"))).toBe("ok");
});

test("reach audit filters, draws, sums, exports, shows drift and prunes", async () => {
  const { invoke, reach, run } = await start([pay, read("get", {}, { output: object({ total: string }) })], () => ({
    totals: "1",
  }));
  await invoke("pay", { card: CARD }, { ...ann, trace_id: "t" });
  await invoke("get", {}, { user_id: "bob\u001b[2J", trace_id: "t" });
  await reach.audit.addUsage({ trace_id: "t", model: "small", input_tokens: 900, output_tokens: 40 });
  const lines = [
    "--tool get --since 1h",
    "trace t",
    "summary --format json",
    "export --user ann",
    "drift",
    "prune --older-than 1s --tool get",
  ];
  const [list, trace, summary, exported, drift, partial] = await Promise.all(
    lines.map((line) => run("audit", ...line.split(" "))),
  );
  expect(list.stdout).toMatch(/^TIME .*\n20\S+ +\S+ +bob \[2J +get +ok .* permissions:open\n$/);
  expect(trace.stdout).toMatch(
    /^pay +\| *#+ *\| +[\d.]+ ms +ok.* {2}claim .* {2}attempt 1 .* 200\nget .*small .*900 tokens in, 40 out\n$/s,
  );
  expect(summary.json()).toMatchObject([{ tool: "get", calls: 1, errors: 0 }, { tool: "pay" }]);
  expect(exported.json()).toMatchObject({
    tool: "pay",
    arguments: { card: "[masked]" },
    reply: { data: { totals: "1" } },
  });
  expect(drift.stdout).toMatch(/get +totals +1 .* It may be a new name for total\./);
  expect(partial).toMatchObject({ status: 2, stderr: "prune goes by age alone.\n" });
  expect((await run("audit", "prune", "--older-than", "0s")).stdout).toBe("Calls pruned: 2.\n");
});
