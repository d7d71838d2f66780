import { idOf } from "../../contract/context.js";
import { type CallResult, Stop } from "../../contract/result.js";
import type { Arrival, Call } from "../../core/pipeline/call.js";
import type { Ending } from "../../core/pipeline/record.js";
import { admit, runCall } from "../../core/pipeline/run.js";
import { approvalOf } from "../../core/policy/access.js";
import type { ScriptArguments } from "../run-script.js";
import { standingApproval } from "./ask.js";
import { attempt } from "./attempt.js";
import { findRuns, Journal, type RunEnd } from "./journal.js";
import { limitsOf } from "./limits.js";
import { checkRights } from "./rights.js";
import { Sandbox } from "./sandbox/sandbox.js";
import { noteSecretsIn } from "./secrets.js";
import { inSlot } from "./slots.js";
import { compile, toolsNamedIn } from "./types/compile.js";

const CUT_NOTE = "Cut to fit. Return less, or read on in a script: tools.read_result({ call_id, path, offset }).";

/** Runs a call of `run_script`. It is admitted and recorded as any call is, and has steps of its own between. */
export async function runScript(arrival: Arrival, isAhead = false): Promise<CallResult> {
  const hasOwnTrace = idOf(arrival.context.trace_id) !== undefined;
  const result = await runCall(arrival, async () => {
    const { call } = await admit(arrival);
    call.trail.enter("script");
    // Bun 1.3 crashes when a thread that has run the VM is ended, so any script could take its host down.
    if (process.versions.bun)
      throw new Stop("misconfigured", "Scripts do not run on Bun. Use Node or Deno, or call each tool by itself.");
    return inSlot(call.caller, call.signal, () => startOrResume(call, hasOwnTrace, isAhead));
  });
  // In script mode a model has read_result only inside a script.
  if (!result.ok || !result.truncated || arrival.mode !== "script") return result;
  return { ...result, truncated: { ...result.truncated, message: CUT_NOTE } };
}

/**
 * For a framework that asks its user before it executes: the approval that a script would wait for. Only running it
 * tells, so its plain reads are made, and the call that follows goes on from there.
 */
export async function askAhead(arrival: Arrival): Promise<string | undefined> {
  try {
    const { call } = await admit(arrival);
    const { code = "", run_id } = argumentsOf(call);
    const { meant } = await findRuns(call, run_id, code);
    if (meant) return await standingApproval(call, meant);
    if (!toolsNamedIn(code, call.registry).some(({ tool }) => approvalOf(tool) === "confirm")) return undefined;
    const result = await runScript(arrival, true);
    return result.ok ? undefined : result.error.approval_id;
  } catch {
    // The call itself follows, and meets the same refusal.
    return undefined;
  }
}

function argumentsOf({ args }: Call): ScriptArguments {
  // Some models fill every argument, and leave the one that they do not mean empty.
  const { code, run_id, skip_repeats } = args as ScriptArguments;
  if (!code?.trim() && !run_id) throw new Stop("invalid_arguments", "Give code, or the run_id of a run that stopped.");
  return { code: code?.trim() ? code : undefined, run_id: run_id || undefined, skip_repeats };
}

async function startOrResume(call: Call, hasOwnTrace: boolean, isAhead: boolean): Promise<Ending> {
  const { code = "", run_id, skip_repeats: skipRepeats = false } = argumentsOf(call);
  noteSecretsIn(code, call);
  const { meant, repeated } = await findRuns(call, run_id, code);
  if (meant) {
    if (code && code !== meant.state.code) {
      const message = `This ${run_id ? "run_id" : "idempotency_key"} belongs to other code. Leave it out to run a new script.`;
      throw new Stop("invalid_arguments", message);
    }
    if (!code) noteSecretsIn(meant.state.code, call);
    if (!hasOwnTrace) call.context.trace_id = meant.state.trace_id;
  }
  // It starts its thread while the script is checked.
  const sandbox = new Sandbox(limitsOf(call.services.options), call.signal);
  try {
    const journal = meant
      ? await Journal.take(call, meant.id)
      : await Journal.begin(call, code, await compile(call, code), skipRepeats ? undefined : repeated?.id);
    if (journal.state.ended) {
      const result = resultOf(call, journal.state.ended);
      return { result: { ...result, ...(result.ok && { replayed: true }), call_id: call.id }, rule: "repeat:replayed" };
    }
    const ending = await attempt(call, journal, sandbox, { skipRepeats, isAhead });
    const { result } = ending;
    if (result.ok || result.error.code !== "repeated_call" || !repeated?.state.ended) return ending;
    // Most likely the first result never reached the caller.
    const previous = mayRead(call, repeated.state.ended) ? repeated.state.ended.result : undefined;
    return { ...ending, result: { ...result, error: { ...result.error, previous } } };
  } finally {
    await sandbox.close();
  }
}

/** Throws unless the caller still has the rights under which it was made. */
function resultOf(call: Call, { result, rights }: RunEnd): CallResult {
  for (const [tool, earlier] of Object.entries(rights)) checkRights(call, tool, earlier);
  return result;
}

function mayRead(call: Call, end: RunEnd): boolean {
  try {
    return Boolean(resultOf(call, end));
  } catch {
    return false;
  }
}
