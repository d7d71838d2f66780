import type { Context } from "../context.js";
import type { Tool } from "../contract/index.js";
import type { CallOptions } from "../options.js";
import type { Entry } from "../registry.js";
import { Stop } from "../result.js";
import type { Services } from "../services.js";

export type Fields = Readonly<Record<string, unknown>>;

/** A call as it arrives. */
export interface Arrival extends CallOptions {
  id: string;
  toolName: string;
  toolCallId?: string;
  /** A copy of the caller's arguments, or the reason why they could not be read. */
  taken: Fields | Stop;
  context: Context;
  fromModel: boolean;
  services: Services;
}

/** A call whose tool is found and whose arguments are valid. */
export interface Call extends Arrival, Entry {
  /** The caller's arguments, coerced. */
  given: Fields;
  /** The operation's arguments. */
  args: Fields;
}

const DEFAULT_TIMEOUT_MS = 30_000;

export const timeoutOf = (tool: Tool): number => tool.timeout_ms ?? DEFAULT_TIMEOUT_MS;

export const cancelled = (): Stop => new Stop("cancelled", "The call was cancelled, and changed nothing.");
