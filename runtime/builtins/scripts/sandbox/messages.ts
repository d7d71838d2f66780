import type { ScriptLimits } from "../../../core/options.js";

// Only text and numbers cross the sandbox's boundary.

/** The name of the script in a stack trace. */
export const SCRIPT_FILE = "script.js";

export type ToSandbox =
  /** `js` declares the function `main`. `now` is what the clock says until the next message. */
  | { type: "start"; js: string; seed: number; now: number; limits: ScriptLimits }
  /** `json` is a call's result. */
  | { type: "deliver"; seq: number; json: string; now: number }
  | { type: "end" };

/** A call that the script makes. */
export interface ScriptRequest {
  /** Its place among the run's calls. */
  seq: number;
  tool: string;
  /** JSON. */
  args: string;
  /** It comes from `pages`. */
  paged: boolean;
}

export interface Thrown {
  message: string;
  stack: string;
  /** The call whose error it is, if it is one. */
  seq?: number;
}

export type Limit = "computeMs" | "memoryBytes" | "calls" | "dataBytes" | "outputBytes";

/** What the script did until it had to wait. */
export interface Progress {
  calls: ScriptRequest[];
  logs: string[];
  /** The body has returned. Without `json` it gave nothing. */
  returned?: { json?: string };
  /** The body has thrown. */
  thrown?: Thrown;
  /** A promise has failed that nothing waits for yet. */
  unhandled?: Thrown;
  /** The script cannot go on. */
  exceeded?: { limit: Limit; stack: string };
  /** The size of the VM's memory, which never shrinks. */
  memoryBytes: number;
  /** How long the run has computed so far. */
  computeMs: number;
}
