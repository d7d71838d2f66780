import type { Context } from "../../contract/context.js";
import type { JobTicket } from "../../contract/index.js";
import type { CallResult, Succeeded } from "../../contract/result.js";
import { type Arrival, type BackgroundJob, type Call, leaseMsOf } from "../../core/pipeline/call.js";
import { bindingOf } from "../../core/pipeline/identity.js";
import { runCall } from "../../core/pipeline/run.js";
import type { Cipher } from "../../store/cipher.js";
import type { Statement } from "../../store/database.js";
import { callerDigest } from "../../store/digests.js";
import { endJob, findJob, insertJob, jobOfWrite, renewJob } from "../../store/jobs.js";
import { stringifyJson } from "../../util/lossless.js";
import { callBack, callbackOf } from "./callback.js";
import { statusOf } from "./status.js";

/** What a job's `sealed` holds. */
export interface Resumable {
  /** JSON text, in which large integers are whole. */
  arguments: string;
  context: Context;
  /** What was let through: the caller, the final arguments and the tool's definition. */
  binding: string;
}

/** A job whose process died, as its next call needs to know it. */
interface Resumed {
  id: string;
  writeId: string | null;
  binding: string;
}

/** The side of a call that lets it go on without its caller. */
export class Job implements BackgroundJob {
  readonly id: string;
  readonly #controller = new AbortController();
  #release?: (ticket: Succeeded) => void;
  #heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly arrival: Arrival,
    readonly resumed?: Resumed,
  ) {
    this.id = resumed?.id ?? arrival.id;
  }

  /** Gives the job's id once it has begun, or the call's result if it ends before that. */
  run(): Promise<CallResult> {
    const { arrival } = this;
    const { signal: callers } = arrival;
    const cancel = (): void => this.#controller.abort();
    if (callers?.aborted) cancel();
    callers?.addEventListener("abort", cancel);
    if (this.resumed) {
      arrival.trail.rules.push("job:resumed");
      this.#hold();
    }
    const ticket = new Promise<Succeeded>((resolve) => {
      this.#release = (given) => {
        callers?.removeEventListener("abort", cancel);
        resolve(given);
      };
    });
    const { signal } = this.#controller;
    // What is selected would leave nothing of a ticket.
    const result = runCall({ ...arrival, job: this, select: undefined, signal, signalOnceClaimed: signal }).finally(
      () => callers?.removeEventListener("abort", cancel),
    );
    arrival.services.pending.add(result.finally(() => this.#end()));
    return Promise.race([ticket, result]);
  }

  save(cipher: Cipher, call: Call, write_id: string | null): Statement[] {
    if (this.resumed) return [];
    const { id } = this;
    const { caller: owner, tool, services } = call;
    const resumable = resumableOf(cipher, call);
    const sealed = resumable ? cipher.seal(id, resumable) : null;
    return [
      insertJob(
        { id, write_id, owner, caller: callerDigest(cipher, owner), tool: tool.name, sealed },
        leaseMsOf(services),
      ),
    ];
  }

  /** Lets the caller go. From here only `cancel_job` cancels. */
  begin(): void {
    if (this.resumed) return;
    this.arrival.trail.rules.push("job");
    this.#hold();
    const data: JobTicket = {
      job_id: this.id,
      status: "running",
      next: "Call get_job with this job_id for the result.",
    };
    this.#release?.({ ok: true, data, call_id: this.arrival.id });
  }

  /** The job that an earlier call made of this same write. */
  async ticketFor(writeId: string): Promise<Succeeded | undefined> {
    const store = await this.arrival.services.store.open();
    const row = await jobOfWrite(store.db, writeId);
    // A key outlives a visitor's session, and a job does not.
    if (this.resumed || row?.caller !== callerDigest(store.cipher, this.arrival.caller)) return undefined;
    const { status } = await statusOf(store, row);
    const data: JobTicket = {
      job_id: row.id,
      status,
      next: "This job was begun before. Call get_job with its job_id.",
    };
    return { ok: true, data, replayed: true, call_id: row.id };
  }

  #hold(): void {
    const { services, id: callId } = this.arrival;
    const leaseMs = leaseMsOf(services);
    services.pending.jobs.set(this.id, this.#controller);
    const beat = async (): Promise<void> => {
      const { db } = await services.store.connect();
      await renewJob(db, this.id, callId, (await db.now()) + leaseMs);
      if ((await findJob(db, this.id))?.cancelled) this.#controller.abort();
    };
    // While the store is down the job goes on, and its record waits.
    this.#heartbeat = setInterval(() => beat().catch(() => {}), leaseMs / 4).unref();
  }

  async #end(): Promise<void> {
    if (this.#heartbeat === undefined) return;
    const { services, id: callId, toolName } = this.arrival;
    const owesCallback = callbackOf(services, toolName) !== undefined;
    await services.store.record(() => [endJob(this.id, callId, owesCallback)], { bytes: 100 });
    clearInterval(this.#heartbeat);
    services.pending.jobs.delete(this.id);
    if (owesCallback) await callBack(services, this.id);
  }
}

function resumableOf(cipher: Cipher, call: Call): Resumable | undefined {
  const { tool, context, given } = call;
  if (tool.effect !== "read" && !tool.repeatable && !tool.idempotency) return undefined;
  // The host's hooks could decide otherwise if a part of the context came back changed.
  if (tool.audit === "metadata" || !isPlainData(context, 0)) return undefined;
  return { arguments: stringifyJson(given), context, binding: bindingOf(cipher, call) };
}

function isPlainData(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return !/function|bigint|symbol/.test(typeof value);
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && depth < 8 && Object.values(value).every((member) => isPlainData(member, depth + 1));
}
