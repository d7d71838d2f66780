import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createReach } from "../../runtime/index.js";
import { startUpstream } from "../helpers/upstream.js";

export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "reach-runtime-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const object = (properties, more = {}) => ({ type: "object", properties, ...more });
export const string = { type: "string" };
export const integer = { type: "integer" };

const tool = (name, effect, properties, binding, more) => ({
  name,
  api: "shop",
  operation: `${binding.method} ${binding.path}`,
  description: `The tool ${name}.`,
  effect,
  input: object(properties, more.required && { required: more.required }),
  binding: { protocol: "http", ...binding },
  retry: { delay_ms: 1 },
  ...more,
});

/** GET /NAME, with each argument in the query. */
export function read(name, properties = {}, more = {}) {
  const names = [...Object.keys(properties), ...Object.keys(more.arguments ?? {})];
  const parameters = Object.fromEntries(names.map((key) => [key, { in: "query" }]));
  return tool(name, "read", properties, { method: "GET", path: `/${name}`, parameters }, more);
}

/** POST /NAME, with each argument in a JSON body. It needs no approval unless `more` says so. */
export function write(name, properties = {}, more = {}) {
  const binding = { method: "POST", path: `/${name}`, body: { content_type: "application/json", required: true } };
  return tool(name, "write", properties, binding, { approval: "none", ...more });
}

export const catalogOf = (tools, url, { schemas = {}, policy = {}, api = {} } = {}) => ({
  apis: [{ name: "shop", env_prefix: "REACH_SHOP", base_url: url, schemas, ...api }],
  tools,
  policy,
});

/** A Reach with these tools, in front of a loopback upstream. Both end with the test. */
export async function setUp(tools, { handler, schemas, policy, api, ...options } = {}) {
  const upstream = await startUpstream(handler);
  const catalog = catalogOf(tools, upstream.url, { schemas, policy, api });
  const shared = { catalog, env: {}, store: ":memory:", ...options };
  const opened = [];
  /** Another replica on the same store. */
  const open = (more = {}) => {
    opened.push(createReach({ ...shared, ...more }));
    return opened.at(-1);
  };
  onTestFinished(async () => {
    await upstream.close();
    await Promise.all(opened.map((each) => each.close()));
  });
  const reach = open();
  return {
    reach,
    open,
    catalog,
    upstream,
    requests: upstream.requests,
    bodies: () => upstream.requests.map((request) => request.body.toString()),
    invoke: (tool_name, args = {}, context = {}, callOptions = {}) =>
      reach.invoke({ tool_name, arguments: args, context }, callOptions),
  };
}

/** For a handler: answers with this status. */
export const status = (response, code, body = {}, headers = {}) =>
  response.writeHead(code, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
