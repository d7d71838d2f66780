/** Node's timers fire at once when given more. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs `work` with a signal that fires after `ms`, or with the caller's own. */
export async function withDeadline<T>(
  ms: number,
  outer: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const abort = () => controller.abort();
  const timer = setTimeout(abort, Math.min(ms, MAX_TIMER_MS));
  if (outer?.aborted) abort();
  outer?.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    outer?.removeEventListener("abort", abort);
  }
}

/** Stops waiting for the host's code, which may ignore the signal, and rejects with `reason()`. */
export function unlessAborted<T>(
  work: T | Promise<T>,
  signal: AbortSignal | undefined,
  reason: () => Error,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(reason());
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", abort));
  });
}

/** The pauses between looks at something that another process is doing: short at first, and without end. */
export function* pollingPauses(): Generator<number, never> {
  for (let ms = 10; ; ms = Math.min(ms * 2, 250)) yield ms;
}

/** Waits `ms`, or until the signal fires. */
export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return withDeadline(
    ms,
    signal,
    (over) => new Promise((resolve) => (over.aborted ? resolve() : over.addEventListener("abort", () => resolve()))),
  );
}
