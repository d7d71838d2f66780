import type { Caller } from "../../contract/caller.js";
import { Stop } from "../../contract/result.js";
import { cancelled } from "../../core/pipeline/call.js";
import { unlessAborted, withDeadline } from "../../util/signals.js";

// Each running script has a thread and a VM, so a process runs only so many, and no caller has them all.
const MAX_RUNNING = 12;
const MAX_RUNNING_PER_CALLER = 3;
const MAX_WAIT_MS = 30_000;

interface Slot {
  owner: string;
  begin(): void;
}

const running = new Set<Slot>();
const waiting = new Set<Slot>();

function fill(): void {
  for (const slot of waiting) {
    if (running.size >= MAX_RUNNING) return;
    if ([...running].filter(({ owner }) => owner === slot.owner).length >= MAX_RUNNING_PER_CALLER) continue;
    waiting.delete(slot);
    running.add(slot);
    slot.begin();
  }
}

export async function inSlot<T>(caller: Caller, cancel: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  const slot: Slot = { owner: JSON.stringify(caller), begin() {} };
  const begun = new Promise<void>((resolve) => {
    slot.begin = resolve;
  });
  const busy = () =>
    new Stop("rate_limited", "Too many scripts are running, so this one was not started. Try again shortly.", {
      retryable: true,
      retry_after_ms: 1000,
    }).by("scripts:busy");
  waiting.add(slot);
  fill();
  try {
    await withDeadline(MAX_WAIT_MS, cancel, (signal) =>
      unlessAborted(begun, signal, () => (cancel?.aborted ? cancelled() : busy())),
    );
    return await work();
  } finally {
    waiting.delete(slot);
    running.delete(slot);
    fill();
  }
}
