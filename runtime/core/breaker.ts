import type { Policy } from "../contract/index.js";
import { Stop } from "../contract/result.js";
import { cached } from "../util/values.js";

/** A few failures say little, whatever their share. Where nobody asked for a breaker, it waits for more. */
const MIN_FAILURES = { configured: 5, otherwise: 20 };

/** Stops calls to an upstream that keeps failing, and lets one through now and then to see if it is back. */
export class Breaker {
  readonly #seconds = new Map<number, { calls: number; failures: number }>();
  #openUntil?: number;

  constructor(
    private readonly upstream: string,
    private readonly settings: Policy["circuit_breaker"],
  ) {}

  /** Throws while the circuit is open. */
  check(): void {
    if (this.#openUntil === undefined) return;
    // A clock that was set back must not keep the circuit open for longer.
    this.#openUntil = Math.min(this.#openUntil, Date.now() + this.#openMs);
    const wait = this.#openUntil - Date.now();
    if (wait <= 0) return;
    const message = `${this.upstream} keeps failing, so nothing was sent. Try again in ${Math.ceil(wait / 1000)} s, or tell the user.`;
    throw new Stop("circuit_open", message, { retryable: true, retry_after_ms: wait }).by("circuit_breaker");
  }

  /** As `check`, for a call that is about to be sent. Gives the function to which it reports. */
  admit(): (failed: boolean) => void {
    this.check();
    if (this.#openUntil === undefined) return (failed) => this.#count(failed);
    // This call is the trial. If it never reports, another follows after the same pause.
    this.#open();
    return (failed) => {
      if (failed) this.#open();
      else this.#openUntil = undefined;
    };
  }

  get #openMs(): number {
    return this.settings?.open_ms ?? 10_000;
  }

  #open(): void {
    this.#openUntil = Date.now() + this.#openMs;
    this.#seconds.clear();
  }

  #count(failed: boolean): void {
    if (this.#openUntil !== undefined) return;
    const { error_threshold: percent = 50, window_seconds: window = 60 } = this.settings ?? {};
    const second = Math.floor(Date.now() / 1000);
    for (const earlier of this.#seconds.keys()) {
      if (earlier >= second - window && earlier <= second) break;
      this.#seconds.delete(earlier);
    }
    const counts = cached(this.#seconds, second, () => ({ calls: 0, failures: 0 }));
    counts.calls++;
    if (!failed) return;
    counts.failures++;
    const sum = (key: "calls" | "failures") =>
      [...this.#seconds.values()].reduce((total, each) => total + each[key], 0);
    const enough = Math.min(MIN_FAILURES[this.settings ? "configured" : "otherwise"], percent);
    if (sum("failures") >= enough && sum("failures") * 100 >= sum("calls") * percent) this.#open();
  }
}
