import { hash } from "node:crypto";
import { type CallError, type CallResult, Stop } from "../../contract/result.js";
import { TOO_LATE } from "../../contract/transport.js";
import type { ScriptLimits } from "../../core/options.js";
import type { Call } from "../../core/pipeline/call.js";
import type { AskedWrite } from "../../store/approvals.js";
import type { Outcome, ScriptCalls } from "./calls.js";
import type { Completion, Journal } from "./journal.js";
import type { Ledger } from "./ledger.js";
import { Notes } from "./notes.js";
import { checkReplay, rightsTo } from "./rights.js";
import type { Progress, ScriptRequest } from "./sandbox/messages.js";
import type { Sandbox } from "./sandbox/sandbox.js";

/** After these a script must not go on, nor decide for itself what to do. */
const HALTING: readonly CallError["code"][] = ["outcome_unknown", "cancelled"];

/** Reach's store was slow or away. That is no fault of the script, whose run is not lost for it. */
const isStoreFault = ({ code, status, retryable }: CallError): boolean =>
  status === TOO_LATE.status || (code === "misconfigured" && retryable);

const digestOf = ({ tool, args }: ScriptRequest): string => hash("sha256", `${tool} ${args}`, "base64url");

export interface Parts {
  call: Call;
  journal: Journal;
  ledger: Ledger;
  calls: ScriptCalls;
  sandbox: Sandbox;
  limits: ScriptLimits;
}

/** One call's share of a run: it replays the journal, and then makes the script's calls until none can be made. */
export class Execution {
  /** What the script has come to. */
  readonly reached: Pick<Progress, "returned" | "thrown" | "unhandled" | "exceeded"> = {};
  readonly logs: string[] = [];
  readonly notes = new Notes();
  /** The calls that failed, by their place. */
  readonly failures = new Map<number, { tool: string; error: CallError }>();
  readonly rights: Record<string, string> = {};
  /** Why the run stops where it could go on later. */
  halt?: unknown;
  /** A call waits for the user to connect an account. */
  unconnected?: CallError;
  heldBack = 0;
  readonly #asked = new Map<number, AskedWrite>();
  /** The calls that the script has made, and that have not begun. */
  readonly #queue = new Map<number, ScriptRequest>();

  constructor(private readonly parts: Parts) {}

  /** The calls that wait for a yes, in the script's order. */
  get waiting(): AskedWrite[] {
    return [...this.#asked].sort(([a], [b]) => a - b).map(([, write]) => write);
  }

  get #isOver(): boolean {
    return Boolean(this.halt ?? this.reached.thrown ?? this.reached.exceeded);
  }

  /** Never rejects, and never leaves a call running. */
  async run(): Promise<void> {
    const { journal, sandbox } = this.parts;
    const { js, seed, started_at } = journal.state;
    await this.#haltOnFailure(async () => {
      this.#take(await sandbox.start(js, seed, started_at));
      for (const entry of journal.entries) if (entry.kind === "result" && !this.#isOver) await this.#replay(entry);
    });
    await this.#makeCalls();
  }

  async #haltOnFailure<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      this.halt ??= error;
      return undefined;
    }
  }

  async #replay(entry: Completion): Promise<void> {
    const request = this.#queue.get(entry.seq);
    if (request === undefined || digestOf(request) !== entry.digest) {
      const message = "The script no longer makes the calls that it made before, so it cannot go on. Write a new one.";
      throw new Stop("misconfigured", message).by("script:diverged");
    }
    this.#queue.delete(entry.seq);
    const inner = this.parts.calls.arrivalOf({ request });
    if (entry.result.ok) await checkReplay(inner, entry.rights);
    await this.#deliver(request, entry);
  }

  async #makeCalls(): Promise<void> {
    const { calls, limits } = this.parts;
    const began = performance.now();
    const running = new Map<number, Promise<Outcome>>();
    for (;;) {
      for (const [seq, request] of this.#queue) {
        if (this.#isOver || running.size >= limits.callsInFlight) break;
        this.halt = this.#reasonToRest(performance.now() - began - calls.waitedMs);
        if (this.halt) break;
        this.#queue.delete(seq);
        running.set(
          seq,
          this.#haltOnFailure(() => calls.make(request)).then((outcome) => outcome ?? { request }),
        );
      }
      if (running.size === 0) return;
      const outcome = await Promise.race(running.values());
      running.delete(outcome.request.seq);
      await this.#haltOnFailure(() => this.#conclude(outcome));
    }
  }

  #reasonToRest(elapsedMs: number): Stop | undefined {
    const { call, limits } = this.parts;
    if (call.signal?.aborted) return interrupted();
    if (elapsedMs <= limits.durationMs) return undefined;
    const message = `The script has run for ${limits.durationMs / 1000} s, which is its limit for one call.`;
    return new Stop("timeout", message, { retryable: true }).by("script:durationMs");
  }

  async #conclude({ request, result, asked, skipped }: Outcome): Promise<void> {
    const { call, journal, ledger } = this.parts;
    const { seq, tool } = request;
    if (asked) return void this.#asked.set(seq, asked);
    if (result === undefined) return void this.heldBack++;
    if (!result.ok) {
      const { error } = result;
      const { code, message, ...more } = error;
      if (code === "auth_required") {
        this.unconnected ??= error;
        return;
      }
      // The script must not take a write for failed that an earlier call has, or may have, applied.
      if (HALTING.includes(code) || isStoreFault(error) || ledger.counts(seq)) {
        const halt = code === "cancelled" ? interrupted() : new Stop(code, `${tool}: ${message}`, more);
        this.halt = code === "outcome_unknown" ? halt : (this.halt ?? halt);
        return;
      }
    }
    const [digest, rights] = [digestOf(request), rightsTo(call, tool)];
    const entry: Completion = { kind: "result", seq, digest, at: Date.now(), rights, result, skipped };
    journal.entries.push(entry);
    if (!this.#isOver) await this.#deliver(request, entry);
  }

  async #deliver(request: ScriptRequest, { result, at, rights }: Completion): Promise<void> {
    const { call, sandbox } = this.parts;
    if (result.ok) this.rights[request.tool] = rights;
    else this.failures.set(request.seq, { tool: request.tool, error: result.error });
    const entry = call.registry.get(request.tool);
    const isWrite = entry !== undefined && entry.tool.effect !== "read";
    this.notes.add(request, result, entry);
    this.#take(await sandbox.deliver(request.seq, JSON.stringify(forScript(result, isWrite)), at));
  }

  #take({ calls, logs, returned, thrown, unhandled, exceeded }: Progress): void {
    // A cancellation ends the sandbox's thread, which is not the script's fault.
    if (exceeded && this.parts.call.signal?.aborted) throw interrupted();
    for (const request of calls) this.#queue.set(request.seq, request);
    this.logs.push(...logs);
    Object.assign(this.reached, { unhandled, exceeded }, returned && { returned }, thrown && { thrown });
  }
}

const interrupted = (): Stop => new Stop("cancelled", "The script was cancelled.");

function forScript(result: CallResult, isWrite: boolean) {
  if (result.ok) {
    const { data, next_page, errors } = result;
    return { ok: true, data, next_page, lost: isWrite && data === null && errors !== undefined };
  }
  const { code, message, status, details, retryable } = result.error;
  return { ok: false, error: { code, message, status, details, retryable } };
}
