import { unlessAborted } from "../util/signals.js";
import { tooLate } from "./database.js";

/** Named locks within one process, which are granted in the order in which they were asked for. */
export class Locks {
  /** For each name, when all who have asked for it so far are done. */
  readonly #free = new Map<string, Promise<unknown>>();

  /** Joins every name's queue in one step, so no two holders can wait for each other. */
  async hold<T>(names: readonly string[], signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
    if (signal?.aborted) throw tooLate();
    if (names.length === 0) return work();
    const earlier = names.flatMap((name) => this.#free.get(name) ?? []);
    const granted = earlier.length > 0 ? Promise.all(earlier) : undefined;
    let release = () => {};
    const free = new Promise<void>((resolve) => {
      release = () => {
        for (const name of names) if (this.#free.get(name) === free) this.#free.delete(name);
        resolve();
      };
    });
    for (const name of names) this.#free.set(name, free);
    try {
      if (granted) await unlessAborted(granted, signal, tooLate);
      return await work();
    } finally {
      // One who gives up must not let those behind it overtake those before it.
      if (granted) granted.then(release);
      else release();
    }
  }
}
