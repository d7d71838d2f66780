import type { Caller } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import { CALL_TOOL } from "../../contract/names.js";
import { Stop, type Succeeded } from "../../contract/result.js";
import type { AskedWrite } from "../../store/approvals.js";
import type { Cipher } from "../../store/cipher.js";
import type { Statement } from "../../store/database.js";
import { revealHidden } from "../../util/display.js";
import type { Fields } from "../../util/json.js";
import { toJson } from "../../util/values.js";
import type { CallOptions, CallRequest, ToolMode } from "../options.js";
import type { Entry, Registry } from "../registry.js";
import type { Services } from "../services.js";
import type { StoreAccess } from "./store-access.js";
import type { Trail } from "./trail.js";

/** A call as it arrives. */
export interface Arrival extends Readonly<CallOptions> {
  readonly id: string;
  readonly toolName: string;
  readonly toolCallId?: string;
  /** A copy of the caller's arguments, or the reason why they could not be read. */
  readonly taken: Fields | Stop;
  /** The start of a text that could not be read. */
  readonly unread?: string;
  /** The paths of the result that a model asked for. */
  readonly select?: readonly string[];
  /** How the tools were offered to the model. */
  readonly mode?: ToolMode;
  readonly context: Context;
  readonly caller: Caller;
  /** A model's call has its secrets masked, its size capped, and the guards against repeats and loops. */
  readonly fromModel: boolean;
  /** Takes the place of `signal` once a write is claimed. */
  readonly signalOnceClaimed?: AbortSignal;
  readonly services: Services;
  /** The tools and the policy as they were when it arrived. A reload does not change them. */
  readonly registry: Registry;
  readonly store: StoreAccess;
  readonly trail: Trail;
  /** The call on whose behalf this one is made. */
  readonly parent?: Arrival;
  readonly job?: BackgroundJob;
  readonly delegation?: Delegation;
  readonly script?: ScriptCall;
}

/** A call whose tool is found and whose arguments are valid. */
export interface Call extends Arrival, Readonly<Entry> {
  /** The caller's arguments, coerced. */
  readonly given: Fields;
  /** The operation's arguments. */
  readonly args: Fields;
  /** The same, with a Numeral for each number that has a spelling of its own. */
  readonly spelledArgs: Fields;
  /** The same as JSON, with their secrets masked. */
  readonly maskedArgs: Fields;
}

/** What the steps need of a call that goes on without its caller. */
export interface BackgroundJob {
  /** Set where it takes up the job of a process that died: its write, and the call that was let through. */
  readonly resumed?: { writeId: string | null; binding: string };
  /** Puts the job on disk, in the transaction that lets its call through. */
  save(cipher: Cipher, call: Call, writeId: string | null): Statement[];
  /** Lets the caller go. */
  begin(): void;
  /** The ticket of the job that an earlier call made of this write. */
  ticketFor(writeId: string): Promise<Succeeded | undefined>;
}

/** What the steps need of a call that a script makes. It has a model's masking and write guards, and no size cap. */
export interface ScriptCall {
  readonly runId: string;
  /** The run of the same code that wrote a moment ago. This one's writes repeat its, even with other arguments. */
  readonly repeatsRun?: string;
  /** Takes the place of an approval of the call's own: the run asks once, for all the writes that wait. */
  hold(write: AskedWrite): void;
  /** Whether a write that repeats an earlier one is to be given that one's result. */
  skipRepeat(): boolean;
}

/** How an agent that calls for its own caller is held to less than that caller may do. */
export interface Delegation {
  agent: string;
  /** How many more agents may be called in a row. */
  levelsLeft: number;
  allows(tool: Pick<Tool, "name" | "effect">, builtin: boolean): boolean;
}

/** The tool whose arguments a call holds. A `call_tool` arrives as itself only where it is malformed. */
export function meantEntry({ registry, toolName, taken }: Pick<Arrival, "registry" | "toolName" | "taken">) {
  const entry = registry.get(toolName);
  if (toolName !== CALL_TOOL || !entry?.builtin) return entry;
  const name = taken instanceof Stop ? undefined : taken.tool;
  return typeof name === "string" && name !== CALL_TOOL ? registry.get(name) : undefined;
}

/** The call as the host's hooks see it: a copy, so that they cannot change what was checked. */
export function requestOf({ tool, args, maskedArgs, context, id, toolCallId, script, signal }: Call): CallRequest {
  const masked_arguments = revealHidden(structuredClone(maskedArgs));
  const copy = structuredClone(toJson(args));
  const ids = { call_id: id, tool_call_id: toolCallId, run_id: script?.runId };
  return { tool, arguments: copy, masked_arguments, context, ...ids, signal };
}

const DEFAULT_TIMEOUT_MS = 30_000;
const DEFAULT_JOB_TIMEOUT_MS = 600_000;
const DEFAULT_LEASE_MS = 10_000;
const DEFAULT_APPROVAL_TTL_MS = 3_600_000;

export const timeoutOf = (tool: Tool | undefined): number =>
  tool?.timeout_ms ?? (tool?.background ? DEFAULT_JOB_TIMEOUT_MS : DEFAULT_TIMEOUT_MS);

export const leaseMsOf = ({ options }: Services): number => options.leaseMs ?? DEFAULT_LEASE_MS;

export const approvalTtlOf = ({ options }: Services): number => options.approvalTtlMs ?? DEFAULT_APPROVAL_TTL_MS;

export const cancelled = (): Stop => new Stop("cancelled", "The call was cancelled, and changed nothing.");
