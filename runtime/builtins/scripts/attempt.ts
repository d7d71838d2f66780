import { RUN_SCRIPT } from "../../contract/names.js";
import { type CallError, type CallResult, type ScriptReport, type ScriptWrite, Stop } from "../../contract/result.js";
import { rejected } from "../../core/pipeline/approval.js";
import type { Call } from "../../core/pipeline/call.js";
import { failed } from "../../core/pipeline/failure.js";
import type { Ending } from "../../core/pipeline/record.js";
import { settleAdvice } from "../../core/pipeline/verdict.js";
import { spendApprovals, withdrawAnswers } from "../../store/approvals.js";
import { StoreError } from "../../store/database.js";
import { askFor } from "./ask.js";
import { type CallSettings, ScriptCalls } from "./calls.js";
import { faultOf, outputOf } from "./ending.js";
import { Execution } from "./execution.js";
import { type Journal, runLock } from "./journal.js";
import { Ledger } from "./ledger.js";
import { limitsOf } from "./limits.js";
import type { Sandbox } from "./sandbox/sandbox.js";

const AFTER_WRITES = "The calls in writes were made. In a new script leave them out, or give skip_repeats.";

/** Takes a run as far as it can go now, and saves where it ended or stopped. */
export async function attempt(call: Call, journal: Journal, sandbox: Sandbox, settings: CallSettings): Promise<Ending> {
  const { approval, state } = journal;
  const limits = limitsOf(call.services.options);
  const ledger = new Ledger(call, journal);
  await ledger.refresh();
  const wasRejected = approval?.state === "rejected" && approval.isLive;
  // A no to a second write leaves the first one's result standing.
  const goesOn = wasRejected && approval.cause === "repeat" && state.repeats === undefined;
  const calls = new ScriptCalls(call, journal, ledger, { ...settings, skipRepeats: settings.skipRepeats || goesOn });
  const execution = new Execution({ call, journal, ledger, calls, sandbox, limits });
  if (wasRejected && !goesOn)
    execution.halt = rejected("The script's calls were put up for approval, and were rejected.", approval.detail);
  else await execution.run();

  await ledger.refresh();
  const report: ScriptReport = { ...ledger.report(), ...(execution.logs.length > 0 && { logs: execution.logs }) };
  const failure = (stop: Stop): Ending => {
    const { result, rule } = failed(call, stop);
    return { result: { ...result, ...report }, rule };
  };

  const fault = faultOf(execution, state, limits);
  const halt = haltOf(call, execution, report.in_doubt?.[0]);
  if (halt && (!fault || halt.error.code === "outcome_unknown")) {
    // The store may be the very reason, and it has all that a write depends on. Reads are kept if time ran out.
    if (journal.isStored || halt.error.code === "timeout") await journal.save().catch(() => {});
    return failure(resumable(halt, journal));
  }
  const wait = !fault && (await waitOf(call, journal, execution, settings).catch((error) => stopFor(call, error)));
  if (wait) return failure(resumable(wait, journal));

  const hasWritten = report.writes.length > 0;
  const outcome = fault ?? outputOf(execution, state, hasWritten);
  const ending: Ending =
    outcome instanceof Stop
      ? failure(hasWritten ? amended(outcome, `\n${AFTER_WRITES}`, { retryable: false }) : outcome)
      : { result: { ok: true, ...outcome, ...report, call_id: call.id } };
  if (journal.isStored) await saveEnd(call, journal, ending.result, execution.rights);
  return ending;
}

/** A write in doubt outweighs any other reason. */
function haltOf(call: Call, { halt }: Execution, doubt: ScriptWrite | undefined): Stop | undefined {
  const stop = halt === undefined ? undefined : stopFor(call, halt);
  if (doubt === undefined || stop?.error.code === "outcome_unknown") return stop;
  const advice = settleAdvice(doubt.call_id ?? "CALL_ID");
  return new Stop("outcome_unknown", `${doubt.tool}: The write may or may not have been applied. ${advice}`);
}

/** Saves a run that waits for a person, and gives the error that says for what. An account comes before a yes. */
async function waitOf(call: Call, journal: Journal, execution: Execution, { isAhead }: CallSettings) {
  const { unconnected, waiting, heldBack } = execution;
  if (unconnected && !isAhead) {
    await journal.save(() => []);
    return new Stop(unconnected.code, unconnected.message, unconnected);
  }
  if (!unconnected && waiting.length > 0) return askFor(call, journal, waiting, isAhead ? call.toolCallId : undefined);
  return unconnected || heldBack > 0 ? new Stop("cancelled", "The script was run only up to its writes.") : undefined;
}

/** If this is not saved, a resumed run comes to the same end by its journal and its keys. */
async function saveEnd(call: Call, journal: Journal, result: CallResult, rights: Record<string, string>) {
  const { state, id } = journal;
  const writes = result.writes?.map(({ arguments: _, ...write }) => write);
  const errors = ["The script succeeded. Its result is not kept."];
  const isPrivate = call.trail.metadataOnly && result.ok;
  state.ended = { result: isPrivate ? { ok: true, data: null, errors, writes, call_id: call.id } : result, rights };
  const leftovers = state.asked ? [withdrawAnswers(state.asked.approval_id)] : [];
  await journal.save((cipher) => [spendApprovals(runLock(cipher, id)), ...leftovers]).catch(() => {});
}

/** The pipeline's own words for a store that is down say that nothing was sent, which is not true of a run. */
function stopFor({ services }: Call, reason: unknown): Stop {
  if (reason instanceof Stop) return reason;
  if (reason instanceof StoreError)
    return new Stop("misconfigured", reason.message, { retryable: !reason.permanent }).by("store");
  services.report(reason);
  return new Stop("misconfigured", "The script failed inside Reach. Tell the user.");
}

function amended({ error, rule }: Stop, addition: string, more: Partial<CallError>): Stop {
  const message = error.message + addition;
  return Object.assign(new Stop(error.code, message, { ...error, message, ...more }), { rule });
}

/** Tells the caller how the run goes on, if it was stored. */
function resumable(stop: Stop, { isStored, id }: Journal): Stop {
  if (!isStored) return stop;
  const { code, approval_id, retryable } = stop.error;
  const when = code === "outcome_unknown" && !retryable ? "Once it is settled, go" : "Go";
  const advice = ` The script has stopped. ${when} on by calling ${RUN_SCRIPT} with this run_id.`;
  return amended(stop, approval_id !== undefined || code === "denied" ? "" : advice, { run_id: id });
}
