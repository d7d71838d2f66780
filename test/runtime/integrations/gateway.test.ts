import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createReach } from "../../../runtime/index.js";
import { createGateway, serveGateway } from "../../../runtime/integrations/gateway/index.js";
import { built, project } from "../../helpers/project.js";
import { serve } from "../../helpers/upstream.js";
import { integer, read, setUp, string, write } from "../support.js";
import { AUTH, heldReply, KEYS, lockOf, SILENT, send, startServing } from "./support.js";

const TOOLS = [
  read("get_order", { id: integer }, { permissions: ["order:read"] }),
  write("add_note", { text: string }, { permissions: [] }),
  write("refund", { amount: integer }, { permissions: [], approval: "confirm" }),
  write("pay_out", {}, { permissions: [], approval: "dual" }),
];
const policy = { roles: { clerk: { permissions: ["order:read"] }, boss: { permissions: ["reach:approve"] } } };

async function gateway({ handler, ...options } = {}) {
  const made = await setUp(TOOLS, { policy, handler });
  const lines = [];
  const logger = { info: (line) => lines.push(line), error: (line) => lines.push(line) };
  const server = await serveGateway(made.reach, { auth: AUTH, port: 0, logger, ...options });
  onTestFinished(server.close);
  const as = (who) => (path, body, headers, more) =>
    send(server.url + path, { body, headers: { "x-api-key": KEYS[who], ...headers }, ...more });
  return { ...made, server, lines, ann: as("ann"), bob: as("bob"), app: as("app") };
}

const INVOKE = "/api/v1/tools/invoke";
const names = ({ body }) => body.tools.map(({ name }) => name);

describe("calls", () => {
  test("are not offered in strict form, and a null that the schema does not allow is never sent", async () => {
    const { ann, requests } = await gateway();
    const { tools } = (await ann("/api/v1/tools?offer=all")).body;
    expect(tools.find(({ name }) => name === "add_note").input).toEqual({
      type: "object",
      properties: { text: string },
      additionalProperties: false,
    });
    const { error } = (await ann(INVOKE, { tool_name: "add_note", arguments: { text: null } })).body;
    expect(error).toMatchObject({ code: "invalid_arguments", message: expect.stringContaining("Leave it out") });
    expect(requests).toEqual([]);
  });

  test("run as the credential's caller, with every digit, and are logged without the key", async () => {
    const { ann, bob, requests, reach, lines, server } = await gateway();
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const body = '{"tool_name":"get_order","tool_call_id":"c1","arguments":{"id":9007199254740993}}';
    const { status, body: result } = await ann(INVOKE, `\ufeff${body}`);
    expect({ status, result }).toMatchObject({ status: 200, result: { ok: true } });
    expect(requests.map(({ url }) => url)).toEqual(["/get_order?id=9007199254740993"]);
    expect(JSON.stringify([requests, lines])).not.toContain(KEYS.ann);
    expect(await reach.audit.record(result.call_id)).toMatchObject({
      app_id: "desk",
      user_id: "ann",
      tool_call_id: "c1",
    });
    expect(lines[0]).toMatchObject({ route: INVOKE, status: 200, user_id: "ann", tool: "get_order", outcome: "ok" });
    expect(await bob(INVOKE, body)).toMatchObject({ status: 200, body: { error: { code: "denied" } } });
  });

  test.each([
    ["bob", { roles: ["clerk"] }, 403],
    ["bob", { user_id: "ann" }, 403],
    ["bob", { tenant_id: "t2" }, 403],
    ["bob", { user_id: "bob", session_id: "s", trace_id: null }, 200],
    ["app", { user_id: "李", roles: ["clerk"] }, 200],
    ["app", { app_id: "desk" }, 403],
    ["app", { tenant_id: "t2" }, 403],
    ["app", { roles: "clerk" }, 400],
    ["app", [], 400],
  ])("%s claiming %j gets %i, in the body or in a header", async (who, context, status) => {
    const caller = (await gateway())[who];
    expect((await caller(INVOKE, { tool_name: "get_order", context })).status).toBe(status);
    const header = Buffer.from(JSON.stringify(context)).toString("latin1");
    expect((await caller("/api/v1/tools", undefined, { "x-reach-context": header })).status).toBe(status);
  });

  test("under one Idempotency-Key write once", async () => {
    const { ann, requests } = await gateway();
    const call = { tool_name: "add_note", arguments: { text: "a" } };
    await ann(INVOKE, call, { "idempotency-key": '"k1"' });
    expect((await ann(INVOKE, { ...call, context: { idempotency_key: "k1" } })).body.replayed).toBe(true);
    expect(requests).toHaveLength(1);
  });

  test("finish a write whose caller has hung up", async () => {
    const { handler, release } = heldReply();
    const { ann, requests } = await gateway({ handler });
    const hangUp = new AbortController();
    const first = ann(INVOKE, { tool_name: "add_note" }, {}, { signal: hangUp.signal }).catch(() => {});
    await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
    hangUp.abort();
    await first;
    await ann("/health");
    release({ id: 7 });
    const { body } = await ann(INVOKE, { tool_name: "add_note" });
    expect(body.error).toMatchObject({ code: "repeated_call", previous: { data: { id: 7 } } });
    expect(requests).toHaveLength(1);
  });

  test("are listed and searched by permission", async () => {
    const { ann, bob } = await gateway();
    expect(names(await bob("/api/v1/tools"))).toEqual(["add_note", "refund", "pay_out"]);
    expect(names(await bob("/api/v1/tools?offer=search"))).toContain("call_tool");
    expect(names(await bob("/api/v1/tools/search?query=order"))).toEqual([]);
    expect((await ann("/api/v1/tools/search?query=order")).body.tools).toMatchObject([{ input: { type: "object" } }]);
    expect((await ann("/api/v1/tools/search?query=order&limit=0")).status).toBe(400);
  });
});

describe("approvals", () => {
  test("are seen and confirmed by their caller alone", async () => {
    const { ann, bob, app, requests } = await gateway();
    const call = { tool_name: "refund", arguments: { amount: 5 } };
    const path = `/api/v1/approvals/${(await ann(INVOKE, call)).body.error.approval_id}`;
    expect((await bob("/api/v1/approvals")).body.approvals).toEqual([]);
    expect((await bob(path)).status).toBe(404);
    expect((await bob(`${path}/approve`, {})).status).toBe(403);
    expect((await app(`${path}/approve`, { context: { user_id: "ann" } })).status).toBe(404);
    expect((await ann(path)).body).toMatchObject({ arguments: { amount: 5 } });
    expect((await ann(`${path}/approve`, "")).body.approval.state).toBe("approved");
    expect((await ann(INVOKE, call)).body.ok).toBe(true);
    expect(requests).toHaveLength(1);
  });

  test("of two people can be given through a trusted application", async () => {
    const { ann, app } = await gateway();
    const pathOf = ({ body }) => `/api/v1/approvals/${body.error.approval_id}`;
    const call = { tool_name: "pay_out", context: { user_id: "cy", roles: ["boss"] } };
    const [path, elsewhere] = [pathOf(await app(INVOKE, call)), pathOf(await ann(INVOKE, { tool_name: "pay_out" }))];
    const boss = (user_id) => ({ "x-reach-context": JSON.stringify({ user_id, roles: ["boss"] }) });
    expect((await app(path, undefined, boss("b1"))).body.kind).toBe("dual");
    for (const user of ["b1", "b2"]) await app(`${path}/approve`, {}, boss(user));
    expect((await app(INVOKE, call)).body.ok).toBe(true);
    expect((await app(elsewhere, undefined, boss("b1"))).status).toBe(404);
  });
});

describe("the guard", () => {
  test("opens only health and the description to strangers", async () => {
    const { server } = await gateway();
    const { paths } = (await send(`${server.url}/openapi.json`)).body;
    for (const [path, item] of Object.entries(paths)) {
      for (const headers of [{}, { "x-api-key": "" }, { authorization: "Bearer test-only-wrong-key" }]) {
        const { status } = await send(server.url + path, { method: Object.keys(item)[0], headers });
        expect(status, path).toBe(path === "/health" ? 200 : 401);
      }
    }
  });

  test.each([
    [{ host: "rebound.example" }, 403],
    [{ host: "localhost:1" }, 200],
    [{ host: "[::1]:1" }, 200],
    [{ host: "REACH.example" }, 200],
    [{ origin: "https://other.example" }, 403],
    [{ origin: "null" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "https://app.example" }, 200],
  ])("answers %j with %i", async (headers, status) => {
    const { ann } = await gateway({ allowedHosts: ["reach.example"], allowedOrigins: ["https://app.example/"] });
    const answer = await ann("/api/v1/tools", undefined, headers);
    expect(answer.status).toBe(status);
    expect(answer.headers["access-control-allow-origin"]).toBe(status === 200 ? headers.origin : undefined);
  });

  test("refuses a body that is faulty or too large, and sends nothing", async () => {
    const { ann, requests } = await gateway({ maxBodyBytes: 2000 });
    const large = { tool_name: "add_note", arguments: { text: "x".repeat(2000) } };
    expect((await ann(INVOKE, large)).status).toBe(413);
    expect((await ann(INVOKE, large, { "transfer-encoding": "chunked" })).status).toBe(413);
    const latin1 = Buffer.from('{"tool_name":"add_note","arguments":{"text":"é"}}', "latin1");
    const deep = `{"tool_name":"add_note","context":{"a":${"[".repeat(500)}${"]".repeat(500)}}}`;
    for (const body of ["", "{", "[]", { tool_name: "add_note", args: {} }, latin1, deep]) {
      expect(await ann(INVOKE, body)).toMatchObject({ status: 400, body: { error: { code: "bad_request" } } });
    }
    expect(requests).toEqual([]);
  });

  const jwt = { issuer: "i", audience: "a", algorithms: ["HS256"] };
  test.each([
    [{}, "never serves without"],
    [{ keys: [{ key: "short", context: { app_id: "a" } }] }, "keys[0].key: must have 16"],
    [{ keys: [{ key_env: "UNSET", context: { app_id: "a" } }] }, "UNSET is not set"],
    [{ keys: [{ key: KEYS.ann, context: {} }] }, "keys[0].context.app_id"],
    [{ keys: [AUTH.keys[0], AUTH.keys[0]] }, "the same value"],
    [{ jwt: { ...jwt, secret_env: "SHORT" } }, "SHORT must have 32 bytes"],
    [{ jwt: { ...jwt, public_key: "x" } }, "takes HS algorithms with secret_env"],
    [{ jwt: { ...jwt, algorithms: ["ES256"], jwks_url: "http://keys.example/" } }, "must be https"],
  ])("does not start with %j", (auth, message) => {
    expect(() => createGateway(createReach(), { auth, env: { SHORT: "x" }, logger: SILENT })).toThrow(message);
  });

  test("takes a JWT only with the right key, algorithm, issuer, audience and expiry", async () => {
    const { publicKey, privateKey } = await generateKeyPair("ES256");
    const issuer = await serve(async () => ({ keys: [await exportJWK(publicKey)] }));
    const pem = await exportSPKI(publicKey);
    const good = { iss: "i", aud: "a", sub: "cat", exp: Date.now() / 1000 + 600, realm: { roles: ["clerk"] } };
    const sign = (claims, key = privateKey, alg = "ES256") =>
      new SignJWT({ ...good, ...claims }).setProtectedHeader({ alg }).sign(key);
    const faulty = [{ iss: "x" }, { aud: "x" }, { exp: 1 }, { exp: undefined }, { sub: undefined }, { sub: 2 ** 60 }];
    const bad = await Promise.all([
      ...faulty.map((claims) => sign(claims)),
      sign({}, (await generateKeyPair("ES256")).privateKey),
      sign({}, Buffer.from(pem), "HS256"),
      new UnsecuredJWT(good).encode(),
    ]);
    for (const source of [{ public_key: pem }, { jwks_url: `${issuer.url}/keys` }]) {
      const rules = { ...jwt, algorithms: ["ES256"], claims: { roles: "realm.roles" }, ...source };
      const { server, reach } = await gateway({ auth: { jwt: rules } });
      const ask = (token, path, body) =>
        send(server.url + path, { body, headers: { authorization: `Bearer ${token}` } });
      const { body } = await ask(await sign({}), INVOKE, { tool_name: "get_order" });
      expect(await reach.audit.record(body.call_id)).toMatchObject({ outcome: "ok", app_id: "i", user_id: "cat" });
      expect((await ask(await sign({}), "/metrics")).status).toBe(403);
      for (const token of bad) expect((await ask(token, "/api/v1/tools")).status).toBe(401);
    }
  });
});

test("metrics take no label from a request", async () => {
  const { ann } = await gateway();
  await ann(INVOKE, { tool_name: "call_tool", arguments: { tool: "get_order" } });
  await ann(INVOKE, { tool_name: "invented" });
  await ann("/invented");
  await ann("/api/v1/approvals/invented");
  const { body } = await ann("/metrics");
  expect(body).toContain('reach_calls_total{tool="get_order",outcome="ok"} 1');
  expect(body).toContain('route="unmatched",status="404"');
  expect(body).not.toContain("invented");
});

test("health fails while the store does", async () => {
  const { ann, reach } = await gateway();
  await reach.close();
  expect((await ann("/health")).status).toBe(503);
});

test("Reach makes working tools of the gateway's own description", async () => {
  const { server, ann, bodies } = await gateway();
  const { catalog, errors, warnings, skipped } = await built({ "gateway.json": (await ann("/openapi.json")).body });
  expect([...errors, ...warnings, ...skipped]).toEqual([]);
  const env = { REACH_GATEWAY_URL: server.url, REACH_GATEWAY_TOKEN: KEYS.ann };
  const outer = createReach({ catalog, env, store: ":memory:", confirm: () => true });
  onTestFinished(outer.close);
  const used = new Set();
  const call = async (tool_name, args) => {
    const result = await outer.invoke({ tool_name, arguments: args });
    expect(result, tool_name).toMatchObject({ ok: true });
    used.add(tool_name);
    return result.data;
  };
  for (const tool of ["list_tools", "get_health", "get_metrics"]) await call(tool);
  expect((await call("find_tools", { query: "note" })).tools[0].name).toBe("add_note");
  await call("invoke_tool", { tool_name: "add_note", arguments: { text: "hi" } });
  expect(bodies()).toEqual(['{"text":"hi"}']);
  await ann(INVOKE, { tool_name: "refund" });
  const [{ approval_id }] = (await call("list_approvals")).approvals;
  for (const tool of ["get_approval", "approve_approval", "reject_approval"]) await call(tool, { approval_id });
  await call("call_from_code", { tool_name: "add_note", arguments: { text: "hi" } });
  expect((await call("request_approval", { tool_name: "refund", arguments: { amount: 2 } })).approval.state).toBe(
    "pending",
  );
  expect((await call("request_approval", { tool_name: "add_note" })).approval).toBe(null);
  expect(bodies()).toHaveLength(2);
  expect(await call("list_connections")).toEqual({ connections: [] });
  // These need a provider, and are called in signin.test.ts.
  const unused = catalog.tools.filter(({ name }) => !used.has(name)).map(({ operation_id }) => operation_id);
  expect(unused.sort()).toEqual(["beginConnection", "deleteConnection", "finishConnection"]);
  expect(await outer.audit.drift()).toEqual([]);
});

describe("a body with no Content-Length", () => {
  const chunked = { "transfer-encoding": "chunked" };

  test("is read up to the limit", async () => {
    const { ann, bodies } = await gateway({ maxBodyBytes: 1000 });
    const note = (text) => ann(INVOKE, { tool_name: "add_note", arguments: { text } }, chunked);
    expect((await note("é")).body.ok).toBe(true);
    expect([(await note("x".repeat(1000))).status, bodies()]).toEqual([413, ['{"text":"é"}']]);
  });

  test("may be absent, as with curl -X POST", async () => {
    const { ann, server } = await gateway();
    const { approval_id } = (await ann(INVOKE, { tool_name: "refund" })).body.error;
    const socket = connect(new URL(server.url).port, "127.0.0.1");
    await once(socket, "connect");
    socket.write(
      `POST /api/v1/approvals/${approval_id}/approve HTTP/1.1\r\nHost: localhost\r\nX-API-Key: ${KEYS.ann}\r\nConnection: close\r\n\r\n`,
    );
    expect(await text(socket)).toMatch(/^HTTP\/1.1 200 .*"state":"approved"/s);
  });
});

test("a log that cannot be written costs no result", async () => {
  const fail = () => {
    throw new Error("ENOSPC");
  };
  const { ann } = await gateway({ logger: { info: fail, error: fail } });
  expect(await ann(INVOKE, { tool_name: "add_note" })).toMatchObject({ status: 200, body: { ok: true } });
});

describe("reach serve", () => {
  test("does not start without a credential, and never quotes a faulty auth file", async () => {
    const user = project({
      "generated/reach.lock.json": lockOf({ apis: [], tools: [], policy: {} }),
      "auth.yaml": `keys:\n - key: ${KEYS.ann}\n  x: [`,
    });
    expect(await user.reach("serve")).toMatchObject({ status: 2, stderr: expect.stringContaining("REACH_API_KEY") });
    const { status, stderr } = await user.reach("serve", "--auth", "auth.yaml");
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/^auth.yaml:3: [^\n]+\n$/) });
  });

  test("takes the ids in an auth file as they are written", async () => {
    const pins = { arguments: { user: { from: "user_id" }, tenant: { from: "tenant" }, since: { from: "since" } } };
    const { catalog, requests } = await setUp([read("whoami", {}, pins)]);
    const context = "{ app_id: desk, user_id: 007, tenant: 9007199254740993, since: 2025-07-08 }";
    const { cwd } = project({
      "generated/reach.lock.json": lockOf(catalog),
      "auth.yaml": `keys:\n  - key: ${KEYS.ann}\n    context: ${context}\n`,
    });
    const server = await startServing(["serve", "--auth", "auth.yaml"], { cwd, env: {} });
    onTestFinished(server.stop);
    await send(server.url + INVOKE, { body: { tool_name: "whoami" }, headers: { "x-api-key": KEYS.ann } });
    expect(requests.map(({ url }) => url)).toEqual(["/whoami?user=007&tenant=9007199254740993&since=2025-07-08"]);
  });

  test("serves on once nobody reads its log", async () => {
    const { catalog } = await setUp(TOOLS, { policy });
    const { cwd } = project({ "generated/reach.lock.json": lockOf(catalog) });
    const server = await startServing(["serve"], { cwd, env: { REACH_API_KEY: KEYS.ann } });
    onTestFinished(server.stop);
    server.closeLog();
    for (const text of ["a", "b"]) {
      const body = { tool_name: "add_note", arguments: { text } };
      expect((await send(server.url + INVOKE, { body, headers: { "x-api-key": KEYS.ann } })).body.ok).toBe(true);
    }
    expect(await server.stop()).toBe(0);
  });

  test("answers a running write before it stops", async () => {
    const { handler, release } = heldReply();
    const { catalog, requests } = await setUp(TOOLS, {
      policy,
      handler,
    });
    const { cwd } = project({ "generated/reach.lock.json": lockOf(catalog) });
    const server = await startServing(["serve"], { cwd, env: { REACH_API_KEY: KEYS.ann } });
    onTestFinished(server.stop);
    const answer = send(server.url + INVOKE, { body: { tool_name: "add_note" }, headers: { "x-api-key": KEYS.ann } });
    await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);
    const stopped = server.stop();
    await vi.waitFor(() => expect(server.log()).toContain("stopping"), 20_000);
    release({ id: 1 });
    expect((await answer).body).toMatchObject({ ok: true, data: { id: 1 } });
    expect(await stopped).toBe(0);
    const lines = server.log().trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).msg)).toEqual(["listening", "stopping", "request"]);
  });
});
