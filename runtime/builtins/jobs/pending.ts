import type { Services } from "../../core/services.js";
import { cached } from "../../util/values.js";

/** The work of one Reach that no caller is waiting for. Closing the Reach waits for it. */
class Pending {
  /** Cancels each job that runs in this process, by its id. */
  readonly jobs = new Map<string, AbortController>();
  isClosing = false;
  readonly #work = new Set<Promise<unknown>>();

  constructor(private readonly services: Services) {
    services.beforeClose.push(async () => {
      this.isClosing = true;
      while (this.#work.size > 0) await Promise.all(this.#work);
    });
  }

  add(work: Promise<unknown>): void {
    const done = work.catch((error) => this.services.report(error)).finally(() => this.#work.delete(done));
    this.#work.add(done);
  }
}

const byServices = new WeakMap<Services, Pending>();

export const pendingOf = (services: Services): Pending => cached(byServices, services, () => new Pending(services));
