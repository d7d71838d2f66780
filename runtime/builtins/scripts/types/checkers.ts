import { Thread } from "../thread.js";
import type { Checked, Source } from "./messages.js";

// A checker is large, so all scripts share one. A type can hold it up for long, and then a spare serves other callers.

const CHECK_MS = 10_000;
const SPARE_AFTER_MS = 1000;
const HEAP_MB = 512;

interface Checker {
  thread?: Thread<Source, Checked>;
  /** Whose script it has now. */
  caller?: string;
  isSlow?: boolean;
}

const [main, spare]: [Checker, Checker] = [{}, {}];
const waiting = new Set<{ caller: string; begin(checker: Checker): void }>();

function fill(): void {
  for (const turn of waiting) {
    const free = main.caller === undefined ? main : main.isSlow && spare.caller === undefined ? spare : undefined;
    if (free === undefined) return;
    if (turn.caller === main.caller || turn.caller === spare.caller) continue;
    waiting.delete(turn);
    free.caller = turn.caller;
    turn.begin(free);
  }
}

/** Throws an `Overrun` for a script that takes too much. Gives nothing if it was cancelled before its turn. */
export async function checkInTurn(caller: string, source: Source, signal?: AbortSignal): Promise<Checked | undefined> {
  const checker = await new Promise<Checker>((begin) => {
    waiting.add({ caller, begin });
    fill();
  });
  let timer: NodeJS.Timeout | undefined;
  try {
    if (signal?.aborted) return undefined;
    if (!checker.thread?.isAlive) checker.thread = new Thread("types/worker.js", HEAP_MB);
    await checker.thread.ready;
    timer = setTimeout(() => {
      checker.isSlow = true;
      fill();
    }, SPARE_AFTER_MS);
    return await checker.thread.ask(source, CHECK_MS).finally(() => checker.thread?.rest());
  } finally {
    clearTimeout(timer);
    [checker.caller, checker.isSlow] = [undefined, false];
    fill();
  }
}
