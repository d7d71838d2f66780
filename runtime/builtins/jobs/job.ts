import type { Context } from "../../contract/context.js";
import type { JobTicket } from "../../contract/index.js";
import type { CallResult, Succeeded } from "../../contract/result.js";
import { bindingOf } from "../../core/pipeline/approval.js";
import { type Arrival, type Call, callerDigest, leaseMsOf } from "../../core/pipeline/call.js";
import type { Cipher } from "../../store/cipher.js";
import type { Sql } from "../../store/database.js";
import { endJob, findJob, insertJob, jobOfWrite, renewJob } from "../../store/jobs.js";
import { stringifyJson } from "../../util/lossless.js";
import { callBack, callbackOf } from "./callback.js";
import { pendingOf } from "./pending.js";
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
export class Job {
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
  run(runCall: (arrival: Arrival) => Promise<CallResult>): Promise<CallResult> {
    const { arrival } = this;
    const { signal: callers } = arrival;
    const cancel = (): void => this.#controller.abort();
    if (callers?.aborted) cancel();
    callers?.addEventListener("abort", cancel);
    Object.assign(arrival, { job: this, signal: this.#controller.signal });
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
    const result = runCall(arrival).finally(() => callers?.removeEventListener("abort", cancel));
    pendingOf(arrival.services).add(result.finally(() => this.#end()));
    return Promise.race([ticket, result]);
  }

  /** Puts the job on disk, in the transaction that claims its write or spends its approval. */
  async save(tx: Sql, now: number, cipher: Cipher, call: Call, writeId: string | null): Promise<void> {
    if (this.resumed) return;
    const { id } = this;
    const resumable = resumableOf(cipher, call);
    await insertJob(tx, now, {
      id,
      write_id: writeId,
      caller: callerDigest(cipher, call.caller),
      tool: call.tool.name,
      lease_until: now + leaseMsOf(call.services),
      sealed: resumable ? cipher.seal(id, resumable) : null,
    });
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
  async repeatOf(writeId: string): Promise<Succeeded | undefined> {
    const store = await this.arrival.services.store.open();
    const row = await jobOfWrite(store.db, writeId);
    if (row === undefined || this.resumed) return undefined;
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
    pendingOf(services).jobs.set(this.id, this.#controller);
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
    pendingOf(services).jobs.delete(this.id);
    if (owesCallback) await callBack(services, this.id);
  }
}

function resumableOf(cipher: Cipher, call: Call): Resumable | undefined {
  const { tool, context, given } = call;
  if (tool.effect !== "read" && !tool.repeatable && !tool.idempotency) return undefined;
  // The host's hooks could decide otherwise if a part of the context came back changed.
  if (!isPlainData(context, 0)) return undefined;
  return { arguments: stringifyJson(given), context, binding: bindingOf(cipher, call) };
}

function isPlainData(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return !/function|bigint|symbol/.test(typeof value);
  const isPlain = Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
  return isPlain && depth < 8 && Object.values(value).every((member) => isPlainData(member, depth + 1));
}
