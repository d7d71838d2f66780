import type { Tool } from "../../contract/index.js";
import type { ReachOptions } from "../../core/options.js";
import type { Registry } from "../../core/registry.js";
import { leavesOf } from "../../core/secrets/mask.js";
import { type AgentOptions, runAgent } from "../../integrations/agent/run.js";
import { builtinNames, openSandbox, type StandIn } from "../replay/sandbox.js";
import type { EvalCase, ExpectedCall } from "./file.js";
import { type MadeCall, type Scores, scoreCalls } from "./score.js";

export interface CaseResult extends Scores {
  name: string;
  notes: string[];
}

export type ModelSettings = Pick<AgentOptions, "model" | "tools" | "strict" | "maxSteps">;

/** A case's `returns` is the result itself, so nothing may read it as an upstream's reply. */
function withResultAsGiven({ result_shape, output, success, paging, fallback, ...tool }: Tool): Tool {
  return tool.resource_policy ? { ...tool, resource_policy: { rule: "any" } } : tool;
}

/** Answers a call with the `returns` of the expected one whose values it has, or else of the next for its tool. */
function standInFor(expected: readonly ExpectedCall[]): StandIn {
  const unused = new Set(expected);
  return ({ name }, args) => {
    const values = new Set(leavesOf(args));
    const calls = [...unused, ...expected].filter(({ tool }) => tool === name);
    const call = calls.find((each) => leavesOf(each.arguments).every((value) => values.has(value))) ?? calls[0];
    if (call) unused.delete(call);
    return { ok: true, status: "OK", data: call?.returns === undefined ? {} : call.returns };
  };
}

/** Puts one request to the model, with tools that reach no upstream. Throws if the model cannot be asked. */
export async function runCase(
  options: ReachOptions,
  registry: Registry,
  given: EvalCase,
  settings: ModelSettings,
): Promise<CaseResult> {
  const { name, request: prompt, system, context, expect } = given;
  const reach = openSandbox(options, standInFor(expect), withResultAsGiven);
  try {
    const usable = new Set(reach.list(context).map((tool) => tool.name));
    const barred = expect.find(({ tool }) => !usable.has(tool));
    if (barred)
      throw new Error(`${name}: The caller may not use ${barred.tool}. Give the case a context with roles that may.`);
    const run = await runAgent({ ...settings, reach, context, system, prompt });
    if (run.error !== undefined) throw new Error(`${name}: ${run.error}`);

    const builtins = builtinNames(reach);
    const made: MadeCall[] = [];
    for await (const { tool, arguments: args, outcome, rule, result } of reach.audit.records({}, { reveal: true })) {
      if (builtins.includes(tool)) continue;
      const lacksContext = result?.ok === false && rule?.startsWith("context:");
      if (lacksContext && expect.some((call) => call.tool === tool)) {
        throw new Error(`${name}: The case's context is not enough for ${tool}. ${result.error.message}`);
      }
      made.push({ tool, arguments: args, valid: outcome !== "invalid_arguments" });
    }
    const { scores, notes } = scoreCalls(expect, made, registry);
    return { name, ...scores, notes: run.stop === "done" ? notes : [...notes, `The run ended with ${run.stop}.`] };
  } finally {
    await reach.close();
  }
}
