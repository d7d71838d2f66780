import type { Callback, Effect, JobTicket, ToolSettings } from "../../contract/index.js";
import type { ErrorCode } from "../../contract/result.js";
import { Audit } from "../../core/audit/audit.js";
import { type CodeTool, checkToolName, ToolError } from "../../core/code/define.js";
import { listTools, offerTools } from "../../core/listing.js";
import { arrive } from "../../core/pipeline/arrive.js";
import type { Call, Delegation } from "../../core/pipeline/call.js";
import type { Reach } from "../../reach.js";
import { type AgentOptions, type AgentResult, runAgent } from "./run.js";

const DEFAULT_MAX_DEPTH = 3;
const DEFAULT_TIMEOUT_MS = 600_000;
const READING_BUILTINS = ["describe_tool", "read_result", "get_job"];

export interface AgentDefinition
  extends Pick<AgentOptions, "model" | "system" | "maxSteps" | "strict" | "onEvent">,
    Omit<ToolSettings, "idempotency" | "repeatable" | "retry"> {
  name: string;
  /** Tells the calling model when to hand a task over. */
  description: string;
  /** The names of the tools that it may use, as far as its caller may too. */
  tools: readonly string[];
  /** Default `write`. With `read`, it is refused every tool that writes. */
  effect?: Effect;
  /** How many agents may call each other in a row, from this one down. Default 3. */
  maxDepth?: number;
}

interface Task {
  task: string;
}

export interface AgentAnswer {
  answer: string;
  /** What it changed, or may have, by Reach's own account. A `job` was begun and may still be running. */
  writes: { tool: string; call_id: string; outcome: "ok" | "job" | ErrorCode }[];
  /** The approvals that its calls are waiting for. */
  approval_ids: string[];
}

/** An agent as a tool of another. It acts as its caller, in the caller's trace. */
export function agentTool(definition: AgentDefinition & { background?: false }): CodeTool<Task, AgentAnswer>;
export function agentTool(definition: AgentDefinition & { background: true | Callback }): CodeTool<Task, JobTicket>;
export function agentTool(definition: AgentDefinition): CodeTool<Task, AgentAnswer | JobTicket>;
export function agentTool(definition: AgentDefinition): CodeTool<Task> {
  const { model, system, maxSteps, strict, onEvent, tools, maxDepth = DEFAULT_MAX_DEPTH, ...settings } = definition;
  const { name, effect = "write" } = settings;
  checkToolName(name);

  async function run(prompt: string, call: Call): Promise<AgentAnswer> {
    const { context, signal } = call;
    const missing = tools.find((tool) => !call.registry.get(tool));
    if (missing !== undefined)
      throw new ToolError(`${name} is set up with ${missing}, which is no tool. Tell the user.`);
    const levelsLeft = Math.min(maxDepth, call.delegation?.levelsLeft ?? maxDepth) - 1;
    if (!(levelsLeft >= 0))
      throw new ToolError("Too many agents have handed this task on. Do it yourself, or give it up.");

    const builtins = effect === "read" ? READING_BUILTINS : [...READING_BUILTINS, "cancel_job"];
    const allows: Delegation["allows"] = (tool, builtin) =>
      builtin
        ? builtins.includes(tool.name)
        : tools.includes(tool.name) && (effect !== "read" || tool.effect === "read");
    const reach = reachFor(call, { agent: name, levelsLeft, allows });
    const options = { reach, model, system, maxSteps, strict, onEvent, prompt, context, signal };
    return answerOf(await runAgent(options), call);
  }

  const task = {
    type: "string",
    minLength: 1,
    description: "What to do. The agent knows only what this says.",
  } as const;
  return {
    // Each call that it makes has its own approval and its own check of ownership.
    ...(effect === "write" && { approval: "none" }),
    resource_policy: { rule: "any" },
    timeout_ms: DEFAULT_TIMEOUT_MS,
    ...settings,
    api: "agent",
    operation: name,
    effect,
    retry: { attempts: 1 },
    input: { type: "object", properties: { task }, required: ["task"], additionalProperties: false },
    binding: { protocol: "code" },
    schemas: {},
    bind: async (args) => (_, call) => run(String(args.task), call),
  };
}

/**
 * As much of a Reach as the agent loop uses, bound to one caller. The yes that let the agent start
 * is not passed on, or it would cover whatever the agent chose to do.
 */
function reachFor({ services, context: callers }: Call, delegation: Delegation): Reach {
  const context = { ...callers, idempotency_key: undefined };
  const part: Pick<Reach, "list" | "offer" | "unwrap" | "invoke" | "audit"> = {
    unwrap: (request) => request,
    list: () => listTools(services, context, {}).filter((tool) => delegation.allows(tool, false)),
    offer: () =>
      offerTools(services, context, { tools: "all" }).filter((tool) => delegation.allows(tool, tool.builtin === true)),
    invoke(request, { signal } = {}) {
      return services.run({ ...arrive(services, { ...request, context }, true, { signal }), delegation });
    },
    audit: new Audit(services.store),
  };
  return part as Reach;
}

function answerOf({ stop, text, error, calls }: AgentResult, { services }: Call): AgentAnswer {
  const writes = calls.flatMap(({ name, result }): AgentAnswer["writes"] => {
    const tool = services.registry.get(name)?.tool;
    const outcome = !result.ok ? result.error.code : tool?.background ? "job" : "ok";
    const counts = tool?.effect !== "read" && (result.ok || outcome === "outcome_unknown");
    return counts ? [{ tool: name, call_id: result.call_id, outcome }] : [];
  });
  const waiting = calls.flatMap(({ result }) =>
    !result.ok && result.error.code === "approval_required" ? (result.error.approval_id ?? []) : [],
  );
  const answer = { answer: text, writes, approval_ids: [...new Set(waiting)] };
  const unfinished = stop !== "done" && `The agent did not finish (${error ?? stop}).`;
  if (writes.length > 0) {
    if (!unfinished) return answer;
    throw new Error(
      `${unfinished} It had called ${writes.map(({ tool, call_id }) => `${tool} (${call_id})`).join(", ")}.`,
    );
  }
  // As a failure, so that the same task can be handed over again once the approval is given.
  const needsApproval = waiting.length > 0 && "The agent needs approvals. Ask for them, then make the same call again.";
  const [link] = calls.flatMap(({ result }) => (result.ok ? [] : (result.error.connect_url ?? [])));
  const needsAccount =
    link && `The agent needs the user's own account. Have them open ${link}, then make the same call again.`;
  const failure = unfinished || needsAccount || needsApproval;
  if (failure) throw new ToolError(`${failure} It changed nothing.`, { details: answer });
  return answer;
}
