import type { Store } from "../../store/store.js";
import { type HeldWrite, renewLease } from "../../store/writes.js";
import { withDeadline } from "../../util/signals.js";

/** A request begins only while this share of the lease is unused, so that it has left before the lease runs out. */
const SAFETY_SHARE = 0.1;

/** A moment on both clocks: the steady one stops while the machine sleeps, and the other can be set back. */
export const moment = () => ({ steady: performance.now(), wall: Date.now() });

/**
 * The time for which a write is its sender's alone. It is counted from before the store was asked, so it never
 * seems to last longer here than it does there, however late the answer came.
 */
export class Lease {
  readonly #heartbeat: NodeJS.Timeout;
  #isLost = false;

  constructor(
    private readonly store: Store,
    private readonly write: HeldWrite,
    private readonly ms: number,
    private askedAt: ReturnType<typeof moment>,
  ) {
    this.#heartbeat = setInterval(() => this.renew(), ms / 4).unref();
  }

  get isHeld(): boolean {
    const { steady, wall } = moment();
    const age = Math.max(steady - this.askedAt.steady, wall - this.askedAt.wall);
    return !this.#isLost && age < this.ms * (1 - SAFETY_SHARE);
  }

  /** False if it has run out, or cannot be shown to hold. */
  async renew(waitMs = this.ms): Promise<boolean> {
    const askedAt = moment();
    try {
      const isRenewed = await withDeadline(Math.min(waitMs, this.ms), undefined, async (signal) => {
        const { db } = await this.store.connect(signal);
        return db.read((sql) => renewLease(sql, this.write, this.ms), { signal });
      });
      if (!isRenewed) this.#isLost = true;
      else if (askedAt.steady > this.askedAt.steady) this.askedAt = askedAt;
      return this.isHeld;
    } catch {
      return false;
    }
  }

  end(): void {
    clearInterval(this.#heartbeat);
  }
}
