import type { Job } from "../../builtins/jobs/job.js";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import { Stop } from "../../contract/result.js";
import type { Cipher } from "../../store/cipher.js";
import type { Fields } from "../../util/json.js";
import { fieldsOf } from "../../util/steps.js";
import { mapMembers, toJson, withField } from "../../util/values.js";
import { eachRule } from "../arguments/rules.js";
import { maskerFor } from "../audit/mask.js";
import type { CallOptions, CallRequest } from "../options.js";
import type { Entry } from "../registry.js";
import type { Services } from "../services.js";
import type { Trail } from "./trail.js";

/** A call as it arrives. */
export interface Arrival extends CallOptions {
  id: string;
  toolName: string;
  toolCallId?: string;
  /** A copy of the caller's arguments, or the reason why they could not be read. */
  taken: Fields | Stop;
  /** The start of a text that could not be read. */
  unread?: string;
  context: Context;
  fromModel: boolean;
  services: Services;
  caller: Caller;
  trail: Trail;
  /** The call on whose behalf this one is made. */
  parent?: Arrival;
  /** Set for a call that goes on in the background. */
  job?: Job;
  /** Set for a call that an agent makes for its own caller. */
  delegation?: Delegation;
}

/** How an agent is held to less than its caller may do. */
export interface Delegation {
  agent: string;
  /** How many more agents may be called in a row. */
  levelsLeft: number;
  allows(tool: Pick<Tool, "name" | "effect">, builtin: boolean): boolean;
}

/** The ids in the context, as text. */
export interface Caller {
  app?: string;
  user?: string;
  session?: string;
  key?: string;
}

/** A call whose tool is found and whose arguments are valid. */
export interface Call extends Arrival, Entry {
  /** The caller's arguments, coerced. */
  given: Fields;
  /** The operation's arguments. */
  args: Fields;
}

export const callerDigest = (cipher: Cipher, { app, user }: Caller): string => cipher.digest("caller", app, user);

/** Equal for the same app, user, tool and final arguments. */
export function fingerprintOf(cipher: Cipher, { caller, tool, args, trail }: Call): string {
  trail.fingerprint ??= cipher.digest("call", caller.app, caller.user, tool.name, lasting(tool, args));
  return trail.fingerprint;
}

/** The arguments without what Reach makes anew for each call, which would hide that two calls are the same. */
function lasting(tool: Tool, args: Fields): Fields {
  const traced = [...eachRule(tool.arguments)].filter(([, { from }]) => from === "trace_id");
  return traced.reduce((rest, [path]) => without(rest, path) as Fields, withUpstreamKey(tool, args, ""));
}

function without(value: unknown, path: readonly string[]): unknown {
  if (path.length === 0) return "";
  return mapMembers(value, (member, key) => {
    if (typeof key === "number") return without(member, path);
    return key === path[0] ? without(member, path.slice(1)) : member;
  });
}

export function withUpstreamKey({ idempotency }: Tool, args: Fields, key: string): Fields {
  return idempotency && "field" in idempotency ? withField(args, fieldsOf(idempotency.field), key) : args;
}

/** The call as the host's hooks see it: a copy, so that they cannot change what was checked. */
export function requestOf({ tool, args, context, id, toolCallId, signal, trail }: Call): CallRequest {
  const copy = structuredClone(toJson(args));
  const masked_arguments = maskerFor(trail.sensitive)(copy);
  return { tool, arguments: copy, masked_arguments, context, call_id: id, tool_call_id: toolCallId, signal };
}

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_JOB_TIMEOUT_MS = 600_000;
const DEFAULT_LEASE_MS = 10_000;

export const timeoutOf = (tool: Tool): number =>
  tool.timeout_ms ?? (tool.background ? DEFAULT_JOB_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);

export const leaseMsOf = ({ options }: Services): number => options.leaseMs ?? DEFAULT_LEASE_MS;

export const cancelled = (): Stop => new Stop("cancelled", "The call was cancelled, and changed nothing.");
