import { idOf } from "../../contract/context.js";
import { RUN_SCRIPT } from "../../contract/names.js";
import { type CallResult, type Output, Stop } from "../../contract/result.js";
import type { Arrival, Call } from "../../core/pipeline/call.js";
import { failed } from "../../core/pipeline/failure.js";
import { denied } from "../../core/pipeline/permissions.js";
import type { Ending } from "../../core/pipeline/record.js";
import { admit, runCall } from "../../core/pipeline/run.js";
import { settleAdvice } from "../../core/pipeline/verdict.js";
import { approvalOf } from "../../core/policy/access.js";
import { spendApprovals, withdrawAnswers } from "../../store/approvals.js";
import { StoreError } from "../../store/database.js";
import type { ScriptArguments } from "../run-script.js";
import { askFor, standingApproval } from "./ask.js";
import { ScriptCalls } from "./calls.js";
import { faultOf, outputOf } from "./ending.js";
import { Execution } from "./execution.js";
import { findRunOf, Journal, type RunState, runLock, useStore } from "./journal.js";
import { Ledger } from "./ledger.js";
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
    const stored = await findRunOf(call, run_id, code);
    if (stored) return await standingApproval(call, stored);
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
  const { code, run_id, skip_repeats = false } = argumentsOf(call);
  noteSecretsIn(code ?? "", call);
  const stored = await findRunOf(call, run_id, code ?? "");
  if (stored) {
    const state = await useStore(call, async ({ cipher }) => cipher.open<RunState>(stored.id, stored.sealed));
    if (code !== undefined && code !== state.code) {
      const message = `This ${run_id ? "run_id" : "idempotency_key"} belongs to other code. Leave it out to run a new script.`;
      throw new Stop("invalid_arguments", message);
    }
    if (code === undefined) noteSecretsIn(state.code, call);
    if (!hasOwnTrace) call.context.trace_id = state.trace_id;
  }
  // It starts its thread while the script is checked.
  const sandbox = new Sandbox(limitsOf(call.services.options), call.signal);
  try {
    const journal = stored
      ? await Journal.take(call, stored.id)
      : await Journal.begin(call, code ?? "", await compile(call, code ?? ""));
    const { ended } = journal.state;
    if (ended === undefined) return await execute(call, journal, sandbox, skip_repeats, isAhead);
    for (const [tool, rights] of Object.entries(ended.rights)) checkRights(call, tool, rights);
    return {
      result: { ...ended.result, ...(ended.result.ok && { replayed: true }), call_id: call.id },
      rule: "repeat:replayed",
    };
  } finally {
    await sandbox.close();
  }
}

async function execute(
  call: Call,
  journal: Journal,
  sandbox: Sandbox,
  skips: boolean,
  isAhead: boolean,
): Promise<Ending> {
  const { approval, state } = journal;
  const limits = limitsOf(call.services.options);
  const ledger = new Ledger(call, journal);
  await ledger.refresh();
  const wasRejected = approval?.state === "rejected" && approval.isLive;
  // A no to a second write leaves the first one's result standing.
  const skipRepeats = skips || (wasRejected && approval.cause === "repeat");
  const calls = new ScriptCalls(call, journal, ledger, { skipRepeats, isAhead });
  const execution = new Execution({ call, journal, ledger, calls, sandbox, limits });
  if (wasRejected && approval.cause !== "repeat")
    execution.halt = denied("The script's calls were put up for approval, and were rejected.", "approval:rejected");
  else await execution.run();

  await ledger.refresh();
  const { logs, waiting, heldBack, unconnected } = execution;
  const report = { ...ledger.report(), ...(logs.length > 0 && { logs }) };
  const endingOf = (outcome: unknown): Ending => {
    const { result, rule } = failed(call, outcome);
    return { result: { ...result, ...report }, rule };
  };
  /** The run can go on later. */
  const resting = (reason: unknown): Ending => endingOf(resumable(call, reason, journal));

  const doubt = report.in_doubt?.[0];
  const halt = doubt && !isDoubt(execution.halt) ? inDoubt(doubt.tool, doubt.call_id) : execution.halt;
  const fault = faultOf(execution, state, limits);
  if (halt && (!fault || isDoubt(halt))) {
    // The store may be the very reason, and the journal has all that a write depends on.
    if (journal.isStored || isRest(halt)) await journal.save().catch(() => {});
    return resting(halt);
  }
  if (!fault && (unconnected || waiting.length > 0 || heldBack > 0)) {
    try {
      if (!unconnected && waiting.length > 0)
        return resting(await askFor(call, journal, waiting, isAhead ? call.toolCallId : undefined));
      if (!unconnected || isAhead) return endingOf(new Stop("cancelled", "The script was only run up to its writes."));
      await journal.save(() => []);
      return resting(new Stop(unconnected.code, unconnected.message, unconnected));
    } catch (error) {
      return resting(error);
    }
  }

  const outcome = fault ?? outputOf(execution, state, report.writes.length > 0);
  const ending: Ending =
    outcome instanceof Stop
      ? endingOf(report.writes.length > 0 ? afterWrites(outcome) : outcome)
      : { result: { ok: true, ...outcome, ...report, call_id: call.id } };
  if (!journal.isStored) return ending;
  const kept: Output = { data: null, errors: ["The script succeeded. Its result is not kept."] };
  const isPrivate = call.trail.metadataOnly && ending.result.ok;
  state.ended = {
    result: isPrivate ? { ok: true, ...kept, call_id: call.id } : ending.result,
    rights: execution.rights,
  };
  // If this is not saved, a resumed run comes to the same end by its journal and its keys.
  await journal
    .save((cipher) => [
      spendApprovals(runLock(cipher, journal.id)),
      ...(state.asked ? [withdrawAnswers(state.asked.approval_id)] : []),
    ])
    .catch(() => {});
  return ending;
}

const codeOf = (reason: unknown) => (reason instanceof Stop ? reason.error.code : undefined);
const isDoubt = (reason: unknown): boolean => codeOf(reason) === "outcome_unknown";
/** A run that has only read is worth keeping when its time is up. */
const isRest = (reason: unknown): boolean => codeOf(reason) === "timeout";

const inDoubt = (tool: string, callId: string | undefined): Stop =>
  new Stop("outcome_unknown", `${tool}: The write may or may not have been applied. ${settleAdvice(callId ?? "ID")}`);

function reworded({ error, rule }: Stop, message: string, more: Partial<Stop["error"]>): Stop {
  return Object.assign(new Stop(error.code, message, { ...error, message, ...more }), { rule });
}

/** The same script again would make its writes again, or stop at them. */
const afterWrites = (stop: Stop): Stop =>
  reworded(
    stop,
    `${stop.message}\nThe calls in writes were made. In a new script leave them out, or give skip_repeats.`,
    {
      retryable: false,
    },
  );

/** Tells the caller how the run goes on, if it was stored. */
function resumable(call: Call, reason: unknown, { isStored, id }: Journal): unknown {
  if (!isStored) return reason;
  const stop =
    reason instanceof Stop
      ? reason
      : reason instanceof StoreError
        ? new Stop("misconfigured", reason.message, { retryable: !reason.permanent }).by("store")
        : new Stop("misconfigured", "The script failed inside Reach. Tell the user.");
  if (!(reason instanceof Stop || reason instanceof StoreError)) call.services.report(reason);
  const isTold = stop.error.approval_id !== undefined || stop.error.code === "denied";
  const when = isDoubt(stop) && !stop.error.retryable ? "Once it is settled, go" : "Go";
  const advice = isTold ? "" : ` The script has stopped. ${when} on by calling ${RUN_SCRIPT} with this run_id.`;
  return reworded(stop, stop.message + advice, { run_id: id });
}
