import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { expect, test, vi } from "vitest";
import { casesFromTrace } from "../../../runtime/cli/eval/from-trace.js";
import { replayTrace } from "../../../runtime/cli/replay/replay.js";
import { agentTool } from "../../../runtime/integrations/agent/agent-tool.js";
import { plays, resultsIn, scriptedEndpoint } from "../../helpers/model.js";
import { startDoomed } from "../builtins/doomed.js";
import { project } from "../cli/command.js";
import { harnessFor, KEY, keyed } from "../store/suite/harness.js";
import { integer, read, scratch, setUp, status, write } from "../support.js";

const context = { user_id: "ann", trace_id: "t", user_message: "Refund 5." };
const report = (more = {}) => read("report", {}, { background: true, ...more });
const refund = (more = {}) => write("refund", { amount: integer }, { background: true, approval: "confirm", ...more });

const byName = (tools) => new Map(tools.map((tool) => [tool.name, tool]));
const statuses = ({ steps }) => steps.map(({ tool, status }) => `${tool} ${status}`);

/** A trace in which a model starts two jobs, waits for each, and asks for the write again. */
async function recorded() {
  const shop = await setUp([report(), refund()], { handler: () => ({ n: 1 }), confirm: () => true });
  for (const call of [
    ["report", {}, context],
    ["refund", { amount: 5 }, keyed("k", context)],
    ["refund", { amount: 5 }, keyed("k", context)],
  ]) {
    const { job_id } = (await shop.invoke(...call)).data;
    await shop.invoke("get_job", { job_id, wait_ms: 20_000 }, context);
  }
  return { ...shop, trace: await shop.reach.audit.trace("t") };
}

/** A store in which each tool has a job whose process has died. */
async function crashed(tools) {
  const store = join(scratch(), "reach.db");
  let isUp = false;
  const handler = () => (isUp ? { n: 1 } : undefined);
  const shop = await harnessFor(() => store)(tools, { handler, leaseMs: 3_600_000 });
  const { ids, kill } = await startDoomed({ catalog: shop.catalog, store }, context);
  await vi.waitFor(() => expect(shop.requests).toHaveLength(tools.length), 20_000);
  await kill();
  isUp = true;
  for (const table of ["reach_writes", "reach_jobs"])
    await (await shop.database()).run(`UPDATE ${table} SET lease_until = 0`);
  return { ...shop, store, ids };
}

test("jobs replay as the calls that they stand for, and a change to one is found", async () => {
  const { catalog, trace, requests } = await recorded();
  expect(statuses(await replayTrace({ catalog }, trace))).toEqual(
    ["report", "refund", "refund"].flatMap((name) => [`${name} same`, "get_job skipped"]),
  );
  const first = async (...tools) => (await replayTrace({ catalog: { ...catalog, tools } }, trace)).first_difference;
  expect(await first(report({ result_shape: { m: "n" } }), refund())).toMatchObject({ step: 1, at: "result.data.n" });
  expect(await first(report(), refund({ background: false }))).toMatchObject({
    step: 3,
    at: "background",
    recorded: true,
    today: false,
  });
  expect(requests).toHaveLength(2);
});

test("a job that was resumed after a crash, or refused then, is no difference", async () => {
  const tools = [refund({ repeatable: true }), report()];
  const { open, catalog, ids, reach } = await crashed(tools);
  const later = open({ catalog: { ...catalog, tools: [tools[0], report({ timeout_ms: 9999 })] } });
  for (const job_id of Object.values(ids))
    await later.invoke({ tool_name: "get_job", arguments: { job_id, wait_ms: 20_000 }, context: { user_id: "ann" } });
  const trace = await reach.audit.trace("t");
  expect(trace.calls.map(({ outcome }) => outcome)).toEqual(["outcome_unknown", "ok", "denied"]);
  expect(statuses(await replayTrace({ catalog }, trace))).toEqual(["refund same", "refund same", "report same"]);
});

test("an inner agent's calls are replayed, but are not expected of the model that handed the task over", async () => {
  const model = plays([["look"], ["other"], ["look", { stray: 1 }]], "Seen.");
  const agent = agentTool({ name: "ask", description: "Asks.", model, tools: ["look"], background: true });
  const { reach, catalog, invoke } = await setUp([read("look"), read("other")], { tools: [agent] });
  const { job_id } = (await invoke("ask", { task: "Look." }, context)).data;
  await invoke("get_job", { job_id, wait_ms: 20_000 }, { user_id: "ann" });
  const trace = await reach.audit.trace("t");
  const replayed = await replayTrace({ catalog, tools: [agent] }, trace);
  expect(statuses(replayed)).toEqual(["ask same", "look same", "other same", "look same"]);
  const { cases } = load(casesFromTrace(trace, byName([...catalog.tools, agent])));
  expect(cases.map((each) => each.expect.map(({ tool }) => tool))).toEqual([["ask"]]);
  expect(model.requests).toHaveLength(2);
});

test("a case from a trace returns a job's result, never its id, and the same behaviour passes it", async () => {
  const { catalog, trace, requests } = await recorded();
  const server = await scriptedEndpoint([["report"], ["refund", { amount: 5 }]], "Done.");
  const user = project(catalog, server.env);
  user.write({ "cases.yaml": casesFromTrace(trace, byName(catalog.tools)) });
  expect(await user.reach("eval", "cases.yaml")).toMatchObject({ status: 0 });
  expect(resultsIn(server.bodies[1]).map(({ data }) => data)).toEqual([{ n: 1 }, { n: 1 }]);
  expect(requests).toHaveLength(2);
});

test("a live check waits for a background read, judges its result, and calls nobody back", async () => {
  const replies = [() => ({ n: 1 }), (response) => status(response, 404)];
  const { catalog, upstream, requests } = await setUp([], {
    handler: (_, response) => replies.shift()?.(response) ?? {},
  });
  const user = project({ ...catalog, tools: [report({ background: { callback_url: `${upstream.url}/hook` } })] });
  const live = (call) => {
    user.write({ "cases.json": { cases: [{ name: "report", expect: [{ tool: "report", ...call }] }] } });
    return user.reach("eval", "cases.json", "--live");
  };
  expect(await live({ check: { n: 1 } })).toMatchObject({ status: 0 });
  expect(await live({})).toMatchObject({ status: 1, stdout: expect.stringContaining("HTTP 404") });
  expect(requests.map(({ url }) => url)).toEqual(["/report", "/report"]);
});

test("an eval leaves the abandoned jobs of the real store alone", async () => {
  const { catalog, store, requests } = await crashed([refund({ repeatable: true })]);
  // The model takes several leases to answer.
  const server = await scriptedEndpoint(() => sleep(1500, "Hello."));
  const user = project(catalog, { ...server.env, REACH_STORE: store, REACH_KEY: KEY });
  user.write({
    "reach.config.mjs": "export default { leaseMs: 200 };",
    "cases.json": { cases: [{ name: "small talk", request: "Hello!", expect: [] }] },
  });
  expect(await user.reach("eval", "cases.json")).toMatchObject({ status: 0 });
  expect(requests).toHaveLength(1);
});
