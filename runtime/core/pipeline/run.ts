import { runsAsJob } from "../../builtins/index.js";
import { type CallResult, type Output, Stop, type Succeeded } from "../../contract/result.js";
import { unlessOutage } from "../../store/store.js";
import type { Entry } from "../registry.js";
import { checkArguments } from "./arguments.js";
import { askHost } from "./authorize.js";
import { type Arrival, type Call, cancelled } from "./call.js";
import { fallBack } from "./fallback.js";
import { findTool } from "./find.js";
import { outputOf } from "./output.js";
import { checkOwnership, refuseSecondPins } from "./ownership.js";
import { checkContext, checkDelegation, permit } from "./permissions.js";
import { prepareRequest } from "./prepare.js";
import { sendRead } from "./read.js";
import { guardAgainstLoops } from "./recent.js";
import { recorded } from "./record.js";
import { redirectOnce } from "./redirect.js";
import { noteSensitive } from "./sensitive.js";
import { sendWrite } from "./write.js";

export const runInForeground = (arrival: Arrival): Promise<CallResult> => recorded(arrival, () => runSteps(arrival));

export function runCall(arrival: Arrival): Promise<CallResult> {
  const tool = arrival.services.registry.get(arrival.toolName)?.tool;
  if (!tool || !runsAsJob(arrival.services, tool)) return runInForeground(arrival);
  return import("../../builtins/jobs/job.js").then(({ Job }) => new Job(arrival).run(runInForeground));
}

async function runSteps(arrival: Arrival): Promise<Succeeded> {
  const { services, context, trail } = arrival;
  const succeed = (output: Output): Succeeded => ({ ok: true, ...output, call_id: arrival.id });
  // A read's record can wait while the store is down. A write stops at its claim.
  await services.store.requireRoom();

  trail.enter("find");
  const entry = findTool(services, arrival.toolName, context);

  trail.enter("permissions");
  checkContext(context);
  const { rule, scope } = permit(services, entry, context);
  trail.rules.push(rule);
  checkDelegation(arrival, entry);
  await redirectOnce(arrival, entry).catch(unlessOutage);

  trail.enter("validate");
  const call = validated(arrival, entry);
  if (call.signal?.aborted) throw cancelled();

  trail.enter("ownership");
  refuseSecondPins(call);
  const filter = await checkOwnership(call, scope);
  await askHost(call);

  trail.enter("prepare");
  const send = await prepareRequest(call);

  trail.enter("repeats");
  await guardAgainstLoops(call).catch(unlessOutage);

  if (call.tool.effect !== "read") {
    const sent = await sendWrite(call, send);
    return "call_id" in sent ? sent : succeed(await outputOf(call, sent, filter));
  }
  return succeed(
    await sendRead(call, send).then(
      (answer) => outputOf(call, answer, filter),
      (error: unknown) => fallBack(call, error, filter, runInForeground),
    ),
  );
}

function validated(arrival: Arrival, entry: Entry): Call {
  const { taken, context, trail } = arrival;
  if (taken instanceof Stop) throw taken;
  const call = Object.assign(arrival, entry, checkArguments(entry, taken, context));
  trail.finalArguments = call.args;
  noteSensitive(call);
  return call;
}
