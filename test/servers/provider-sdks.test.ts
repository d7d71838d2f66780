import { createRequire } from "node:module";
import { expect, onTestFinished, test } from "vitest";
import {
  anthropic,
  createToolkit,
  gemini,
  openai,
  openaiResponses,
} from "../../runtime/integrations/providers/index.js";
import { completion } from "../helpers/model.js";
import { startUpstream } from "../helpers/upstream.js";
import { object, read, setUp, string } from "../runtime/support.js";
import { installNpm } from "./support/install.js";

const require = createRequire(`${await installNpm("providers")}/`);
const question = { role: "user", content: "Where is order 7?" };
const found = { ok: true, data: { status: "shipped" }, call_id: expect.any(String) };

/** A toolkit in front of a shop, and a loopback provider that always gives this response. */
async function stage(provider, response, options) {
  const tool = read("get_order", { id: string, view: string }, { required: ["id"] });
  const shop = await setUp([tool], { handler: () => found.data });
  const server = await startUpstream(() => response);
  onTestFinished(() => server.close());
  const sent = (index) => JSON.parse(server.requests[index].body.toString());
  const urls = () => shop.requests.map(({ url }) => url);
  return { toolkit: createToolkit(provider, shop.reach, {}, options), url: server.url, sent, urls };
}

const openaiAt = (baseURL) => new (require("openai").OpenAI)({ baseURL, apiKey: "test", maxRetries: 0 });

test.each([false, true])("OpenAI's Chat Completions, strict: %s", async (strict) => {
  const response = completion([["get_order", { id: "7", ...(strict && { view: null }) }, "c1"]]);
  const { toolkit, url, sent, urls } = await stage(openai, response, { strict });
  const ask = (messages) => openaiAt(url).chat.completions.create({ model: "m", messages, tools: toolkit.definitions });
  const reply = await ask([question]);
  await ask([question, reply.choices[0].message, ...(await toolkit.answer(reply))]);
  expect(sent(0).tools[0]).toMatchObject({ type: "function", function: { name: "get_order", strict } });
  expect(urls()).toEqual(["/get_order?id=7"]);
  expect(sent(1).messages[2]).toMatchObject({ role: "tool", tool_call_id: "c1" });
  expect(JSON.parse(sent(1).messages[2].content)).toEqual(found);
});

test("OpenAI's Responses", async () => {
  const call = {
    type: "function_call",
    id: "f",
    call_id: "c1",
    name: "get_order",
    arguments: '{"id":"7","view":null}',
  };
  const response = { object: "response", output: [{ type: "reasoning", summary: [] }, call] };
  const { toolkit, url, sent, urls } = await stage(openaiResponses, response, { strict: true });
  const ask = (input) => openaiAt(url).responses.create({ model: "m", input, tools: toolkit.definitions });
  const reply = await ask([question]);
  await ask([question, ...reply.output, ...(await toolkit.answer(reply))]);
  expect(sent(0).tools[0]).toMatchObject({ type: "function", name: "get_order", strict: true });
  expect(urls()).toEqual(["/get_order?id=7"]);
  expect(sent(1).input[3]).toMatchObject({ type: "function_call_output", call_id: "c1" });
  expect(JSON.parse(sent(1).input[3].output)).toEqual(found);
});

test("Anthropic's Messages", async () => {
  const use = (id, input) => ({ type: "tool_use", id, name: "get_order", input });
  const content = [{ type: "text", text: "Looking." }, use("t1", { id: "7" }), use("t2", {})];
  const { toolkit, url, sent } = await stage(
    anthropic,
    { type: "message", role: "assistant", content },
    { strict: true },
  );
  const client = new (require("@anthropic-ai/sdk").Anthropic)({ baseURL: url, apiKey: "test", maxRetries: 0 });
  const ask = (messages) =>
    client.messages.create({ model: "m", max_tokens: 100, messages, tools: toolkit.definitions });
  const reply = await ask([question]);
  await ask([question, { role: "assistant", content: reply.content }, ...(await toolkit.answer(reply))]);
  expect(sent(0).tools[0]).toMatchObject({ name: "get_order", strict: true, input_schema: { required: ["id"] } });
  expect(sent(1).messages[2].content).toMatchObject([
    { type: "tool_result", tool_use_id: "t1", is_error: false },
    { type: "tool_result", tool_use_id: "t2", is_error: true },
  ]);
  expect(JSON.parse(sent(1).messages[2].content[0].content)).toEqual(found);
});

test("Google's generateContent", async () => {
  const parts = [
    { functionCall: { name: "get_order", args: { id: "7" } }, thoughtSignature: "c2ln" },
    { functionCall: { id: "g2", name: "get_order" } },
  ];
  const { toolkit, url, sent } = await stage(gemini, { candidates: [{ content: { role: "model", parts } }] });
  const client = new (require("@google/genai").GoogleGenAI)({
    vertexai: false,
    apiKey: "test",
    httpOptions: { baseUrl: url },
  });
  const config = { tools: [{ functionDeclarations: toolkit.definitions }] };
  const first = { role: "user", parts: [{ text: question.content }] };
  const ask = (contents) => client.models.generateContent({ model: "m", contents, config });
  const reply = await ask([first]);
  await ask([first, reply.candidates[0].content, ...(await toolkit.answer(reply))]);
  expect(sent(0).tools[0].functionDeclarations[0].parametersJsonSchema).toMatchObject(object({ id: string }));
  expect(sent(1).contents[2].parts).toMatchObject([
    { functionResponse: { name: "get_order", response: { output: found } } },
    { functionResponse: { id: "g2", response: { error: { error: { code: "invalid_arguments" } } } } },
  ]);
});
