import type { Entry } from "./database.js";

/** Entries wait at most this long, and only while they come faster than BURST in this time. */
const DELAY_MS = 20;
const BURST = 4;
const MAX_ENTRIES = 200;
const MAX_ENTRY_BYTES = 65_536;

const waiting = new Set<Batch>();
process.on("exit", () => {
  for (const batch of waiting) batch.atExit();
});

/** Entries of a burst, which share one commit, since a commit costs more than a call to a nearby upstream. */
export class Batch {
  entries: Entry[] = [];
  #timer?: NodeJS.Timeout;
  #periodStart = 0;
  #arrivals = 0;
  #inBurst = false;
  #isOverdue = false;

  constructor(
    private readonly flush: () => Promise<unknown>,
    readonly atExit: () => void,
  ) {}

  /** False if the entry must be written now. */
  hold(entry: Entry): boolean {
    const now = performance.now();
    if (now - this.#periodStart > DELAY_MS) {
      this.#inBurst = this.#arrivals > BURST && now - this.#periodStart < DELAY_MS * 2;
      [this.#periodStart, this.#arrivals] = [now, 0];
    }
    if (++this.#arrivals > BURST) this.#inBurst = true;
    if (!this.#inBurst || this.#isOverdue) return false;
    if (this.entries.length >= MAX_ENTRIES || entry.bytes > MAX_ENTRY_BYTES) return false;
    this.entries.push(entry);
    waiting.add(this);
    this.#timer ??= setTimeout(() => {
      this.#isOverdue = true;
      // After a failure the entries stay, for the next commit.
      this.flush().catch(() => {});
    }, DELAY_MS);
    return true;
  }

  /** The first `count` entries are committed. */
  done(count: number): void {
    this.entries = this.entries.slice(count);
    if (this.entries.length > 0) {
      this.#timer?.refresh();
      return;
    }
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#isOverdue = false;
    waiting.delete(this);
  }
}
