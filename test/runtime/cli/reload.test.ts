import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { reloadOnChange, versionOf } from "../../../runtime/cli/reload.js";
import { readLock } from "../../../runtime/contract/lock.js";
import { inFolder, shop } from "../../generator/specs.js";
import { lockOf, project } from "../../helpers/project.js";
import { heldReply, KEYS, send, startServing } from "../integrations/support.js";
import { read, setUp, write } from "../support.js";

const LOCK = "generated/reach.lock.json";

test("the gateway takes up a new lock, while a running write finishes with its old definition", async () => {
  const { handler, release } = heldReply();
  const { catalog, requests } = await setUp([write("add_note")], { handler });
  const user = project({ [LOCK]: lockOf(catalog) });
  const server = await startServing(["serve"], { cwd: user.cwd, env: { REACH_API_KEY: KEYS.ann } });
  onTestFinished(server.stop);
  const request = async (path, body) =>
    (await send(server.url + path, { body, headers: { "x-api-key": KEYS.ann } })).body;
  const invoke = (tool_name) => request("/api/v1/tools/invoke", { tool_name });

  const running = invoke("add_note");
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
  user.write({ [LOCK]: lockOf({ ...catalog, tools: [read("get_order")] }) });
  await vi.waitFor(() => expect(server.log()).toContain('"msg":"reloaded"'), 20_000);
  release({ id: 1 });
  expect(await running).toMatchObject({ ok: true, data: { id: 1 } });
  expect([(await invoke("add_note")).error.code, (await invoke("get_order")).ok]).toEqual(["unknown_tool", true]);
  expect(await request("/metrics")).toContain('reach_calls_total{tool="get_order",outcome="ok"} 1');
});

test("a lock that cannot be used is reported once and changes nothing, until it can be", async () => {
  const { reach, catalog } = await setUp([read("get_a")]);
  const user = project({ [LOCK]: lockOf(catalog) });
  const file = join(user.cwd, LOCK);
  const lockWith = (...tools) => ({ [LOCK]: lockOf({ ...catalog, tools }) });
  const log = { info: vi.fn(), error: vi.fn() };
  let isRefused = false;
  const load = () => (isRefused ? expect.unreachable("Refused") : readLock(file));
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  reloadOnChange(reach, { file, version: versionOf(file), load }, log);
  const namesAfter = (files) => {
    user.write(files);
    vi.advanceTimersByTime(10_000);
    return reach.list().map(({ name }) => name);
  };

  expect(namesAfter({})).toEqual(["get_a"]);
  const twins = lockWith(read("get_b"), read("get_b"));
  for (const files of [{ [LOCK]: '{"format_version":' }, { [LOCK]: { format_version: 99 } }, twins]) {
    expect(namesAfter(files)).toEqual(["get_a"]);
  }
  isRefused = true;
  expect(namesAfter(lockWith(read("get_b")))).toEqual(["get_a"]);
  isRefused = false;
  expect(namesAfter({})).toEqual(["get_b"]);
  expect([log.error.mock.calls.length, log.info.mock.calls.length]).toEqual([4, 1]);
});

test("a lock that is older than the overrides is not taken up", async () => {
  const specs = (operationId, approval) =>
    inFolder(shop({ "GET /a": { operationId } }, {}, `defaults: { approval: ${approval} }`));
  const [user, other] = [project(specs("getA", "confirm")), project(specs("getB", "none"))];
  await Promise.all([user, other].map(({ reachGen }) => reachGen("specs")));
  const server = await startServing(["serve"], { cwd: user.cwd, env: { REACH_API_KEY: KEYS.ann } });
  onTestFinished(server.stop);
  user.write({ [LOCK]: other.read(LOCK) });
  await vi.waitFor(() => expect(server.log()).toMatch(/stale.*not reloaded/), 20_000);
  const { body } = await send(`${server.url}/api/v1/tools`, { headers: { "x-api-key": KEYS.ann } });
  expect(body.tools).toMatchObject([{ name: "get_a", approval: "confirm" }]);
});
