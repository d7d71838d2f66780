import { hash } from "node:crypto";
import { Stop } from "../../contract/result.js";
import { accessFor } from "../../core/listing.js";
import { checkArguments } from "../../core/pipeline/arguments.js";
import { askHost } from "../../core/pipeline/authorize.js";
import type { Arrival } from "../../core/pipeline/call.js";
import { openCursors } from "../../core/pipeline/cursors.js";
import { findTool } from "../../core/pipeline/find.js";
import { checkDelegation, denied, permit } from "../../core/pipeline/permissions.js";
import { canonical } from "../../util/values.js";

// A journal holds replies that its caller has not seen yet. It gives them only to a caller who could still get them.

const ALL = "all";

/** How much of a tool's data this caller reaches. */
export function rightsTo({ services, registry, context }: Arrival, toolName: string): string {
  const entry = registry.get(toolName);
  const access = entry && accessFor(services, entry, context);
  if (!access?.allowed) return "none";
  const owners = (ids: readonly unknown[] | undefined) => [ids ?? []].flat().map(String).sort();
  const reach = [access.scope, owners(context.own_ids), access.scope === "team" && owners(context.team_ids)];
  return access.scope === ALL ? ALL : hash("sha256", canonical(reach), "base64url");
}

/** Throws unless the caller reaches what they did when the tool was called. */
export function checkRights(arrival: Arrival, toolName: string, earlier: string): void {
  const entry = findTool(arrival, toolName);
  permit(arrival.services, entry, arrival.context);
  checkDelegation(arrival, entry);
  if (![ALL, earlier].includes(rightsTo(arrival, toolName)))
    throw denied(`Your rights to the data of ${toolName} have changed since this run began.`, "script:rights");
}

/** The same for one call, which the host's own rules judge again too. Nothing is sent. */
export async function checkReplay(inner: Arrival, earlier: string): Promise<void> {
  const { toolName, taken, services } = inner;
  checkRights(inner, toolName, earlier);
  if (services.options.authorize === undefined || taken instanceof Stop) return;
  const entry = findTool(inner, toolName);
  await askHost(checkArguments(inner, entry, await openCursors(inner, entry, taken)));
}
