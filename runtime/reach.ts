import { BUILTINS } from "./builtin/index.js";
import type { Context } from "./context.js";
import type { Tool } from "./contract/index.js";
import { type ListedTool, type ListOptions, listTools } from "./listing.js";
import type { CallOptions, InvokeRequest, ReachOptions } from "./options.js";
import { arrive } from "./pipeline/arrive.js";
import type { Arrival } from "./pipeline/call.js";
import type { CallResult } from "./result.js";
import { Services } from "./services.js";

export interface Reach {
  /** Runs a model's tool call. A failed call is a result, not an exception. */
  invoke(request: InvokeRequest, options?: CallOptions): Promise<CallResult>;
  /** Runs a call from code: as `invoke`, but typed, and with no repeat guard and no size cap. */
  call<Args, Result>(
    tool: Tool<Args, Result>,
    args: NoInfer<Args>,
    context?: Context,
    options?: CallOptions,
  ): Promise<CallResult<Result, Args>>;
  /** The tools that this caller may use. */
  list(context?: Context, options?: ListOptions): ListedTool[];
  /** Waits for the calls that are running, then closes every connection. */
  close(): Promise<void>;
}

export function createReach(options: ReachOptions = {}): Reach {
  const services = new Services(options);
  for (const create of BUILTINS) services.registry.add(create(services), true);
  const running = new Set<Promise<unknown>>();
  let pipeline: Promise<typeof import("./pipeline/run.js")> | undefined;

  function run(arrival: Arrival): Promise<CallResult> {
    pipeline ??= import("./pipeline/run.js");
    const result = pipeline.then(({ runCall }) => runCall(arrival)).finally(() => running.delete(result));
    running.add(result);
    return result;
  }

  return {
    invoke: (request, callOptions = {}) => run(arrive(services, request, true, callOptions)),
    call<Args, Result>(tool: Tool<Args, Result>, args: Args, context?: Context, callOptions: CallOptions = {}) {
      const arrival = arrive(services, { tool_name: tool.name, arguments: args, context }, false, callOptions);
      return run(arrival) as Promise<CallResult<Result, Args>>;
    },
    list: (context = {}, listOptions = {}) => listTools(services, context, listOptions),
    async close() {
      while (running.size > 0) await Promise.allSettled(running);
      await services.close();
    },
  };
}
