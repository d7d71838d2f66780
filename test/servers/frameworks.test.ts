import { createRequire } from "node:module";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { generateText, stepCountIs, streamText } from "ai";
import { createAgent } from "langchain";
import { describe, expect, test, vi } from "vitest";
import { aiSdkTools } from "../../runtime/integrations/frameworks/ai-sdk.js";
import { langchainTools } from "../../runtime/integrations/frameworks/langchain.js";
import { resultsIn, scriptedEndpoint } from "../helpers/model.js";
import { integer, read, setUp, write } from "../runtime/support.js";
import { installNpm } from "./support/install.js";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  vi.stubEnv(name, undefined);
}
const require = createRequire(`${await installNpm("providers")}/`);
const context = { user_id: "u" };
const question = { role: "user", content: "Go." };
const TOOLS = [
  read("get", { id: integer }),
  write("pay", { cents: integer }, { approval: "confirm" }),
  write("wire", { cents: integer }, { approval: "dual" }),
];
const READS = [
  ["get", { id: "7" }],
  ["get", { idd: 7 }],
];
const PAY = ["pay", { cents: 5 }, "c1"];

async function stage(...turns) {
  const [shop, server] = [await setUp(TOOLS), await scriptedEndpoint(...turns, "Done.")];
  const codes = () => resultsIn(server.bodies.at(-1)).map((result) => result.error?.code ?? "ok");
  return { ...shop, server, codes };
}

describe("the AI SDK", () => {
  async function sdk(turns, options) {
    const staged = await stage(...turns);
    const { createOpenAICompatible } = require("@ai-sdk/openai-compatible");
    const model = createOpenAICompatible({ name: "local", baseURL: staged.server.endpoint })("m");
    // The tools are made anew for each request, as in a web handler.
    const settings = (messages) => ({
      ...{ model, messages, stopWhen: stepCountIs(5), experimental_telemetry: { isEnabled: false } },
      tools: aiSdkTools(staged.reach, context, options),
    });
    return { ...staged, settings, ask: (messages = [question]) => generateText(settings(messages)) };
  }
  const answered = (first, approved) => {
    const asked = first.content.filter(({ type }) => type === "tool-approval-request");
    const content = asked.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved }));
    return structuredClone([question, ...first.response.messages, { role: "tool", content }]);
  };

  test("completes a round trip, with Reach's coercion and errors", async () => {
    const { ask, codes, requests } = await sdk([READS]);
    expect((await ask()).text).toBe("Done.");
    expect([codes(), requests.map(({ url }) => url)]).toEqual([["ok", "invalid_arguments"], ["/get?id=7"]]);
  });

  test.each([
    ["all", PAY],
    ["search", ["call_tool", { tool: "pay", arguments: { cents: 5 } }]],
  ])("sends an approved write once, with %s", async (tools, call) => {
    const { ask, bodies, codes } = await sdk([[call]], { tools });
    const messages = answered(await ask(), true);
    expect(bodies()).toEqual([]);
    await ask(messages);
    expect(codes()).toEqual(["ok"]);
    await ask(messages);
    expect([codes(), bodies()]).toEqual([["repeated_call"], ['{"cents":5}']]);
  });

  test("sends approved writes in order, also when streaming", async () => {
    const { ask, settings, bodies } = await sdk([[1, 2, 3].map((cents) => ["pay", { cents }])]);
    await streamText({ ...settings(answered(await ask(), true)), onError() {} }).consumeStream();
    expect(bodies()).toEqual(['{"cents":1}', '{"cents":2}', '{"cents":3}']);
  });

  test("sends nothing that was declined, or changed after it was shown", async () => {
    const { ask, bodies, server } = await sdk([[PAY]]);
    const first = await ask();
    await ask(answered(first, false));
    const changed = answered(first, true);
    changed[1].content.find(({ type }) => type === "tool-call").input.cents = 500;
    await ask(changed);
    await ask(changed);
    expect(resultsIn(server.bodies.at(-1))[0].error.message).toContain("The approval was for other arguments");
    expect(bodies()).toEqual([]);
  });

  test("its approval does not satisfy dual", async () => {
    const { ask, bodies, codes } = await sdk([[["wire", { cents: 5 }, "c1"]]]);
    const { response } = await ask();
    expect(codes()).toEqual(["approval_required"]);
    const [made] = structuredClone(response.messages);
    made.content.push({ type: "tool-approval-request", approvalId: "a", toolCallId: "c1" });
    await ask([
      question,
      made,
      { role: "tool", content: [{ type: "tool-approval-response", approvalId: "a", approved: true }] },
    ]);
    expect([codes(), bodies()]).toEqual([["approval_required"], []]);
  });
});

describe("LangChain", () => {
  async function graph(turns, options = { interrupt }) {
    const staged = await stage(...turns);
    const { ChatOpenAI } = require("@langchain/openai");
    const model = new ChatOpenAI({ model: "m", apiKey: "test", configuration: { baseURL: staged.server.endpoint } });
    const tools = langchainTools(staged.reach, context, options);
    const agent = createAgent({ model, tools, checkpointer: new MemorySaver() });
    const config = { configurable: { thread_id: "t" } };
    const start = () => agent.invoke({ messages: [question] }, config);
    return { ...staged, tools, start, resume: (resume) => agent.invoke(new Command({ resume }), config) };
  }
  const askedIn = (state) => state.__interrupt__.map(({ value }) => value.approval_id);

  test("completes a round trip, with Reach's coercion and errors", async () => {
    const { start, codes, requests, server } = await graph([READS]);
    const { messages } = await start();
    expect(messages.map(({ status, content }) => status ?? content).slice(2)).toEqual(["success", "error", "Done."]);
    expect([codes(), requests.map(({ url }) => url)]).toEqual([["ok", "invalid_arguments"], ["/get?id=7"]]);
    expect(server.bodies[0].tools[0].function.parameters.properties).toEqual({ id: integer });
  });

  test("stops for approvals, and sends only what was approved", async () => {
    const { start, resume, codes, bodies } = await graph([[PAY, ["pay", { cents: 6 }]]]);
    const state = await start();
    expect([state.__interrupt__[0].value.arguments, bodies()]).toEqual([{ cents: 5 }, []]);
    const [first, second] = askedIn(state);
    await resume({ approve: [first], reject: [second] });
    expect([codes(), bodies()]).toEqual([["ok", "denied"], ['{"cents":5}']]);
  });

  test("a yes to other arguments, or to no approval in particular, sends nothing", async () => {
    let answer = true;
    const { tools, bodies } = await graph([], { interrupt: () => answer });
    const pay = async (cents) => JSON.parse(await tools[1].invoke({ cents })).error;
    answer = { approve: [(await pay(5)).approval_id] };
    expect([(await pay(500)).code, bodies()]).toEqual(["approval_required", []]);
  });

  test("its approval does not satisfy dual", async () => {
    const { start, codes, bodies } = await graph([[["wire"]]], {
      interrupt: (asked) => ({ approve: [asked.approval_id] }),
    });
    await start();
    expect([codes(), bodies()]).toEqual([["approval_required"], []]);
  });
});
