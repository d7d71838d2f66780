import { applyRules, callerName } from "../../contract/argument-rules.js";
import type { ResourcePolicy } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import { checkerFor } from "../../contract/validation/checker.js";
import { type Fields, hasMembers, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { fieldsOf, stepsOf } from "../../util/steps.js";
import { withField } from "../../util/values.js";
import { inSpan } from "../audit/telemetry.js";
import { visibleReply } from "../secrets/reply.js";
import { callOf, pinsFrom } from "./arguments.js";
import { arriveWithin } from "./arrive.js";
import { type Call, cancelled } from "./call.js";
import { failed } from "./failure.js";
import { passLimits } from "./limits.js";
import { noteCredentials, prepareRequest } from "./prepare.js";
import { type Ending, record } from "./record.js";
import { sendRequest } from "./send.js";

type Lookup = NonNullable<ResourcePolicy["owner"]>;

/**
 * Asks the upstream whose a resource is. Reach asks on its own authority, so the caller needs no permission
 * for the tool, and never sees its reply. Undefined where the upstream knows no such resource.
 */
export async function lookUpOwner(parent: Call, lookup: Lookup, resource: unknown, rule: string): Promise<unknown> {
  const entry = parent.registry.get(lookup.tool);
  if (entry?.tool.effect !== "read") {
    throw new Stop("misconfigured", `${parent.tool.name} looks owners up with ${lookup.tool}, which is no read tool.`);
  }
  const { tool, api, input } = entry;
  const arrival = arriveWithin(parent, tool.name, {});
  arrival.trail.rules.push("owner_lookup");
  let owner: unknown;
  const ask = async (): Promise<Ending> => {
    noteCredentials(arrival);
    const given = checkerFor(api.schemas).check(input, {}).value as Fields;
    // An issue's number means something only with its repository, so the look-up takes the guarded call's values
    // for whatever both name alike, even over its own pins. An optional list, such as `expand`, names no resource.
    const shared = Object.entries(parent.spelledArgs).filter(([name, value]) => {
      const shown = callerName(tool.arguments, name);
      const isKnown = own(tool.arguments, name) ?? own(input.properties, shown);
      return isKnown && ((value !== null && !hasMembers(value)) || input.required?.includes(shown));
    });
    const fixed = applyRules(tool.arguments, given, pinsFrom(entry, parent.context));
    const args = withField({ ...fixed, ...Object.fromEntries(shared) }, fieldsOf(lookup.param), resource);
    const call = callOf(arrival, entry, given, args);
    const send = await prepareRequest(call);
    const report = await passLimits(call, { personal: false });
    call.trail.enter("send");
    const { data } = await sendRequest(call, { send, report });
    owner = readPath(data, stepsOf(lookup.path));
    // The caller never sees this reply. Its record shows the owner, on which the decision rested.
    call.trail.visibleReply = visibleReply(entry, data, { owner: lookup.path }).data;
    return { result: { ok: true, data: null, call_id: call.id } };
  };
  const result = await inSpan(arrival, async () =>
    record(arrival, await ask().catch((thrown) => failed(arrival, thrown))),
  );
  if (result.ok) return owner;
  const { code, retryable, retry_after_ms, message, connect_url } = result.error;
  if (code === "cancelled") throw cancelled();
  if (code === "misconfigured") throw new Stop(code, message, { retryable });
  if (code === "auth_required") throw new Stop(code, message, { connect_url });
  // A missing resource and another's look the same, and the upstream's words may be about the other's.
  if (!retryable) return undefined;
  const why = "The owner could not be checked just now, so nothing was done. Try again later.";
  throw new Stop("denied", why, { retryable, retry_after_ms }).by(rule);
}
