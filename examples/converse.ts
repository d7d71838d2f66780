import { type Model, modelFromEnv, runAgent } from "reach-gen/agent";
import type { Context, Reach } from "reach-gen/runtime";
import { show } from "./show.js";

/** A turn of a script: calls to make, or an answer. It gets the data of each tool's last result. */
export type Turn = (data: Record<string, Record<string, unknown>>) => Record<string, object> | string;

/** Plays fixed turns in place of a model. It decides nothing. */
function scriptedModel(script: readonly Turn[]): Model {
  return async ({ messages }) => {
    const results = messages.flatMap((message) =>
      message.role === "tool" ? [[message.tool_call_id, JSON.parse(message.content).data ?? {}]] : [],
    );
    const turn =
      script[messages.filter(({ role }) => role === "assistant").length]?.(Object.fromEntries(results)) ?? "";
    const callOf = ([name, args]: [string, object]) => ({
      id: name,
      function: { name, arguments: JSON.stringify(args) },
    });
    const message = typeof turn === "string" ? { content: turn } : { tool_calls: Object.entries(turn).map(callOf) };
    return { choices: [{ message }] };
  };
}

interface Scenario {
  system: string;
  prompt: string;
  /** Played when the environment names no model. */
  script: readonly Turn[];
}

/** Runs a scenario with the model in REACH_MODEL_ENDPOINT and REACH_MODEL, and prints each call. */
export async function converse(reach: Reach, context: Context, { system, prompt, script }: Scenario): Promise<void> {
  const live = modelFromEnv();
  const speaker = live ? `Model ${process.env.REACH_MODEL}` : "Scripted model";
  console.log(`\nUser: ${prompt}`);
  if (!live)
    console.log("(A scripted model plays fixed turns. Set REACH_MODEL_ENDPOINT and REACH_MODEL for a real one.)");
  const { text, stop, error } = await runAgent({
    ...{ reach, context, system, prompt },
    model: live ?? scriptedModel(script),
    confirm({ tool }) {
      console.log(`\n(${tool.name} is a write. The demo confirms it in the user's place.)`);
      return true;
    },
    onEvent(event) {
      if (event.type === "result") show(`${speaker} calls:`, event.call.name, event.call.arguments, event.call.result);
    },
  });
  if (stop === "done") return console.log(`\n${speaker}: ${text}`);
  console.error(`\n${error ?? `The run ended with ${stop}.`}`);
  process.exitCode = 1;
}
