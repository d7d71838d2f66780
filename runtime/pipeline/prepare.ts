import { callerName } from "../arguments/rules.js";
import { NO_SECRETS, TokenUnavailable } from "../auth/index.js";
import { isCodeTool } from "../code/define.js";
import { prepareCode } from "../code/send.js";
import { Stop } from "../result.js";
import { Refusal, type Secrets, type Send } from "../transport.js";
import type { Protocol } from "../transports.js";
import { type Call, cancelled, timeoutOf } from "./call.js";
import { unlessAborted, withDeadline } from "./signals.js";

/** Builds the request, so that one that cannot be sent is refused before anyone is asked to approve it. */
export async function prepareRequest(call: Call, args = call.args): Promise<Send> {
  const { tool, api, services } = call;
  if (isCodeTool(tool)) return prepareCode(tool, args, call.context, call.id);
  const transport = await services.transport(tool.binding.protocol as Protocol);
  try {
    return transport.prepare({ tool, api, args, url: services.urlOf(api) });
  } catch (error) {
    throw stopFor(call, error);
  }
}

export async function fetchSecrets(call: Call): Promise<Secrets> {
  const { tool, api, context, services } = call;
  if ((tool.auth ?? api.auth) === undefined) return NO_SECRETS;
  const authenticator = await services.authenticator();
  const late = () =>
    new Stop("timeout", "The credential did not arrive in time, so nothing was sent.", { retryable: true });
  try {
    return await withDeadline(timeoutOf(tool), call.signal, (signal) => {
      const secrets = authenticator.secretsFor({ api, tool, context, url: services.urlOf(api), signal });
      return unlessAborted(secrets, signal, call.signal?.aborted ? cancelled : late);
    });
  } catch (error) {
    throw call.signal?.aborted ? cancelled() : stopFor(call, error);
  }
}

function stopFor({ tool }: Call, error: unknown): unknown {
  if (error instanceof TokenUnavailable) return new Stop("upstream_error", error.message, { retryable: true });
  if (!(error instanceof Refusal)) return error;
  const argument = error.argument === undefined ? "" : `${callerName(tool.arguments, error.argument)}: `;
  return new Stop(error.code, argument + error.message);
}
