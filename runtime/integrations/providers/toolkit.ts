import type { Context } from "../../contract/context.js";
import { takeArguments } from "../../contract/validation/intake.js";
import type { CallOptions } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { Dispatcher, type DispatchOptions } from "./dispatcher.js";
import type { Input } from "./keywords.js";
import { withoutPlaceholders } from "./placeholders.js";
import {
  type AnsweredCall,
  defineTools,
  excessOf,
  notRun,
  type Provider,
  type ToolCall,
  UNFINISHED_REPLY,
} from "./provider.js";

export interface ToolkitOptions extends DispatchOptions {
  /** Puts each tool that can be in the provider's strict form. */
  strict?: boolean;
}

/** One caller's tools in one provider's form. */
export interface Toolkit<Definition, Message> {
  /** For the request. */
  definitions: Definition[];
  /** Runs the calls in a model's reply, and gives the messages that answer them: none if it made no call. A reply that was cut off or refused runs nothing. */
  answer(reply: unknown, options?: CallOptions): Promise<Message[]>;
  /** Runs one call. Reads run together; a write waits for the calls before it, and holds back those after it. */
  run(call: ToolCall, options?: CallOptions): Promise<AnsweredCall>;
}

/** Throws a RangeError if the provider cannot take so many tools. */
export function createToolkit<Definition, Message>(
  provider: Provider<Definition, Message>,
  reach: Reach,
  context: Context,
  options: ToolkitOptions = {},
): Toolkit<Definition, Message> {
  const dispatcher = new Dispatcher(reach, context, reach.offer(context, { tools: options.tools }), options);
  const excess = excessOf(provider, dispatcher.tools.length);
  if (excess) throw new RangeError(excess);
  const { definitions, strict } = defineTools(provider, dispatcher.tools, options);

  const run = async (call: ToolCall, callOptions?: CallOptions): Promise<AnsweredCall> => {
    const tool =
      provider.placeholders && strict.has(call.name) && dispatcher.tools.find(({ name }) => name === call.name);
    const meant = tool ? { ...call, arguments: meantArguments(tool.input, call.arguments) } : call;
    return { ...call, result: await dispatcher.run(meant, callOptions) };
  };
  return {
    definitions,
    run,
    async answer(reply, callOptions) {
      const calls = provider.parse(reply);
      if (provider.isFinished?.(reply) === false)
        return provider.format(calls.map((call) => notRun(call, UNFINISHED_REPLY)));
      return provider.format(await Promise.all(calls.map((call) => run(call, callOptions))));
    },
  };
}

function meantArguments(input: Input, given: unknown): unknown {
  try {
    return withoutPlaceholders(input, takeArguments(given));
  } catch {
    // `invoke` refuses and records what cannot be read.
    return given;
  }
}
