import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { body, object, openapi, string } from "../generator/specs.js";
import { project, repository } from "../helpers/project.js";
import { startUpstream } from "../helpers/upstream.js";
import { KEYS, REACH, startServing } from "../runtime/integrations/support.js";
import { installPip } from "./support/install.js";

const python = await installPip("python-mcp");
const OPERATIONS = {
  "GET /order": { operationId: "getOrder" },
  "POST /refund": { operationId: "refund", requestBody: body(object({ note: string })) },
};

test.each([
  ["auto", "stdio", "2026-07-28"],
  ["auto", "HTTP", "2026-07-28"],
  ["legacy", "stdio", "2025-11-25"],
  ["legacy", "HTTP", "2025-11-25"],
])("the Python client, in %s mode over %s, lists, calls, approves and sees a reload", async (mode, over, version) => {
  const upstream = await startUpstream();
  onTestFinished(upstream.close);
  const { cwd, write, reachGen } = project({ "specs/shop.json": openapi(OPERATIONS) });
  expect((await reachGen("specs")).status).toBe(0);
  write({ "specs/shop.json": openapi({ ...OPERATIONS, "GET /invoice": { operationId: "getInvoice" } }) });

  const env = { REACH_SHOP_URL: upstream.url, REACH_API_KEY: KEYS.ann };
  const http = over === "HTTP" && (await startServing(["mcp", "--http"], { cwd, env }));
  if (http) onTestFinished(http.stop);
  const server = http ? http.url : [process.execPath, REACH, "mcp"];
  const regenerate = [process.execPath, repository("dist/generator/bin.js"), "specs"];
  const args = [
    join(import.meta.dirname, "mcp-python-client.py"),
    mode,
    JSON.stringify({ server, key: KEYS.ann, env, regenerate }),
  ];
  const seen = JSON.parse((await promisify(execFile)(python, args, { cwd })).stdout);

  expect(seen).toMatchObject({ version, calls: ["ok", "ok", "denied", "ok"] });
  expect(seen.questions).toEqual(["yes", "no"].map((note) => expect.stringContaining(`"note": "${note}"`)));
  expect(seen.after.filter((name) => !seen.before.includes(name))).toEqual(["get_invoice"]);
  expect(upstream.requests.map(({ url, body }) => `${url} ${body}`)).toEqual([
    "/order ",
    '/refund {"note":"yes"}',
    "/invoice ",
  ]);
});
