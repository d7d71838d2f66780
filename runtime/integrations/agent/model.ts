import { isRecord } from "../../util/json.js";
import { parseJson, stringifyJson } from "../../util/lossless.js";
import { readPath } from "../../util/path.js";
import { type ChatTool, type ChatToolMessage, openai } from "../providers/openai.js";
import { recordsIn, type ToolCall } from "../providers/provider.js";

interface ChatCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

export type AssistantMessage = { role: "assistant"; content: string | null; tool_calls?: ChatCall[] };

/** A message of Chat Completions. */
export type Message =
  { role: "system" | "developer" | "user"; content: string | readonly object[] } | AssistantMessage | ChatToolMessage;

export interface ModelRequest {
  messages: readonly Message[];
  tools: readonly ChatTool[];
  signal?: AbortSignal;
}

/** Gives a response of Chat Completions, or rejects. `chatModel` makes one for an endpoint. */
export type Model = (request: ModelRequest) => Promise<unknown>;

/** A response, put in order. */
export interface Turn {
  /** What any server takes back as part of the conversation. */
  message: AssistantMessage;
  /** Each with an id of its own, and its arguments as the model wrote them. */
  calls: (ToolCall & { id: string })[];
  /** The model was stopped before it had finished, or refused. */
  cutOff: boolean;
  usage?: { model?: string; input_tokens: number; output_tokens: number };
}

/** The words in a message's content, which is text or a list of parts. */
export const textOf = (content: unknown): string =>
  typeof content === "string"
    ? content
    : recordsIn(content)
        .map(({ text }) => textOf(text))
        .join("");

const countOf = (tokens: unknown): number => (typeof tokens === "number" && tokens > 0 ? tokens : 0);

/** Reads a response, whatever a small model or a careless server made of it. `taken` are the call ids in use. */
export function readTurn(response: unknown, taken = new Set<string>()): Turn {
  const given = readPath(response, ["choices", 0, "message"]);
  if (!isRecord(given) || !isRecord(response)) throw new Error("The model's response has no choices[0].message.");
  const choice = readPath(response, ["choices", 0]);
  if (readPath(choice, ["finish_reason"]) === "error") {
    throw new Error(
      `The model failed part-way through its reply. ${textOf(readPath(choice, ["error", "message"]))}`.trim(),
    );
  }
  // The fields that are named and not used are those that a request may not hold.
  const { tool_calls, content, refusal, role, function_call, annotations, audio, ...extra } = given;

  const calls: Turn["calls"] = [];
  const echoed = recordsIn(isRecord(tool_calls) ? [tool_calls] : tool_calls).flatMap(({ index, ...written }) =>
    openai.parse({ tool_calls: [written] }).map((call): ChatCall => {
      let id = call.id;
      for (let next = taken.size + 1; id === undefined || taken.has(id); next++) id = `call_${next}`;
      taken.add(id);
      calls.push({ ...call, id });
      const name = call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      return { ...written, id, type: "function", function: { name, arguments: objectText(call.arguments) } };
    }),
  );
  const text = textOf(content) || textOf(refusal);
  const { usage, model } = response;
  return {
    // Some servers want their own fields back, such as the signature of a model's reasoning.
    message: {
      ...Object.fromEntries(Object.entries(extra).filter(([, value]) => value !== null)),
      role: "assistant",
      ...(echoed.length > 0 ? { content: text || null, tool_calls: echoed } : { content: text }),
    },
    calls,
    cutOff: !openai.isFinished?.(response),
    usage: isRecord(usage)
      ? {
          model: typeof model === "string" ? model : undefined,
          input_tokens: countOf(usage.prompt_tokens),
          output_tokens: countOf(usage.completion_tokens),
        }
      : undefined,
  };
}

/** Servers refuse a conversation in which a call's arguments are no JSON object. */
function objectText(args: unknown): string {
  try {
    if (typeof args === "string") return isRecord(parseJson(args, "string")) ? args : "{}";
    return isRecord(args) ? stringifyJson(args) : "{}";
  } catch {
    return "{}";
  }
}
