import type { Failure } from "../../contract/transport.js";
import type { Received } from "../../net/exchange.js";

/** Some servers send a stream's headers only with its first event. */
const OPENING_MS = 250;
const LINGER_MS = 1000;

/** Reads the stream until it ends, and calls `onOpen` once the server has accepted it. */
type Listen = (signal: AbortSignal, onOpen: () => void) => Promise<Received | Failure>;

/**
 * Holds a session's own stream open around its calls. Servers send their pings there, and wait for the answer. Between
 * calls it is closed, so that an idle session keeps no process alive.
 */
export class Listener {
  #calls = 0;
  #isOffered = true;
  #stream?: { opened: Promise<void>; controller: AbortController };
  #closing?: NodeJS.Timeout;

  constructor(private readonly listen: Listen) {}

  async during<T>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    clearTimeout(this.#closing);
    try {
      if (this.#isOffered) this.#stream ??= this.#open();
      await this.#stream?.opened;
      return await call();
    } finally {
      if (--this.#calls === 0) this.#closing = setTimeout(() => this.#stream?.controller.abort(), LINGER_MS).unref();
    }
  }

  #open() {
    const controller = new AbortController();
    const opened = new Promise<void>((resolve) => {
      setTimeout(resolve, OPENING_MS).unref();
      this.listen(controller.signal, resolve).then(({ status }) => {
        this.#isOffered = status !== 405;
        this.#stream = undefined;
        resolve();
      });
    });
    return { opened, controller };
  }
}
