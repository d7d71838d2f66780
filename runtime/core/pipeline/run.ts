import { type CallResult, type Output, Stop } from "../../contract/result.js";
import { unlessOutage } from "../../store/store.js";
import { parsePath } from "../../util/path.js";
import { inSpan } from "../audit/telemetry.js";
import { obtainApproval, questionFor, requestApproval, storedAnswer } from "./approval.js";
import { checkArguments } from "./arguments.js";
import { askHost } from "./authorize.js";
import { type Arrival, type Call, cancelled } from "./call.js";
import { type Claim, type Clearance, takeClaim, upstreamKeyFor } from "./claim.js";
import { openCursors } from "./cursors.js";
import { failed, inDoubt } from "./failure.js";
import { fallBack } from "./fallback.js";
import { findTool } from "./find.js";
import { type History, readHistory } from "./history.js";
import { passLimits, type Report } from "./limits.js";
import { coolDown, refuseUnchangedRead } from "./loops.js";
import { outputOf } from "./output.js";
import { checkOwnership, refuseSecondPins } from "./ownership.js";
import { checkContext, checkDelegation, permit } from "./permissions.js";
import { fetchSecrets, noteCredentials, prepareRequest } from "./prepare.js";
import { type Ending, record } from "./record.js";
import { redirectOnce } from "./redirect.js";
import { type Sending, sendRequest } from "./send.js";
import { awaitVerdict, judge } from "./verdict.js";

// Every step of a call, in order: admit, clear, deliver, record.

/** A script's run brings its own `steps`. */
export function runCall(arrival: Arrival, steps = runSteps): Promise<CallResult> {
  return inSpan(arrival, async () => {
    const ending = await steps(arrival).catch((thrown) => failed(arrival, thrown));
    return record(arrival, ending);
  });
}

async function runSteps(arrival: Arrival): Promise<Ending> {
  const admitted = await admit(arrival);
  const { call, filter } = admitted;
  try {
    const cleared = await clear(admitted);
    return "result" in cleared ? cleared : await deliver(admitted, cleared);
  } catch (thrown) {
    if (call.tool.effect !== "read") throw thrown;
    return succeeded(call, await fallBack(call, thrown, filter, runCall));
  }
}

type Admitted = Awaited<ReturnType<typeof admit>>;

/** The steps that ask whether this caller may make this call at all. They change nothing. */
export async function admit(arrival: Arrival) {
  const { services, context, taken, trail } = arrival;
  noteCredentials(arrival);
  // A read's record can wait while the store is down. A write stops before its claim.
  await arrival.store.requireRoom(arrival.signal);

  trail.enter("find");
  const entry = findTool(arrival, arrival.toolName);

  trail.enter("permissions");
  checkContext(context);
  const { rule, scope } = permit(services, entry, context);
  trail.rules.push(rule);
  checkDelegation(arrival, entry);
  await redirectOnce(arrival, entry).catch(unlessOutage);

  trail.enter("validate");
  if (taken instanceof Stop) throw taken;
  // A host's own bad path must not fail only once the write is made.
  arrival.select?.forEach(parsePath);
  const call = checkArguments(arrival, entry, await openCursors(arrival, entry, taken));
  if (call.signal?.aborted) throw cancelled();

  trail.enter("ownership");
  refuseSecondPins(call);
  const filter = await checkOwnership(call, scope);
  await askHost(call);

  trail.enter("prepare");
  const send = await prepareRequest(call);

  trail.enter("repeats");
  const history = await readHistory(call);
  if (history) coolDown(history);
  return { call, filter, send, history };
}

/**
 * The steps that let a call through once, or give the result of the write that it repeats. Approval and limits take
 * time, so the claim judges again, and where another call came between, all is done afresh.
 */
async function clear({ call, send, history: first }: Admitted): Promise<Sending | Ending> {
  const { trail, job } = call;
  if (first === undefined) {
    trail.enter("limits");
    return { send, report: await passLimits(call) };
  }
  let consent: Clearance["consent"];
  let report: Report | undefined;
  for (let latest: History = first; ; trail.enter("repeats")) {
    const { verdict, history } = await awaitVerdict(call, latest);
    if (verdict.action === "replay") return { result: verdict.result, rule: "repeat:replayed" };
    const previous = verdict.concern?.previous;
    if (previous && call.script?.skipRepeat()) return { result: previous, rule: "repeat:skipped" };
    // A write that was settled while its job lay abandoned must not be sent as a new one.
    if (job?.resumed && job.resumed.writeId !== (verdict.resume?.id ?? null)) {
      throw new Stop("cancelled", "The job's write is no longer in doubt, so it was not sent again.");
    }

    trail.enter("approval");
    const question = questionFor(call, history, verdict.concern);
    // Nobody is asked to approve a call that has no credential.
    if (question && !consent && !storedAnswer(question, history)) await fetchSecrets(call);
    consent = question && (await obtainApproval(call, question, history, consent));

    trail.enter("limits");
    report ??= await passLimits(call);

    // Whatever can still refuse the call comes before the claim, so that no approval is spent on nothing.
    trail.enter("claim");
    const upstreamKey = upstreamKeyFor(call, verdict);
    const keyed = upstreamKey === null ? send : await prepareRequest(call, upstreamKey);
    const secrets = await fetchSecrets(call);
    if (call.signal?.aborted) throw cancelled();
    const { claim, changed } = await takeClaim(call, { history, verdict, question, consent, upstreamKey });
    if (changed === undefined) return { send: keyed, report, secrets, claim };
    latest = changed;
  }
}

/** The steps that send the call and shape its reply. */
async function deliver({ call: cleared, filter, history }: Admitted, sending: Sending): Promise<Ending> {
  const { claim } = sending;
  const call = claim ? { ...cleared, signal: cleared.signalOnceClaimed } : cleared;
  call.trail.rememberAs = history?.lookup.fingerprint;
  call.job?.begin();
  try {
    call.trail.enter("send");
    const answer = await sendRequest(call, sending);

    call.trail.enter("shape");
    const output = await outputOf(call, answer, filter);
    if (history && !call.job) refuseUnchangedRead(call, history, output);
    return succeeded(call, output, claim);
  } catch (thrown) {
    if (claim === undefined) throw thrown;
    return { ...failed(call, claim.inDoubt ? inDoubt(call, claim, thrown) : thrown), claim };
  }
}

const succeeded = ({ id }: Call, output: Output, claim?: Claim): Ending => ({
  result: { ok: true, ...output, call_id: id },
  claim,
});

/**
 * Runs the steps up to the approval, for a framework that asks its user before it executes. Where the call waits for
 * its caller's own yes, it is recorded and the approval's id is given. Any other call leaves no trace.
 */
export async function askAhead(arrival: Arrival): Promise<string | undefined> {
  arrival.context.trace_id ||= arrival.id;
  try {
    const { call, history } = await admit(arrival);
    if (history === undefined) return undefined;
    const verdict = judge(call, history);
    const question = verdict.action === "send" ? questionFor(call, history, verdict.concern) : undefined;
    if (question?.kind !== "confirm" || storedAnswer(question, history)) return undefined;
    await fetchSecrets(call);
    call.trail.enter("approval");
    const stop = await requestApproval(call, question, call.toolCallId);
    await record(call, failed(call, stop));
    return stop.error.approval_id;
  } catch {
    // The call itself follows, and meets the same refusal.
    return undefined;
  }
}
