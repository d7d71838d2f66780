import { Refusal } from "../contract/transport.js";
import type { CredentialsHook, SecretsRequest, UserCredentials } from "./request.js";

/** What the host gives for this call's user. With no hook, everybody shares the environment. Rejects with a Refusal. */
export async function askHook(hook: CredentialsHook | undefined, request: SecretsRequest): Promise<UserCredentials> {
  if (!hook) return { shared: true };
  const { api, tool, context, signal } = request;
  const rejected = request.rejected?.failure.unauthenticated === true;
  try {
    const given = await hook({ api: api.name, tool: tool.name, context, signal, rejected });
    return typeof given === "string" ? { token: given || undefined } : (given ?? {});
  } catch (cause) {
    // The host's error may quote the secret that it was handling.
    const refusal = new Refusal("misconfigured", `The credentials hook failed for the API "${api.name}".`);
    throw Object.assign(refusal, { cause });
  }
}
