// Plays a model, so that the example needs no API key. A provider's model goes in its place.
import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

type Prompt = Parameters<MockLanguageModelV4["doStream"]>[0]["prompt"];

/** `add …` and `list` call a tool, and a tool's result is read out. */
function turnFor(prompt: Prompt): string | { toolName: string; input: object } {
  const last = prompt.at(-1);
  if (last?.role === "tool") {
    const output = last.content.findLast((part) => part.type === "tool-result")?.output;
    if (output?.type === "execution-denied") return "Then I will leave it.";
    return output?.type === "text" ? `Done: ${JSON.stringify(JSON.parse(output.value).data)}` : "That did not work.";
  }
  const said = (last?.role === "user" && last.content.find((part) => part.type === "text")?.text) || "";
  const title = /^add (.+)/i.exec(said)?.[1];
  if (title) return { toolName: "create_todo", input: { title } };
  return /^list/i.test(said) ? { toolName: "list_todos", input: {} } : 'Say "add milk", or "list".';
}

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export const scriptedModel = new MockLanguageModelV4({
  async doStream({ prompt }) {
    const turn = turnFor(prompt);
    const id = crypto.randomUUID();
    const chunks =
      typeof turn === "string"
        ? ([
            { type: "text-start", id },
            { type: "text-delta", id, delta: turn },
            { type: "text-end", id },
            { type: "finish", finishReason: { unified: "stop", raw: undefined }, usage },
          ] as const)
        : ([
            { type: "tool-call", toolCallId: id, toolName: turn.toolName, input: JSON.stringify(turn.input) },
            { type: "finish", finishReason: { unified: "tool-calls", raw: undefined }, usage },
          ] as const);
    return { stream: simulateReadableStream({ chunks: [...chunks] }) };
  },
});
