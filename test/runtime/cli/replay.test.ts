import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { z } from "zod";
import { replayTrace } from "../../../runtime/cli/replay/replay.js";
import { defineTool } from "../../../runtime/index.js";
import { integer, read, scratch, setUp, status, string, write } from "../support.js";
import { project } from "./command.js";

const SECRET = "4111111111111111";
const owned = { param: "id", owner: { tool: "get", param: "id", path: "owner" } };
const TOOLS = [
  read("get", { id: string }, { result_shape: { state: "state" }, resource_policy: owned }),
  write(
    "pay",
    { cents: integer, card: { ...string, pattern: "^\\d+$" } },
    {
      approval: "confirm",
      arguments: { card: { sensitive: true }, tenant: { from: "tenant.id", schema: string } },
    },
  ),
  read("down", {}, { fallback: { tool: "spare" } }),
  read("spare"),
  write("lost"),
];
const handler = ({ url }, response) =>
  /down|lost/.test(url) ? status(response, 503) : { owner: url.endsWith("2") ? "v" : "u", state: "open", last: SECRET };
const context = {
  user_id: "u",
  session_id: "s",
  trace_id: "t",
  tenant: { id: "acme" },
  user_message: `Use ${SECRET}.`,
};

async function recorded(options) {
  const shop = await setUp(TOOLS, { handler, ...options });
  const invoke = (name, args) => shop.invoke(name, args, context);
  const payment = { cents: "5", card: SECRET };
  await invoke("get", { id: "1" });
  await shop.reach.approve((await invoke("pay", payment)).error.approval_id, context);
  for (const call of [
    ["pay", payment],
    ["pay", payment],
    ["get", { id: "2" }],
    ["get", "{"],
    ["nope"],
    ["down"],
    ["lost"],
    ["describe_tool", { tool: "get" }],
  ]) {
    await invoke(...call);
  }
  const changed = (name, change) => ({
    ...shop.catalog,
    tools: TOOLS.map((tool) => (tool.name === name ? { ...tool, ...change } : tool)),
  });
  return { ...shop, changed, trace: await shop.reach.audit.trace("t", { reveal: true }) };
}

test("unchanged tools give the same steps, however they ended, and nothing is sent", async () => {
  const { catalog, trace, requests } = await recorded();
  const sent = requests.length;
  const { steps } = await replayTrace({ catalog }, trace);
  expect(steps.map(({ status }) => status)).toEqual([...Array(9).fill("same"), "skipped"]);
  expect(requests).toHaveLength(sent);
});

test("each kind of change is found at its first step", async () => {
  const { changed, trace } = await recorded();
  const first = async (...change) => (await replayTrace({ catalog: changed(...change) }, trace)).first_difference;
  const rules = { ...TOOLS[1].arguments, kind: { value: "card" } };
  expect(await first("get", { result_shape: { state: "owner" } })).toMatchObject({
    step: 1,
    at: "result.data.state",
    recorded: "open",
    today: "u",
  });
  expect(await first("get", { name: "get_order" })).toMatchObject({ step: 1, today: "unknown_tool" });
  expect(await first("get", { operation: "GET /v2" })).toMatchObject({ step: 1, at: "operation" });
  expect(await first("get", { resource_policy: undefined })).toMatchObject({
    step: 5,
    recorded: "denied",
    today: "not refused",
  });
  expect(await first("pay", { arguments: rules })).toMatchObject({ step: 2, at: "arguments.kind", today: "card" });
  expect(await first("pay", { approval: "none" })).toMatchObject({ step: 2, at: "approval", recorded: "confirm" });
  expect(await first("pay", { approval: "deny" })).toMatchObject({ step: 2, today: "denied" });
  expect(await first("down", { fallback: undefined })).toMatchObject({
    step: 8,
    recorded: "ok",
    today: "upstream_error",
  });
  expect(await first("pay", { resource_policy: { ...owned, param: "cents" } })).toMatchObject({ step: 2 });
});

test("no tool's code runs, and no credential is fetched", async () => {
  let runs = 0;
  const count = defineTool({ name: "count", description: "Count.", input: z.object({}), run: () => ++runs });
  const { invoke, reach, catalog, upstream, requests } = await setUp([read("get"), count], { confirm: () => true });
  for (const name of ["count", "get"]) await invoke(name, {}, context);
  const oauth = {
    type: "oauth2",
    token_url: `${upstream.url}/token`,
    client_id_env: "ID",
    client_secret_env: "SECRET",
  };
  const apis = [{ ...catalog.apis[0], credentials: { oauth }, auth: [{ oauth: [] }] }];
  const options = { catalog: { ...catalog, apis }, env: { ID: "id", SECRET: "secret" }, credentials: () => ++runs };
  const { steps } = await replayTrace(options, await reach.audit.trace("t"));
  expect([steps.map(({ status }) => status), runs, requests.length]).toEqual([["same", "same"], 1, 1]);
});

test("the command exports masked, replays files and ids, and leaves the store as it was", async () => {
  const store = join(scratch(), "reach.db");
  const { catalog, changed, reach: live } = await recorded({ store });
  const state = async () =>
    JSON.stringify([await live.audit.summary(), await live.approvals(), await live.unsettled()]);
  const before = await state();
  const { reach, cwd } = project(catalog, { REACH_STORE: store });

  const [masked, revealed] = [
    await reach("replay", "t", "--export"),
    await reach("replay", "t", "--export", "--reveal"),
  ];
  expect(masked.stdout).not.toContain(SECRET);
  writeFileSync(join(cwd, "masked.json"), masked.stdout);
  writeFileSync(join(cwd, "whole.json"), `\ufeff${revealed.stdout.replaceAll("\n", "\r\n")}`);
  writeFileSync(join(cwd, "other.json"), "{}");
  expect(await reach("replay", "whole.json")).toMatchObject({ status: 0, stdout: expect.stringContaining("No step") });
  expect(await reach("replay", "masked.json")).toMatchObject({
    status: 2,
    stdout: expect.stringMatching(/^2 +pay +masked/m),
  });
  expect(await reach("replay", "other.json")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^other\.json: This is not a trace/),
  });

  const later = project(changed("get", { result_shape: { state: "last" } }), { REACH_STORE: store });
  const { status, stdout } = await later.reach("replay", "t");
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /Step 1 is the first that differs\.\n.*\n +at +result\.data\.state\n +recorded +"open"\n +today +"\[masked\]"\n$/,
  );
  expect(await state()).toBe(before);
});
