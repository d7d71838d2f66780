import type { CallResult, ScriptReport, ScriptWrite } from "../../contract/result.js";
import type { Call } from "../../core/pipeline/call.js";
import { keyDigest } from "../../store/digests.js";
import { writesUnderKeys } from "../../store/writes.js";
import { cached, jsonBytes } from "../../util/values.js";
import { type Intent, type Journal, useStore } from "./journal.js";

/** Writes past this many bytes are only counted, tool by tool. */
const MAX_LISTED_BYTES = 6000;

interface Line {
  write: ScriptWrite;
  /** `open` may have been sent. `none` was not applied. */
  state: "open" | "none" | "applied";
}

/** What has become of each of a run's writes, whichever call sent it. */
export class Ledger {
  readonly #lines = new Map<number, Line>();

  constructor(
    private readonly call: Call,
    private readonly journal: Journal,
  ) {
    for (const entry of journal.entries) {
      if (entry.kind === "intent") this.open(entry);
      else this.close(entry.seq, entry.result, entry.skipped);
    }
  }

  /** The idempotency key of a run's call. */
  keyOf(seq: number): string {
    return `script:${this.journal.id}:${seq}`;
  }

  has(seq: number): boolean {
    return this.#lines.has(seq);
  }

  /** Whether the write was, or may have been, applied. */
  counts(seq: number): boolean {
    return (this.#lines.get(seq)?.state ?? "none") !== "none";
  }

  open({ seq, write }: Intent): void {
    this.#lines.set(seq, { write: { ...write }, state: "open" });
  }

  close(seq: number, result: CallResult, skipped?: boolean): void {
    const line = this.#lines.get(seq);
    if (line === undefined) return;
    line.state = result.ok ? "applied" : result.error.code === "outcome_unknown" ? "open" : "none";
    line.write.call_id = result.call_id;
    if (skipped) line.write.earlier = true;
    const isJob = this.call.registry.get(line.write.tool)?.tool.background;
    if (result.ok && (result.unfinished || isJob)) line.write.unfinished = true;
  }

  /** Asks the store about these writes, or about all that are open. While it is down, they stay as they are. */
  async refresh(only?: number): Promise<void> {
    const lines = [...this.#lines].filter(([seq, { state }]) => (only === undefined ? state === "open" : seq === only));
    if (lines.length === 0) return;
    await useStore(this.call, async ({ db, cipher }, signal) => {
      const keys = lines.map(([seq]) => keyDigest(cipher, this.call.caller, this.keyOf(seq)));
      const rows = await db.read((sql) => writesUnderKeys(sql, keys), { signal });
      for (const [at, [, line]] of lines.entries()) {
        const row = rows.find(({ key_digest, state }) => key_digest === keys[at] && state !== "failed");
        line.state = row === undefined ? "none" : row.state === "succeeded" ? "applied" : "open";
        line.write.call_id = row?.id;
      }
    }).catch((error: unknown) => this.call.services.report(error));
  }

  report(): Pick<ScriptReport, "writes" | "in_doubt"> {
    const lines = [...this.#lines].sort(([a], [b]) => a - b).map(([, line]) => line);
    const having = (state: Line["state"]) => lines.filter((line) => line.state === state).map(({ write }) => write);
    const in_doubt = having("open");
    return { writes: shortened(having("applied")), ...(in_doubt.length > 0 && { in_doubt }) };
  }
}

function shortened(writes: readonly ScriptWrite[]): ScriptWrite[] {
  const listed: ScriptWrite[] = [];
  const counted = new Map<string, ScriptWrite & { more: number }>();
  let room = MAX_LISTED_BYTES;
  for (const write of writes) {
    room -= jsonBytes(write);
    if (room >= 0) listed.push(write);
    else cached(counted, write.tool, () => ({ tool: write.tool, more: 0 })).more++;
  }
  return [...listed, ...counted.values()];
}
