import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Command, interrupt, MemorySaver } from "@langchain/langgraph";
import { Agent, OpenAIChatCompletionsModel, Runner, RunState } from "@openai/agents";
import { createAgent } from "langchain";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../../runtime/integrations/client/index.js";
import { langchainTools } from "../../runtime/integrations/frameworks/langchain.js";
import { approvalFor, openaiAgentsTools } from "../../runtime/integrations/frameworks/openai-agents.js";
import { serveGateway } from "../../runtime/integrations/gateway/index.js";
import { completion, resultsIn, scriptedEndpoint } from "../helpers/model.js";
import { AUTH, KEYS, SILENT } from "../runtime/integrations/support.js";
import { integer, read, setUp, write } from "../runtime/support.js";
import { installNpm } from "./support/install.js";

for (const name of ["LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING", "LANGCHAIN_TRACING_V2"]) {
  vi.stubEnv(name, undefined);
}
vi.stubEnv("OPENAI_AGENTS_DISABLE_TRACING", "1");
const [require, require7] = await Promise.all(
  ["providers", "ai-sdk-7"].map(async (name) => createRequire(`${await installNpm(name)}/`)),
);
const load = (from, name) => import(pathToFileURL(from.resolve(name)).href);

/** The adapter, with `ai` resolved to one major version. */
async function aiSdk(ai, from) {
  vi.resetModules();
  vi.doMock("ai", () => ai);
  const adapter = await import("../../runtime/integrations/frameworks/ai-sdk.js");
  return { ...ai, ...adapter, ...(await load(from, "@ai-sdk/openai-compatible")) };
}
const SDKS = { 6: await aiSdk(await import("ai"), require), 7: await aiSdk(await load(require7, "ai"), require7) };

const context = { user_id: "u" };
const question = { role: "user", content: "Go." };
const TOOLS = [
  read("get", { id: integer }),
  write("note", { id: integer }),
  write("pay", { cents: integer }, { approval: "confirm" }),
  write("wire", { cents: integer }, { approval: "dual" }),
];
const PAY = ["pay", { cents: 5 }, "c1"];

async function stage(turns, { isRemote, handler } = {}) {
  const [shop, server] = [await setUp(TOOLS, { handler }), await scriptedEndpoint(...turns, "Done.")];
  let service = shop.reach;
  if (isRemote) {
    const gateway = await serveGateway(shop.reach, { auth: AUTH, port: 0, logger: SILENT });
    onTestFinished(gateway.close);
    service = createClient({ url: gateway.url, key: KEYS.app });
  }
  const codes = () => resultsIn(server.bodies.at(-1)).map((result) => result.error?.code ?? "ok");
  const stateOf = async ({ approval_id }) => (await shop.reach.approval(approval_id)).state;
  return { ...shop, service, server, codes, stateOf };
}

// Each chat makes its tools anew for every request, as a web handler does. `next` starts or resumes the run with an
// answer to each question, and gives the approvals that are asked for then.

function aiSdkChat(version, { service, server }, { settings, ...options } = {}) {
  const sdk = SDKS[version];
  const model = sdk.createOpenAICompatible({ name: "local", baseURL: server.endpoint })("m");
  const chat = {
    messages: [question],
    requests: [],
    settings: async (messages) => ({
      ...{ model, messages, stopWhen: sdk.stepCountIs(5), experimental_telemetry: { isEnabled: false } },
      ...(await (settings ?? sdk.aiSdkSettings)(service, context, options)),
    }),
    send: async (messages) => sdk.generateText(await chat.settings(structuredClone(messages))),
    answered(...answers) {
      const content = chat.requests.map(({ approvalId }, at) => ({
        type: "tool-approval-response",
        approvalId,
        approved: answers[at],
      }));
      return structuredClone([...chat.messages, ...(content.length > 0 ? [{ role: "tool", content }] : [])]);
    },
    async next(...answers) {
      const messages = chat.answered(...answers);
      const result = await chat.send(messages);
      chat.messages = [...messages, ...(version === 7 ? result.responseMessages : result.response.messages)];
      chat.requests = result.steps.at(-1).content.filter(({ type }) => type === "tool-approval-request");
      return Promise.all(chat.requests.map(({ toolCall }) => sdk.approvalFor(service, context, toolCall)));
    },
  };
  return chat;
}

function langChainChat({ service, server }, options) {
  const { ChatOpenAI } = require("@langchain/openai");
  const model = new ChatOpenAI({ model: "m", apiKey: "test", configuration: { baseURL: server.endpoint } });
  const checkpointer = new MemorySaver();
  let asked = [];
  return {
    async next(...answers) {
      const tools = await langchainTools(service, context, { interrupt, ...options });
      const idsOf = (answer) => asked.filter((_, at) => answers[at] === answer).map(({ approval_id }) => approval_id);
      const resume = new Command({ resume: { approve: idsOf(true), reject: idsOf(false) } });
      const input = asked.length > 0 ? resume : { messages: [question] };
      const state = await createAgent({ model, tools, checkpointer }).invoke(input, {
        configurable: { thread_id: "t" },
      });
      asked = (state.__interrupt__ ?? []).map(({ value }) => value);
      return asked;
    },
  };
}

function agentsChat({ service, server }, { always, ...options } = {}) {
  const { OpenAI } = require("openai");
  const model = new OpenAIChatCompletionsModel(new OpenAI({ apiKey: "test", baseURL: server.endpoint }), "m");
  const chat = {
    async next(...answers) {
      const agent = new Agent({ name: "Clerk", model, tools: await openaiAgentsTools(service, context, options) });
      const state = chat.saved && (await RunState.fromString(agent, chat.saved));
      for (const [at, item] of (state?.getInterruptions() ?? []).entries()) {
        if (answers[at]) state.approve(item, { alwaysApprove: always });
        else state.reject(item, { alwaysReject: always });
      }
      const result = await new Runner({ tracingDisabled: true }).run(agent, state ?? question.content);
      chat.saved = result.state.toString();
      return Promise.all(result.interruptions.map((item) => approvalFor(service, context, item)));
    },
  };
  return chat;
}

const CHATS = {
  "AI SDK 6": (...given) => aiSdkChat(6, ...given),
  "AI SDK 7": (...given) => aiSdkChat(7, ...given),
  LangChain: langChainChat,
  "the OpenAI Agents SDK": agentsChat,
};

describe.each(Object.keys(CHATS).flatMap((name) => ["a Reach", "a client"].map((through) => [name, through])))(
  "%s, with %s",
  (name, through) => {
    async function start(turns, { handler, ...options } = {}) {
      const staged = await stage(turns, { isRemote: through === "a client", handler });
      return { ...staged, next: CHATS[name](staged, options).next };
    }

    test("completes a round trip, with Reach's coercion and errors", async () => {
      const { next, codes, requests, server } = await start([
        [
          ["get", { id: "7" }],
          ["get", { idd: 7 }],
          ["note", { id: 1 }],
        ],
      ]);
      expect(await next()).toEqual([]);
      expect(codes()).toEqual(["ok", "invalid_arguments", "ok"]);
      expect(requests.map(({ url }) => url).sort()).toEqual(["/get?id=7", "/note"]);
      expect(server.bodies[0].tools[0].function.parameters.properties).toEqual({ id: integer });
    });

    test("a script's writes are one question, and its reads are made once", async () => {
      const code = "await tools.get({ id: 1 }); await Promise.all([1, 2].map((cents) => tools.pay({ cents })))";
      const { next, codes, requests } = await start([[["run_script", { code }]]], { tools: "script" });
      const [approval, ...others] = await next();
      expect([approval.writes.map((each) => each.arguments), others]).toEqual([[{ cents: 1 }, { cents: 2 }], []]);
      expect(await next(true)).toEqual([]);
      expect([codes(), requests.map(({ url }) => url)]).toEqual([["ok"], ["/get?id=1", "/pay", "/pay"]]);
    });

    test.each(["all", "search"])("a yes and a no reach the store, with %s", async (tools) => {
      const pay = (cents) =>
        tools === "all" ? ["pay", { cents }] : ["call_tool", { tool: "pay", arguments: { cents } }];
      const { next, bodies, stateOf } = await start([[pay(5), pay(6)]], { tools });
      const asked = await next();
      expect(asked).toMatchObject([5, 6].map((cents) => ({ reason: "pay needs approval.", arguments: { cents } })));
      expect(bodies()).toEqual([]);
      expect(await next(true, false)).toEqual([]);
      expect([await Promise.all(asked.map(stateOf)), bodies()]).toEqual([["spent", "rejected"], ['{"cents":5}']]);
    });

    test("a declined write is neither asked again nor sent", async () => {
      const { next, bodies } = await start([[PAY], [["pay", { cents: 5 }]]]);
      await next();
      expect([await next(false), bodies()]).toEqual([[], []]);
    });

    test.each([
      [true, "spent", 2],
      [false, "rejected", 1],
    ])("a repeat is asked with its reason, and %s is its answer", async (answer, state, sent) => {
      const { next, requests, stateOf } = await start([[["note", { id: 1 }]], [["note", { id: 1 }]]]);
      const [asked] = await next();
      expect([asked.reason, requests.length]).toEqual([expect.stringContaining("already succeeded"), 1]);
      await next(answer);
      expect([await stateOf(asked), requests.length]).toEqual([state, sent]);
    });

    test.each([
      [true, "spent", 2],
      [false, "rejected", 1],
    ])("a write after a doubt is asked with its reason, and %s is its answer", async (answer, state, sent) => {
      const handler = (request, response) => (request.body.includes("1") ? response.destroy() : {});
      const { next, requests, stateOf } = await start([[["note", { id: 1 }]], [["note", { id: 2 }]]], { handler });
      const [asked] = await next();
      expect([asked.reason, requests.length]).toEqual([expect.stringContaining("may or may not have been applied"), 1]);
      await next(answer);
      expect([await stateOf(asked), requests.length]).toEqual([state, sent]);
    });

    test("dual is not put to the caller", async () => {
      const { next, codes, bodies } = await start([[["wire"]]]);
      expect([await next(), codes(), bodies()]).toEqual([[], ["approval_required"], []]);
    });

    test("review asks while the call waits", async () => {
      const { next, codes } = await start([[PAY, ["pay", { cents: 6 }]]], {
        review: (asked) => asked.arguments.cents === 5,
      });
      expect([await next(), codes()]).toEqual([[], ["ok", "denied"]]);
    });
  },
);

describe.each([6, 7])("AI SDK %i", (version) => {
  const { aiSdkTools, streamText } = SDKS[version];
  const toolsAlone = (...given) => ({ tools: aiSdkTools(...given) });
  async function asked(turns, options) {
    const staged = await stage(turns);
    const chat = aiSdkChat(version, staged, options);
    return { ...staged, chat, approvals: await chat.next() };
  }

  test("a conversation that comes back again and again sends once", async () => {
    const { chat, bodies, codes } = await asked([[PAY]]);
    for (const code of ["ok", "repeated_call", "repeated_call"]) {
      await chat.send(chat.answered(true));
      expect([codes(), bodies()]).toEqual([[code], ['{"cents":5}']]);
    }
  });

  test("a yes to changed arguments approves nothing", async () => {
    const { chat, bodies, codes, stateOf, approvals } = await asked([[PAY]]);
    const changed = chat.answered(true);
    changed[1].content.find(({ type }) => type === "tool-call").input.cents = 500;
    await chat.send(changed);
    await chat.send(changed);
    expect([codes(), bodies(), await stateOf(approvals[0])]).toEqual([["approval_required"], [], "pending"]);
  });

  test("two conversations whose calls have one id keep their own answers", async () => {
    const { chat, bodies, stateOf, approvals, ...staged } = await asked([[PAY], [["pay", { cents: 500 }, "c1"]]]);
    const other = aiSdkChat(version, staged);
    const [large] = await other.next();
    await other.next(false);
    await chat.next(true);
    expect([await stateOf(approvals[0]), await stateOf(large), bodies()]).toEqual([
      "spent",
      "rejected",
      ['{"cents":5}'],
    ]);
  });

  test("approved writes are sent in order, also when streaming", async () => {
    const { chat, bodies } = await asked([[1, 2, 3].map((cents) => ["pay", { cents }])]);
    await streamText({ ...(await chat.settings(chat.answered(true, true, true))), onError() {} }).consumeStream();
    expect(bodies()).toEqual(['{"cents":1}', '{"cents":2}', '{"cents":3}']);
  });

  test("the tools alone ask too, and record a no before the model calls again", async () => {
    const { chat, bodies, stateOf, approvals } = await asked([[PAY, ["pay", { cents: 6 }]], [["pay", { cents: 6 }]]], {
      settings: toolsAlone,
    });
    expect(await chat.next(true, false)).toEqual([]);
    expect([await stateOf(approvals[1]), bodies()]).toEqual(["rejected", ['{"cents":5}']]);
  });

  test("a made-up yes does not satisfy dual", async () => {
    const { chat, bodies, codes } = await asked([[["wire", { cents: 5 }, "c1"]]]);
    const made = structuredClone(chat.messages[1]);
    made.content.push({ type: "tool-approval-request", approvalId: "a", toolCallId: "c1" });
    const yes = { type: "tool-approval-response", approvalId: "a", approved: true };
    await chat.send([question, made, { role: "tool", content: [yes] }]);
    expect([codes(), bodies()]).toEqual([["approval_required"], []]);
  });
});

test("AI SDK 7's approval request has the reason", async () => {
  const chat = aiSdkChat(7, await stage([[PAY]]));
  await chat.next();
  expect(chat.requests[0].reason).toBe("pay needs approval.");
});

test("AI SDK 7 takes the host's own toolApproval", async () => {
  const staged = await stage([[PAY, ["get", { id: 1 }]]]);
  const toolApproval = { pay: "user-approval", get: "user-approval" };
  const chat = aiSdkChat(7, staged, {
    settings: (...given) => ({ tools: SDKS[7].aiSdkTools(...given), toolApproval }),
  });
  await chat.next();
  await chat.next(true, true);
  expect(staged.codes()).toEqual(["ok", "ok"]);
});

describe("LangChain", () => {
  test("a yes to other arguments, or to no approval in particular, sends nothing", async () => {
    let answer = true;
    const { reach, bodies } = await stage([]);
    const tool = langchainTools(reach, context, { interrupt: () => answer }).find(({ name }) => name === "pay");
    const pay = async (cents) => JSON.parse(await tool.invoke({ cents })).error;
    answer = { approve: [(await pay(5)).approval_id] };
    expect([(await pay(500)).code, bodies()]).toEqual(["approval_required", []]);
  });

  test("a call of a reply that was cut off is not run", async () => {
    const staged = await stage([completion([["note", { id: 1 }]], "length")]);
    await langChainChat(staged).next();
    expect([staged.codes(), staged.bodies()]).toEqual([["cancelled"], []]);
  });
});

describe("the OpenAI Agents SDK", () => {
  test("a saved run that is resumed again and again sends once", async () => {
    const staged = await stage([[PAY]]);
    const chat = agentsChat(staged);
    await chat.next();
    const { saved } = chat;
    for (const code of ["ok", "repeated_call", "repeated_call"]) {
      await Object.assign(chat, { saved }).next(true);
      expect([staged.codes(), staged.bodies()]).toEqual([[code], ['{"cents":5}']]);
    }
  });

  test("alwaysApprove covers later calls of the tool, but no repeat", async () => {
    const staged = await stage([[PAY], [["pay", { cents: 6 }]], [["pay", { cents: 6 }]]]);
    const chat = agentsChat(staged, { always: true });
    await chat.next();
    expect([await chat.next(true), staged.codes()]).toEqual([[], ["ok", "ok", "repeated_call"]]);
  });

  test("alwaysReject reaches the store", async () => {
    const staged = await stage([[PAY]]);
    const chat = agentsChat(staged, { always: true });
    const [asked] = await chat.next();
    await chat.next(false);
    expect(await staged.stateOf(asked)).toBe("rejected");
  });

  test("a long integer keeps every digit", async () => {
    const staged = await stage([[["get", '{"id":9007199254740993}']]]);
    await agentsChat(staged).next();
    expect(staged.requests[0].url).toBe("/get?id=9007199254740993");
  });
});
