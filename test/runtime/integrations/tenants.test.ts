import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { serveGateway } from "../../../runtime/integrations/gateway/index.js";
import { serveMcpHttp } from "../../../runtime/integrations/mcp/index.js";
import { collect } from "../store/suite/harness.js";
import { integer, read, setUp, write } from "../support.js";
import { KEYS, SILENT, send } from "./support.js";

// Two tenants have the same app, users, sessions, keys and arguments. Each script runs twice: with both tenants, and
// with the first alone. The first must see the same in both, and neither may see anything of the other.

const open = { permissions: [] };
const TOOLS = [
  read("get", { n: integer }, open),
  write("pay", { n: integer }, open),
  write("refund", { n: integer }, { ...open, approval: "confirm" }),
  write("payout", { n: integer }, { ...open, approval: "dual" }),
  write("report", { n: integer }, { ...open, background: true }),
];
const policy = { roles: { staff: { permissions: ["reach:approve"] }, ops: { permissions: ["reach:operate"] } } };
const LOST = 2;

const step = fc.record({
  tenant: fc.constantFrom(0, 1),
  user: fc.constantFrom("ann", "ann", "bob", "cy"),
  way: fc.constantFrom("library", "gateway", "mcp"),
  action: fc.constantFrom(
    ...TOOLS.map(({ name }) => name),
    "refund",
    "approve",
    "approve",
    "reject",
    "read_result",
    "get_job",
    "settle",
  ),
  n: fc.constantFrom(0, 0, 1, LOST),
  key: fc.constantFrom(undefined, undefined, "k"),
  /** Whose id it takes, and how far back. */
  from: fc.constantFrom(0, 1),
  back: fc.nat(2),
});

test("no tenant's data, credential, yes or key affects another, through the library, the gateway and MCP", async () => {
  const counts = new Map();
  const { reach, requests, upstream } = await setUp(TOOLS, {
    policy,
    api: { credentials: { k: { type: "token", token_env: "TOKEN" } }, auth: [["k"]] },
    credentials: ({ context }) => `token-of-${context.tenant_id}`,
    urls: (_, { tenant_id }) => `${upstream.url}/${tenant_id}`,
    handler({ url, body }, response) {
      if (String(body).includes(`"n":${LOST}`)) return response.destroy();
      const tenant = url.split("/")[1];
      if (String(body) !== "") counts.set(tenant, (counts.get(tenant) ?? 0) + 1);
      return { of: tenant, writes: counts.get(tenant) ?? 0 };
    },
  });
  const options = {
    auth: { keys: [{ key: KEYS.app, context: { app_id: "app" }, trusted: true }] },
    port: 0,
    logger: SILENT,
  };
  const [gateway, mcp] = [await serveGateway(reach, options), await serveMcpHttp(reach, options)];
  let headers = {};
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const withCaller = (url, init) =>
    fetch(url, {
      ...init,
      headers: { ...Object.fromEntries(new Headers(init.headers)), "x-api-key": KEYS.app, ...headers },
    });
  await client.connect(new StreamableHTTPClientTransport(new URL(mcp.url), { fetch: withCaller }));
  onTestFinished(() => Promise.all([client.close(), gateway.close(), mcp.close()]));
  const post = async (path, body) =>
    (await send(`${gateway.url}/api/v1/${path}`, { body, headers: { "x-api-key": KEYS.app, ...headers } })).body;

  async function invoke(way, tool_name, args, context) {
    if (way === "library") return reach.invoke({ tool_name, arguments: args, context });
    if (way === "gateway") return post("tools/invoke", { tool_name, arguments: args });
    return (await client.callTool({ name: tool_name, arguments: args })).structuredContent;
  }

  let runs = 0;
  const seen = new Set();
  /** What the first tenant saw, without the ids that are new each time. */
  async function play(script) {
    const tenants = [`north${++runs}x`, `south${runs}x`];
    const ids = tenants.map(() => ({ approval: [], call: [], job: [], doubt: [] }));
    const story = [];
    for (const { tenant, user, way, action, n, key, from, back } of script) {
      const roles = [user === "cy" ? "ops" : "staff", "staff"];
      const context = {
        tenant_id: tenants[tenant],
        app_id: "app",
        user_id: user,
        session_id: "s",
        trace_id: "t",
        roles,
        idempotency_key: key,
      };
      headers = { "x-reach-context": JSON.stringify(context) };
      const pick = (kind) => ids[from][kind].at(-1 - back) ?? ids[from][kind][0] ?? "none";
      let result: unknown;
      if (action === "approve" || action === "reject") {
        const id = pick("approval");
        result = {
          ok:
            (way === "gateway" ? await post(`approvals/${id}/${action}`, {}) : await reach[action](id, context)).ok ===
            true,
        };
        const listed = await reach.approvals({ approver: context });
        expect(listed.filter(({ tenant_id }) => tenant_id !== context.tenant_id)).toEqual([]);
      } else if (action === "settle")
        result = {
          ok: await reach.settle(pick("doubt"), n ? "applied" : "not_applied", { ...context, roles: ["ops"] }),
        };
      else if (action === "read_result") result = await invoke(way, action, { call_id: pick("call") }, context);
      else if (action === "get_job") result = await invoke(way, action, { job_id: pick("job") }, context);
      else {
        result = await invoke(way, action, { n }, context);
        const { error, data, call_id } = result;
        if (error?.approval_id) ids[tenant].approval.push(error.approval_id);
        if (error?.code === "outcome_unknown") ids[tenant].doubt.push(call_id);
        if (data?.job_id) {
          ids[tenant].job.push(data.job_id);
          await invoke("library", "get_job", { job_id: data.job_id, wait_ms: 20_000 }, context);
        } else if (result.ok) ids[tenant].call.push(call_id);
      }
      const said = JSON.stringify(result);
      expect(said).not.toContain(tenants[1 - tenant]);
      if (from !== tenant && !TOOLS.some(({ name }) => name === action)) expect(result.ok).toBe(false);
      seen.add(`${action} ${result.error?.code ?? (result.replayed ? "replayed" : result.ok)}`);
      if (tenant === 0)
        story.push(said.replace(/[\da-f]{8}-[\da-f-]{27}|north\d+x|"retry_after_ms":\d+|in \d+ s/g, "…"));
    }
    const records = await collect(
      reach.auditFor({ tenant_id: tenants[0], user_id: "cy", roles: ["ops"] }).records({}, { reveal: true }),
    );
    expect(JSON.stringify(records)).not.toContain(tenants[1]);
    return story;
  }

  const property = fc.asyncProperty(fc.array(step, { minLength: 70, maxLength: 70 }), async (script) => {
    expect(await play(script)).toEqual(await play(script.filter(({ tenant }) => tenant === 0)));
  });
  await fc.assert(property, { seed: 13, numRuns: Number(process.env.TENANT_RUNS ?? 4), endOnFailure: true });

  for (const { url, headers } of requests) expect(headers.authorization).toBe(`token-of-${url.split("/")[1]}`);
  const outcomes = [
    "approve true",
    "refund true",
    "pay repeated_call",
    "pay replayed",
    "pay outcome_unknown",
    "settle true",
    "read_result true",
    "get_job true",
  ];
  expect([...seen]).toEqual(expect.arrayContaining(outcomes));
}, 240_000);
