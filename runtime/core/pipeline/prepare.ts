import { NO_SECRETS, type Rejection, TokenUnavailable } from "../../auth/index.js";
import { secretValues } from "../../auth/schemes/index.js";
import { callerName } from "../../contract/argument-rules.js";
import { Stop } from "../../contract/result.js";
import { type Failure, Refusal, type Secrets, type Send } from "../../contract/transport.js";
import { unlessAborted, withDeadline } from "../../util/signals.js";
import { isCodeTool } from "../code/define.js";
import { prepareCode } from "../code/send.js";
import { type Arrival, type Call, cancelled, timeoutOf } from "./call.js";
import { withUpstreamKey } from "./identity.js";

/** Whatever a call goes on to record or say, these values are taken out of it. */
export function noteCredentials({ services, registry, toolName, trail }: Arrival): void {
  const api = registry.get(toolName)?.api;
  for (const each of api ? [api] : registry.apis.values()) trail.credentials.push(...secretValues(each, services.env));
}

/** Builds the request, so that one that cannot be sent is refused before anyone is asked to approve it. */
export async function prepareRequest(call: Call, upstreamKey = call.id): Promise<Send> {
  const { tool, api, services } = call;
  if (isCodeTool(tool)) return prepareCode(tool, withUpstreamKey(tool, call.args, upstreamKey), call);
  const { protocol } = tool.binding;
  const transport = await services.transport(protocol);
  const args = withUpstreamKey(tool, transport.keepsSpelling ? call.spelledArgs : call.args, upstreamKey);
  const url = (api.url_for ?? protocol) === protocol ? services.urlOf(api, call.context) : undefined;
  try {
    return transport.prepare({ tool, api, args, url, env: services.options.env });
  } catch (error) {
    throw stopFor(call, error);
  }
}

/**
 * The credentials for one attempt, or the failure that stands for it while they cannot be had. After an attempt that
 * was `rejected`, its failure stands unless there are better ones.
 */
export async function fetchSecrets(call: Call, rejected?: Rejection): Promise<Secrets | Failure> {
  const { tool, api, context, services } = call;
  if ((tool.auth ?? api.auth) === undefined) return rejected?.failure ?? NO_SECRETS;
  const authenticator = await services.authenticator();
  try {
    const secrets = await withDeadline(timeoutOf(tool), call.signal, (signal) => {
      const request = { api, tool, context, url: services.urlOf(api, context), signal };
      const asked = rejected ? authenticator.renew(request, rejected) : authenticator.secretsFor(request);
      return unlessAborted(asked, signal, () => new TokenUnavailable(LATE));
    });
    if ("values" in secrets) call.trail.credentials.push(...secrets.values);
    return secrets;
  } catch (error) {
    if (call.signal?.aborted) throw cancelled();
    if (error instanceof TokenUnavailable) return { ...error.failure, applied: "no" };
    throw stopFor(call, error);
  }
}

const LATE: Failure = {
  ok: false,
  status: "ABORTED",
  message: "The credential did not arrive in time.",
  applied: "no",
  transient: true,
  kind: "timeout",
};

function stopFor({ tool }: Call, error: unknown): unknown {
  if (!(error instanceof Refusal)) return error;
  const argument = error.argument === undefined ? "" : `${callerName(tool.arguments, error.argument)}: `;
  return new Stop(error.code, argument + error.message);
}
