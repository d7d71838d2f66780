import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { watch } from "../../../runtime/builtins/watch.js";
import { agentTool } from "../../../runtime/integrations/agent/agent-tool.js";
import { chatModel } from "../../../runtime/integrations/agent/index.js";
import { runAgent } from "../../../runtime/integrations/agent/run.js";
import { servicesOf } from "../../../runtime/reach.js";
import { StoreError } from "../../../runtime/store/database.js";
import { completion, plays, resultsIn, scriptedEndpoint } from "../../helpers/model.js";
import { built, project, repository } from "../../helpers/project.js";
import { ann, codeOf, collect } from "../store/suite/harness.js";
import { integer, read, scratch, setUp, write } from "../support.js";
import { command } from "../transports/support.js";
import { jobsSuite } from "./jobs-suite.js";

jobsSuite(() => join(scratch(), "reach.db"));

test("the job tools are offered only where some tool runs in the background", async () => {
  const offered = async (more) => {
    const { catalog } = await built({ "x.tools.json": [command("run", ["true"], {}, more)] });
    return (await setUp([], { catalog })).reach.offer().map(({ name }) => name);
  };
  expect(await offered({})).toEqual(["run", "describe_tool", "read_result"]);
  expect(await offered({ background: true })).toEqual(["run", "describe_tool", "read_result", "get_job", "cancel_job"]);
});

test("the watch for abandoned jobs outlasts a store that has lost its key for a while", async () => {
  const { reach } = await setUp([]);
  const work = vi.fn().mockRejectedValueOnce(new StoreError("Its key is missing.", true));
  watch(servicesOf(reach), work, 1);
  await vi.waitFor(() => expect(work.mock.calls.length).toBeGreaterThan(1), 10_000);
});

test("a support agent hands a refund to an after-sales agent as a job, and the audit shows one trace", async () => {
  const clerk = await scriptedEndpoint([["get_order"]], [["refund", { amount: 30 }]], "Refunded 30.");
  const support = await scriptedEndpoint(
    [["after_sales", { task: "Refund order 17." }]],
    (request) => [["get_job", { job_id: resultsIn(request)[0].data.job_id, wait_ms: 20_000 }]],
    (request) => resultsIn(request)[1].data.result.data.answer,
  );
  const afterSales = agentTool({
    name: "after_sales",
    description: "Handles refunds.",
    model: chatModel({ endpoint: clerk.endpoint, model: "scripted" }),
    tools: ["get_order", "refund"],
    background: true,
  });
  const user = project();
  const store = join(user.cwd, ".reach/reach.db");
  const pinned = { arguments: { tenant: { from: "tenant", schema: {} } } };
  const tools = [read("get_order"), write("refund", { amount: integer }, pinned)];
  const { reach, bodies } = await setUp(tools, { tools: [afterSales], store });
  const model = chatModel({ endpoint: support.endpoint, model: "scripted" });
  const { text, trace_id } = await runAgent({ reach, model, prompt: "It broke.", context: { ...ann, tenant: "t1" } });
  expect([text, JSON.parse(bodies()[1])]).toEqual(["Refunded 30.", { amount: 30, tenant: "t1" }]);
  await reach.close();

  const records = JSON.parse((await user.reach("audit", "--format", "json")).stdout);
  expect(records.map(({ tool }) => tool).sort()).toEqual(["after_sales", "get_job", "get_order", "refund"]);
  for (const record of records)
    expect(record).toMatchObject({ trace_id, ...ann, outcome: "ok", context: { user_message: "It broke." } });
  expect((await user.reach("audit", "--trace", trace_id)).stdout).toMatch(/after_sales.*get_order.*refund/s);
});

test("an agent has only the tools that both it and its caller have", async () => {
  const policy = { roles: { staff: { permissions: ["a"] } } };
  const mine = { permissions: ["a"] };
  const tools = [
    read("look", {}, mine),
    write("edit", {}, mine),
    read("other", {}, mine),
    read("secret", {}, { permissions: ["b"] }),
  ];
  const names = ["look", "edit", "other", "secret", "search_tools"];
  const model = plays([...names.map((name) => [name]), ["call_tool", { tool: "other" }]], "Done.");
  const agent = agentTool({
    name: "ask",
    description: "Asks.",
    effect: "read",
    model,
    tools: ["look", "edit", "secret"],
    ...mine,
  });
  const { invoke, requests } = await setUp(tools, { policy, tools: [agent] });
  const { data } = await invoke("ask", { task: "Go." }, { ...ann, roles: ["staff"] });
  expect(data).toEqual({ answer: "Done.", writes: [], approval_ids: [] });
  expect(model.requests[0].tools.map((tool) => tool.function.name)).toEqual(["look", "describe_tool", "read_result"]);
  expect(resultsIn(model.requests[1]).map(codeOf)).toEqual(["ok", ...Array(5).fill("denied")]);
  expect(requests.map(({ url }) => url)).toEqual(["/look"]);
});

test("a yes to the agent is no yes to its writes, and the task can be handed over again once they are approved", async () => {
  const model = plays([["refund"]], "Waiting.", [["refund"]], "Done.");
  const agent = agentTool({ name: "ask", description: "Asks.", model, tools: ["refund"], approval: "confirm" });
  const { reach, invoke, requests } = await setUp([write("refund", {}, { approval: "confirm" })], { tools: [agent] });
  const hand = () => invoke("ask", { task: "Refund." }, ann, { confirm: () => true });
  const { error } = await hand();
  expect(requests).toEqual([]);
  await reach.approve(error.details.approval_ids[0], ann);
  expect((await hand()).data.writes).toEqual([{ tool: "refund", call_id: expect.any(String), outcome: "ok" }]);
});

test("agents that call each other stop at the depth limit, and one that breaks off after a write is in doubt", async () => {
  let depth = 0;
  const model = async ({ messages }) =>
    completion(messages.length > 1 ? "Done." : [["again", { task: `Level ${++depth}` }]]);
  const again = agentTool({ name: "again", description: "Passes it on.", model, tools: ["again"] });
  const stuck = agentTool({
    name: "stuck",
    description: "Sticks.",
    model: plays([["edit"]]),
    tools: ["edit"],
    maxSteps: 1,
  });
  const { reach, invoke } = await setUp([write("edit")], { tools: [again, stuck] });
  expect(codeOf(await invoke("again", { task: "Go." }, ann))).toBe("ok");
  const outcomes = (await collect(reach.audit.records({}))).map(({ outcome }) => outcome);
  expect([depth, outcomes]).toEqual([3, ["ok", "ok", "ok", "upstream_error"]]);
  expect((await invoke("stuck", { task: "Go." }, ann)).error).toMatchObject({
    code: "outcome_unknown",
    message: expect.stringContaining("It had called edit"),
  });
});

test("the manual's overrides fit the demo shop", async () => {
  const text = (path) => readFileSync(repository(path), "utf8");
  const [, overrides] = /^```yaml\n(.*?)^```/ms.exec(text("docs/guides/jobs.md"));
  const { errors, tool } = await built({
    "shop.yaml": text("specs/shop.openapi.yaml"),
    "reach.overrides.yaml": overrides,
  });
  expect([errors, tool("create_ticket").background.secret_env]).toEqual([[], "HOOK_SECRET"]);
});
