import { build } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { createClient, GatewayError } from "../../../runtime/integrations/client/index.js";
import { serveGateway } from "../../../runtime/integrations/gateway/index.js";
import { project, typeErrors } from "../../helpers/project.js";
import { integer, read, setUp, string, write } from "../support.js";
import { AUTH, heldReply, KEYS, SILENT } from "./support.js";

const getOrder = read("get_order", { id: integer }, { permissions: ["order:read"] });
const addNote = write("add_note", { text: string }, { permissions: [] });
const refund = write("refund", { amount: integer }, { permissions: [], approval: "confirm" });
const policy = { roles: { clerk: { permissions: ["order:read"] } } };

async function gateway(handler?) {
  const made = await setUp([getOrder, addNote, refund], { policy, handler });
  const { url, close } = await serveGateway(made.reach, { auth: AUTH, port: 0, logger: SILENT });
  onTestFinished(close);
  return { ...made, url, as: (who) => createClient({ url: `${url}/`, key: KEYS[who] }) };
}

/** A client whose every request gets this answer, with the requests that it made. */
function answered(answer) {
  const sent = [];
  const fetch = async (url, init) => {
    sent.push({ url, ...init });
    return answer();
  };
  return { sent, client: createClient({ url: "https://reach.example/base", key: "test-only-key", fetch }) };
}

const names = (tools) => tools.map(({ name }) => name);

test("it lists, offers and searches for the key's caller, or for one that a trusted key names", async () => {
  const { as } = await gateway();
  expect(names(await as("ann").list())).toContain("get_order");
  expect(names(await as("bob").list())).not.toContain("get_order");
  expect(names(await as("app").list({ user_id: "Åsa 张", roles: ["clerk"] }))).toContain("get_order");
  expect(names(await as("ann").offer({}, { tools: "search" }))).toContain("search_tools");
  expect(names(await as("ann").search("order & more", {}, { limit: 1 }))).toEqual(["get_order"]);
  await expect(as("bob").list({ roles: ["clerk"] })).rejects.toMatchObject({ status: 403 });
});

test("a model's call keeps every digit, and a malformed one is recorded", async () => {
  const { as, requests } = await gateway();
  for (const args of ['{"id":9007199254740993}', { id: 9007199254740995n }])
    expect(await as("ann").invoke({ tool_name: "get_order", arguments: args })).toMatchObject({ ok: true });
  expect(requests.map(({ url }) => /\d{16}/.exec(url)?.[0])).toEqual(["9007199254740993", "9007199254740995"]);
  const malformed = await as("ann").invoke({ tool_name: "get_order", arguments: "{" });
  expect(malformed).toMatchObject({ error: { code: "invalid_arguments" }, call_id: expect.stringMatching(/./) });
});

test("a call from code gets its data whole, however often it asks", async () => {
  const data = { text: "long ".repeat(20_000) };
  const { as } = await gateway(() => data);
  for (let round = 0; round < 5; round++) expect((await as("ann").call(getOrder, { id: 1 })).data).toEqual(data);
});

test("a write waits for its yes, and a no sends nothing", async () => {
  const { as, requests } = await gateway();
  const ann = as("ann");
  const { approval_id } = (await ann.call(refund, { amount: 5 })).error;
  expect(await ann.approvals()).toMatchObject([{ approval_id, arguments: { amount: 5 } }]);
  expect(await as("bob").approval(approval_id)).toBeUndefined();
  expect(await as("bob").approve(approval_id)).toMatchObject({ ok: false });
  expect(await ann.approve(approval_id)).toMatchObject({ ok: true });
  expect(await ann.call(refund, { amount: 5 })).toMatchObject({ ok: true });

  const declined = await ann.requestApproval({ tool_name: "refund", arguments: { amount: 6 } });
  expect(await ann.reject(declined.approval_id, undefined, { reason: "Too much." })).toMatchObject({ ok: true });
  expect(await ann.approval(declined.approval_id)).toMatchObject({
    state: "rejected",
    decisions: [{ reason: "Too much." }],
  });
  expect(await ann.requestApproval({ tool_name: "get_order", arguments: { id: 1 } })).toBeUndefined();
  expect(requests).toHaveLength(1);
});

test("the reason for a no reaches the model", async () => {
  const ann = (await gateway()).as("ann");
  const { approval_id } = (await ann.call(refund, { amount: 5 })).error;
  await ann.reject(approval_id, undefined, { reason: "Too much." });
  expect((await ann.call(refund, { amount: 5 })).error.message).toContain('"Too much."');
});

test("a write that was abandoned on its way is in doubt, and its key tells what became of it", async () => {
  const held = heldReply();
  const { as, requests } = await gateway(held.handler);
  const context = { idempotency_key: "note-1" };
  const stop = new AbortController();
  const first = as("ann").call(addNote, { text: "a" }, context, { signal: stop.signal });
  await expect.poll(() => requests.length).toBe(1);
  stop.abort();
  expect((await first).error).toMatchObject({ code: "outcome_unknown", retryable: false });
  held.release({ id: 1 });
  expect(await as("ann").call(addNote, { text: "a" }, context)).toMatchObject({ ok: true, replayed: true });
  expect(requests).toHaveLength(1);
});

describe("without a gateway's answer", () => {
  test.each([
    ["no connection", () => Promise.reject(new TypeError("fetch failed"))],
    ["a proxy's 502", () => new Response("<h1>Bad Gateway</h1>", { status: 502 })],
    ["a proxy's 408", () => new Response(null, { status: 408 })],
    ["a reply that was cut off", () => new Response('{"ok":true,"da')],
    ["another server's JSON", () => Response.json({ ok: true })],
  ])("%s leaves a write in doubt, and lets a read be tried again", async (_, answer) => {
    const { client, sent } = answered(answer);
    expect((await client.call(addNote, {})).error).toMatchObject({ code: "outcome_unknown", retryable: false });
    expect((await client.invoke({ tool_name: "add_note" })).error.code).toBe("outcome_unknown");
    expect((await client.call(getOrder, {})).error).toMatchObject({ code: "upstream_error", retryable: true });
    await expect(client.list()).rejects.toThrow(GatewayError);
    expect(sent).toHaveLength(4);
  });

  test("a wrong key is a fault of the set-up, and a redirect is not followed", async () => {
    const { url } = await gateway();
    const result = await createClient({ url, key: "test-only-wrong-key" }).call(addNote, {});
    expect(result.error.code).toBe("misconfigured");
    const { client, sent } = answered(() => Response.redirect("https://elsewhere.example", 307));
    expect((await client.call(addNote, {})).error.code).toBe("misconfigured");
    expect(sent).toMatchObject([{ url: "https://reach.example/base/api/v1/tools/call", redirect: "manual" }]);
  });
});

test("arguments go as a local Reach takes them, and an id stays one step of the path", async () => {
  const { client, sent } = answered(() => Response.json({ ok: true, call_id: "c" }));
  expect((await client.call(addNote, { text: Number.NaN })).error.message).toBe("text has no JSON form.");
  expect((await client.call(addNote, {}, {}, { signal: AbortSignal.abort() })).error.code).toBe("cancelled");
  await client.call(addNote, { file: new Uint8Array([0, 255]) });
  await client.approve("../tools?a");
  await client.approve("..");
  expect(JSON.parse(sent[0].body).arguments).toEqual({ file: { base64: "AP8=" } });
  expect(sent.slice(1).map(({ url }) => new URL(url).pathname)).toEqual([
    "/base/api/v1/approvals/..%2Ftools%3Fa/approve",
    "/base/api/v1/approvals/-/approve",
  ]);
});

test.each([
  [{ url: "reach.example", key: "k" }, "url"],
  [{ url: "https://ann:secret@reach.example", key: "k" }, "url"],
  [{ url: "https://reach.example", key: undefined }, "key"],
  [{ url: "https://reach.example", key: "two\nlines" }, "key"],
])("createClient(%j) is refused", (options, name) => {
  expect(() => createClient(options)).toThrow(`The client's ${name} must be`);
});

test.each(["client", "providers", "ai-sdk"])("reach-gen/%s bundles for a host without Node", async (entry) => {
  const stdin = { contents: `export * from "reach-gen/${entry}";`, resolveDir: project().cwd };
  const options = { stdin, bundle: true, write: false, format: "esm", external: ["ai"], logLevel: "silent" };
  expect((await build({ ...options, platform: "browser" })).errors).toEqual([]);
});

test("its calls have the generated types, with none of Node's installed", async () => {
  const operation = {
    operationId: "getOrder",
    parameters: [{ name: "id", in: "query", required: true, schema: integer }],
  };
  const user = project({
    "specs/shop.json": { openapi: "3.0.3", paths: { "/orders": { get: operation } } },
    "app.ts": `import { createClient } from "reach-gen/client";
      import { getOrder } from "./generated/index.js";
      const client = createClient({ url: "", key: "", fetch });
      await client.call(getOrder, { id: 1 });
      await client.call(getOrder, { order: 1 });`,
  });
  await user.reachGen("specs");
  expect(await typeErrors(user, ["app.ts"])).toEqual([expect.stringMatching(/^app.ts\(5,.*'order' does not exist/)]);
});
