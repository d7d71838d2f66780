/** The work of one Reach that must end while its store and its transports are still open. */
export class Pending {
  /** Cancels each job that runs in this process, by its id. */
  readonly jobs = new Map<string, AbortController>();
  isClosing = false;
  readonly #work = new Set<Promise<unknown>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  add<T>(work: Promise<T>): Promise<T> {
    const done = work.catch(this.onError).finally(() => this.#work.delete(done));
    this.#work.add(done);
    return work;
  }

  async finish(): Promise<void> {
    this.isClosing = true;
    while (this.#work.size > 0) await Promise.all(this.#work);
  }
}
