import { randomBytes } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { lockOf, project } from "../helpers/project.js";
import { KEYS, send, startServing } from "../runtime/integrations/support.js";
import { setUp, string, write } from "../runtime/support.js";

test("/health is 503 once the store's disk is full, and each write that was sent has its result", async () => {
  const { catalog, requests } = await setUp([write("add_note", { text: string })]);
  const { cwd } = project({ "generated/reach.lock.json": lockOf(catalog) });
  const through = ["/bin/sh", "-c", 'ulimit -f 2048 && exec "$0" "$@"'];
  const { url, kill } = await startServing(["serve"], { cwd, env: { REACH_API_KEY: KEYS.ann }, through });
  onTestFinished(() => void kill());
  expect((await send(`${url}/health`)).status).toBe(200);

  let applied = 0;
  for (; applied < 1000; applied++) {
    const body = { tool_name: "add_note", arguments: { text: randomBytes(5000).toString("hex") } };
    if (!(await send(`${url}/api/v1/tools/invoke`, { body, headers: { "x-api-key": KEYS.ann } })).body.ok) break;
  }
  expect([(await send(`${url}/health`)).status, requests.length]).toEqual([503, applied]);
});
