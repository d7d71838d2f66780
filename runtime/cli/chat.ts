import { randomUUID } from "node:crypto";
import type { Message } from "../integrations/agent/model.js";
import type { AgentEvent, AgentOptions, AgentResult } from "../integrations/agent/run.js";
import type { ExitStatus } from "../util/command.js";
import { formatJson, formatRevealed, plain } from "../util/display.js";
import { readPath } from "../util/path.js";
import { defineCommand } from "./command.js";
import { withConnectPages } from "./connect-pages.js";
import { MODEL_FLAGS, modelOf } from "./model-flags.js";
import { print } from "./print.js";
import { withReach } from "./session.js";
import { Terminal } from "./terminal.js";

export const chat = defineCommand({
  name: "chat",
  summary: "Talk to a model that can use the caller's tools",
  operands: { message: { describe: "Say only this. Default: each line of input" } },
  flags: {
    ...MODEL_FLAGS,
    system: { describe: "The system prompt" },
    yes: { type: "boolean", describe: "Confirm every write, but no repeated one" },
    raw: { type: "boolean", describe: "Show the model's calls as it wrote them, sensitive values too" },
  },
  async run(flags) {
    const model = await modelOf(flags);
    return withReach(flags, async (reach, context, { env }) => {
      const { system, tools, strict, maxSteps } = flags;
      const terminal = new Terminal();
      const options: AgentOptions = {
        ...{ reach, model, system, tools, strict, maxSteps },
        context: { ...(context.user_id && { session_id: randomUUID() }), ...context },
        // A script's writes are left to `review`, which shows them together.
        confirm: ({ tool, masked_arguments: args, run_id }) =>
          flags.yes || (run_id ? undefined : terminal.ask(`${tool.name} ${formatRevealed(args)}\nRun it?`)),
        // A no leaves a repeated write as it is: the model has the first one's result.
        async review(approval) {
          const answer = flags.yes ? undefined : await terminal.review(approval);
          return approval.run_id ? answer : answer || undefined;
        },
        onEvent: (event) => report(event, flags.raw),
      };
      try {
        // With one message the command ends before anybody could open a link.
        if (flags.message !== undefined) return await converse(terminal, options, flags.message);
        return await withConnectPages(reach, options.context ?? {}, env, (served) =>
          converse(terminal, { ...options, context: served }),
        );
      } finally {
        terminal.close();
      }
    });
  },
});

async function converse(terminal: Terminal, options: AgentOptions, only?: string): Promise<ExitStatus> {
  const { runAgent } = await import("../integrations/agent/run.js");
  let messages: Message[] = [];
  let status: ExitStatus = 0;
  for (let prompt = only ?? (await terminal.next()); prompt !== undefined; prompt = await terminal.next()) {
    const result = await runAgent({ ...options, messages, prompt, signal: terminal.signal });
    messages = result.messages;
    if (result.text) await print(result.text.replace(/[^\n\t]+/g, plain));
    console.error(summaryOf(result));
    if (result.stop !== "done") status = 1;
    if (only !== undefined || result.stop === "cancelled") break;
  }
  return status;
}

const STOPS: Readonly<Record<AgentResult["stop"], string>> = {
  done: "",
  max_steps: "The model has not answered within the step limit. ",
  cut_off: "The model's reply was cut off. ",
  cancelled: "Cancelled. ",
  model_error: " ",
};

const summaryOf = ({ stop, error = "", usage, trace_id }: AgentResult): string =>
  plain(`${error}${STOPS[stop]}(trace ${trace_id}, ${usage.input_tokens} tokens in, ${usage.output_tokens} out)`);

function report(event: AgentEvent, raw: boolean | undefined): void {
  if (event.type === "response") {
    const calls = readPath(event.response, ["choices", 0, "message", "tool_calls"]);
    if (raw && calls) console.error(formatJson(calls));
    return;
  }
  const { name, result } = event.call;
  console.error(plain(`  ${name}: ${result.ok ? "ok" : result.error.code}`));
  const approval = result.ok ? undefined : result.error.approval_id;
  if (approval) console.error(`  To give this approval: reach approvals approve ${approval}`);
}
