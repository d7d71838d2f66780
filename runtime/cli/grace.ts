/** Kubernetes kills a process 30 s after it has asked it to stop. */
const GRACE_MS = 25_000;

let stoppedAt: number | undefined;

export function beginGrace(): void {
  stoppedAt ??= performance.now();
}

/** How long the command may still take to end. It has no grace time unless a signal stopped it. */
export const graceLeft = (): number => (stoppedAt === undefined ? 0 : stoppedAt + GRACE_MS - performance.now());
