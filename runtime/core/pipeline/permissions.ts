import { type Context, idOf } from "../../contract/context.js";
import type { DataScope } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import { accessFor } from "../listing.js";
import type { Entry } from "../registry.js";
import type { Services } from "../services.js";
import type { Arrival } from "./call.js";

const ID_KEYS = ["app_id", "user_id", "session_id", "trace_id", "idempotency_key"] as const;

/** An id that could not be read would make two callers one, or a keyed write unkeyed. */
export function checkContext(context: Context): void {
  const bad = ID_KEYS.find((key) => (context[key] ?? "") !== "" && idOf(context[key]) === undefined);
  if (bad) throw new Stop("misconfigured", `The host's context.${bad} must be a string.`);
  if (!Array.isArray(context.roles ?? [])) throw new Stop("misconfigured", "The host's context.roles must be a list.");
}

export function permit(services: Services, entry: Entry, context: Context): { rule: string; scope: DataScope } {
  const access = accessFor(services, entry, context);
  if (access.allowed) return access;
  throw denied(`${entry.tool.name} is not allowed: ${access.why}.`, access.rule);
}

export function checkDelegation({ delegation, trail }: Arrival, { tool, builtin }: Entry): void {
  if (delegation === undefined) return;
  const rule = `agent:${delegation.agent}`;
  if (!delegation.allows(tool, builtin)) throw denied(`${tool.name} is not one of this agent's tools.`, rule);
  trail.rules.push(rule);
}

export const denied = (why: string, rule: string): Stop =>
  new Stop("denied", `${why} Do not try again or look for a way around it: tell the user.`).by(rule);
