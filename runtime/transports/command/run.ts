import { type Surroundings, startGroup, stopGroup } from "../../net/process/group.js";

/** A process that left the group may hold the pipes open for ever. */
const DRAIN_MS = 1000;

export interface Ended {
  code: number | null;
  signal: string | null;
  stdout: Buffer;
  stderr: Buffer;
  /** Why Reach ended it. */
  stopped?: "ABORTED" | "REPLY_TOO_LARGE";
}

/** Runs a program to its end, with stdin closed. It rejects only if the program never started. */
export function runProgram(
  argv: readonly string[],
  surroundings: Surroundings,
  maxBytes: number,
  signal: AbortSignal,
): Promise<Ended> {
  return new Promise((resolve, reject) => {
    const child = startGroup(argv, surroundings, "ignore");
    if (child.pid === undefined) return void child.once("error", reject);
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let room = maxBytes;
    let stopped: Ended["stopped"];
    const stop = (why: Ended["stopped"]): void => {
      if (stopped === undefined) stopGroup(child);
      stopped ??= why;
    };
    const abort = (): void => stop("ABORTED");
    signal.addEventListener("abort", abort);
    for (const name of ["stdout", "stderr"] as const) {
      child[name]?.on("data", (chunk: Buffer) => {
        if (room > 0) output[name].push(chunk.subarray(0, room));
        room -= chunk.length;
        if (room < 0) stop("REPLY_TOO_LARGE");
      });
    }
    let drain: NodeJS.Timeout | undefined;
    child.on("error", () => {});
    child.once("exit", () => {
      signal.removeEventListener("abort", abort);
      drain = setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe?.destroy()), DRAIN_MS);
    });
    child.once("close", (code, killedBy) => {
      clearTimeout(drain);
      const [stdout, stderr] = [Buffer.concat(output.stdout), Buffer.concat(output.stderr)];
      resolve({ code, signal: killedBy, stdout, stderr, stopped });
    });
  });
}
