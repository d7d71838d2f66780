import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { chatModel, modelFromEnv, runAgent } from "../../../runtime/integrations/agent/index.js";
import { completion, resultsIn, scriptedEndpoint } from "../../helpers/model.js";
import { integer, read, setUp, status, string, write } from "../support.js";

const KEY = "sk-test-0123456789";
const TOOLS = [
  read("get", { id: string }),
  write("put", { id: string, count: integer }),
  write("pay", { id: string }, { approval: "confirm" }),
  write("wire", { id: string }, { approval: "dual" }),
];

async function agent(turns, { tools = TOOLS, ...options } = {}) {
  const [shop, server] = [await setUp(tools, options), await scriptedEndpoint(...turns)];
  const model = chatModel({ endpoint: server.endpoint, model: "m", apiKey: KEY, retryDelayMs: 1 });
  const run = (more = {}) => runAgent({ reach: shop.reach, model, context: { user_id: "u" }, prompt: "Go.", ...more });
  return { ...shop, server, run };
}

const codes = ({ calls }) => calls.map(({ result }) => result.error?.code ?? "ok");

function expectEveryCallAnswered(messages) {
  const asked = messages.flatMap((message) => message.tool_calls ?? []).map(({ id }) => id);
  expect(new Set(asked).size).toBe(asked.length);
  expect(messages.filter(({ role }) => role === "tool").map((message) => message.tool_call_id)).toEqual(asked);
}

test("what the user says in parts is the user_message too", async () => {
  const tools = [read("get", {}, { redirect: { keywords: ["refund"], to: "put" } }), write("put")];
  const { run } = await agent([[["get"]], "Done."], { tools });
  const messages = [{ role: "user", content: [{ type: "text", text: "A refund, please." }] }];
  expect(codes(await run({ prompt: undefined, messages }))).toEqual(["redirected"]);
});

test("a run calls tools, answers, and leaves one trace with its tokens", async () => {
  const { run, server, reach } = await agent([[["get", { id: "1" }]], "Done."], { handler: () => ({ n: 1 }) });
  const events = [];
  const result = await run({ system: "Be brief.", onEvent: (event) => events.push(event) });
  expect(result).toMatchObject({ stop: "done", text: "Done.", usage: { input_tokens: 200, output_tokens: 20 } });
  expect(server.requests[0]).toMatchObject({
    url: "/v1/chat/completions",
    headers: { authorization: `Bearer ${KEY}` },
  });
  expect(server.bodies[1].messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"]);
  expect(resultsIn(server.bodies[1])).toMatchObject([{ ok: true, data: { n: 1 } }]);
  expect(events.map(({ type }) => type)).toEqual(["response", "result", "response"]);
  expect(await reach.audit.usage(result.trace_id)).toMatchObject([{ model: "scripted" }, { input_tokens: 100 }]);
  expect(await reach.audit.record(result.calls[0].result.call_id)).toMatchObject({
    trace_id: result.trace_id,
    context: { user_message: "Go." },
  });
});

test.each(["all", "search"])("with %s, reads run together and writes alone, in order", async (tools) => {
  const log = [];
  const gate = {};
  gate.promise = new Promise((resolve) => Object.assign(gate, { resolve }));
  const handler = async ({ url, body }) => {
    const id = body.length > 0 ? JSON.parse(body).id : url.at(-1);
    log.push(`+${id}`);
    // Neither of the first reads ends before both have begun.
    if (log.length === 2) gate.resolve();
    await gate.promise.then(() => sleep(10));
    log.push(`-${id}`);
    return {};
  };
  const calls = [..."abcde"].map((id) => ["cd".includes(id) ? "put" : "get", { id }]);
  const made = tools === "all" ? calls : calls.map(([tool, args]) => ["call_tool", { tool, arguments: args }]);
  const { run } = await agent([made, "Done."], { handler });
  expect(codes(await run({ tools, context: { idempotency_key: "k" } }))).toEqual(Array(5).fill("ok"));
  expect(log.slice(0, 2).sort()).toEqual(["+a", "+b"]);
  expect(log.slice(4)).toEqual(["+c", "-c", "+d", "-d", "+e", "-e"]);
});

test("malformed calls get results, and go back in a form that servers take", async () => {
  const tool_calls = [
    { function: { name: "get", arguments: { id: "1" } }, extra_content: { signature: "s" } },
    { id: "x", function: { name: "get", arguments: '{"id":' } },
    { id: "x", function: { name: "no such tool", arguments: "" } },
    { id: "y" },
    null,
    { id: "z", function: { name: "put", arguments: '{"count":9007199254740993}' } },
  ];
  const { run, server, bodies } = await agent([{ tool_calls }, { content: [{ type: "text", text: "Sorry." }] }]);
  const result = await run();
  expect(codes(result)).toEqual(["ok", "invalid_arguments", "unknown_tool", "unknown_tool", "ok"]);
  expect(result.text).toBe("Sorry.");
  expect(bodies().at(-1)).toBe('{"count":9007199254740993}');
  expectEveryCallAnswered(server.bodies[1].messages);
  const echoed = server.bodies[1].messages[1].tool_calls;
  expect(echoed[0]).toMatchObject({ function: { arguments: '{"id":"1"}' }, extra_content: { signature: "s" } });
  expect(echoed.slice(1, 3).map((call) => call.function)).toEqual([
    { name: "get", arguments: "{}" },
    { name: "no_such_tool", arguments: "{}" },
  ]);
});

test("a reply that failed part-way is no answer", async () => {
  for (const turn of ["The total is 1", [["put"]]]) {
    const { run, requests } = await agent([completion(turn, "error")]);
    expect([await run(), requests]).toMatchObject([{ stop: "model_error", text: "" }, []]);
  }
});

test("the calls of a reply that was cut off are not run", async () => {
  const { run, requests } = await agent([completion([["put", ""]], "length"), completion("It is", "length")]);
  const result = await run();
  expect([result.stop, result.text, codes(result), requests]).toEqual(["cut_off", "It is", ["cancelled"], []]);
});

test("a model that never stops meets the step limit", async () => {
  const { run, server, requests } = await agent([[["get", { id: "1" }, "same"]]]);
  const result = await run({ maxSteps: 3 });
  expect([result.stop, server.bodies.length, requests.length]).toEqual(["max_steps", 3, 3]);
  expect(result.calls.map(({ result }) => result.error?.code)).toEqual([undefined, "repeated_call", "repeated_call"]);
  expectEveryCallAnswered(result.messages);
});

test("cancelling ends the running call, sends no later one, and answers both", async () => {
  const controller = new AbortController();
  const { run, requests } = await agent([[["get"], ["put"]]], { handler: () => controller.abort() });
  const result = await run({ signal: controller.signal });
  expect([result.stop, codes(result), requests.length]).toEqual(["cancelled", ["cancelled", "cancelled"], 1]);
  expectEveryCallAnswered(result.messages);
});

test("cancelling ends a request to the model", async () => {
  const controller = new AbortController();
  const { run } = await agent([() => controller.abort()]);
  expect((await run({ signal: controller.signal })).stop).toBe("cancelled");
});

test("a busy endpoint is tried again, and a failure keeps the conversation and hides the key", async () => {
  const { run } = await agent([
    (_, response) => status(response, 503),
    [["put"]],
    (_, response) => status(response, 401, { error: { message: `Wrong key ${KEY}.` } }),
  ]);
  const result = await run();
  expect([result.stop, codes(result)]).toEqual(["model_error", ["ok"]]);
  expect(result.error).toMatch(/^The model at http:.* failed\. HTTP 401 Unauthorized: Wrong key \[redacted\]\.$/);
});

test("a server that is still loading its model is waited for", async () => {
  const loading = (_, response) => status(response, 503, { error: { message: "Loading model" } });
  const { run } = await agent([loading, loading, loading, loading, "Ready."]);
  expect(await run()).toMatchObject({ stop: "done", text: "Ready." });
});

test("a reply that is no completion, or a redirect, is an error", async () => {
  const { run, server } = await agent([
    (_, response) => response.end("<p>Sign in</p>"),
    (_, response) => status(response, 307, {}, { location: "/elsewhere" }),
  ]);
  expect((await run()).error).toContain("Its reply is no chat completion. HTTP 200 OK: Sign in");
  expect((await run()).error).toContain("HTTP 307");
  expect(server.requests).toHaveLength(2);
});

test("there is no default endpoint", () => {
  expect(modelFromEnv({ OPENAI_API_KEY: KEY })).toBeUndefined();
  expect(() => modelFromEnv({ REACH_MODEL: "m" })).toThrow("Set REACH_MODEL_ENDPOINT");
});

test("confirm lets a write through, but neither its repeat nor a dual one", async () => {
  const { run, requests } = await agent([[["pay"], ["pay"], ["wire"]], "Done."]);
  expect(codes(await run({ confirm: () => true }))).toEqual(["ok", "repeated_call", "approval_required"]);
  expect(requests).toHaveLength(1);
});

test("review decides what the caller can, and is not asked for dual", async () => {
  const { run, requests } = await agent([[["pay"], ["pay"], ["pay", { id: "2" }], ["wire"]], "Done."]);
  const answers = [true, true, false];
  expect(codes(await run({ review: () => answers.shift() ?? true }))).toEqual([
    "ok",
    "ok",
    "denied",
    "approval_required",
  ]);
  expect(requests).toHaveLength(2);
});

test("a no to a repeated write leaves the model with the first result", async () => {
  const { run } = await agent([[["pay"], ["pay"]], "Done."]);
  const answers = [true, false];
  expect(codes(await run({ review: () => answers.shift() }))).toEqual(["ok", "repeated_call"]);
});

test("older results are shortened for the model, and can be read again", async () => {
  const reread = (body) => [["read_result", { call_id: resultsIn(body)[0].call_id }]];
  const turns = [...["1", "2", "3"].map((id) => [["get", { id }]]), reread, "Done."];
  const { run, server } = await agent(turns, { handler: () => ({ text: "x".repeat(10_000) }) });
  const { calls, messages } = await run();
  expect(resultsIn(server.bodies[3]).map((result) => "compacted" in result)).toEqual([true, false, false]);
  expect(calls[3].result.data.value.text).toHaveLength(10_000);
  expect(JSON.stringify(messages)).not.toContain("compacted");
});
