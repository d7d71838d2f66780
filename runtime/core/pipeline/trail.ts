import type { SpanContext } from "@opentelemetry/api";
import type { AttemptRecord, CallDetail, Drift } from "../../contract/audit-record.js";
import type { Reply } from "../../contract/transport.js";
import { scrub } from "../../util/scrub.js";

let lastStamp = 0;

/** The time, with a fraction that keeps this process's events of one millisecond in order. */
export function stamp(): number {
  const now = Date.now();
  lastStamp = Math.floor(lastStamp) === now ? Math.min(lastStamp + 0.001, now + 0.999) : now;
  return lastStamp;
}

const rounded = (ms: number): number => Math.round(ms * 1000) / 1000;

/** What the steps learn about a call, for its record. */
export class Trail {
  readonly startedAt = stamp();
  readonly steps: Record<string, number> = {};
  readonly rules: string[] = [];
  readonly attempts: AttemptRecord[] = [];
  /** Masked when the record is shown, and removed from errors. */
  sensitive: readonly string[] = [];
  /** Never recorded at all. */
  readonly credentials: string[] = [];
  span?: SpanContext;
  /** The record gets no argument and no result: the call is of a tool with `audit: metadata`, or handles what is. */
  metadataOnly = false;
  finalArguments?: unknown;
  /** The fingerprint under which a model's later call finds this one. */
  rememberAs?: string;
  approval?: CallDetail["approval"];
  /** A digest of what a read gave. */
  answer?: string;
  reply?: Reply;
  /** As much of the reply's data as a model would get. */
  visibleReply?: unknown;
  drift?: readonly Drift[];

  readonly #began = performance.now();
  #step = "start";
  #stepBegan = this.#began;

  get elapsedMs(): number {
    return rounded(performance.now() - this.#began);
  }

  withoutCredentials<T>(value: T): T {
    return scrub(value, { values: this.credentials });
  }

  /** Ends the step that is running, and begins this one. */
  enter(step: string): void {
    const now = performance.now();
    this.steps[this.#step] = rounded((this.steps[this.#step] ?? 0) + now - this.#stepBegan);
    this.#step = step;
    this.#stepBegan = now;
  }
}
