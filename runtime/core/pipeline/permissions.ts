import { faultInContext } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { DataScope } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import { accessFor } from "../listing.js";
import type { Entry } from "../registry.js";
import type { Services } from "../services.js";
import type { Arrival } from "./call.js";

export function checkContext(context: Context): void {
  const fault = faultInContext(context);
  if (fault) throw new Stop("misconfigured", fault);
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
