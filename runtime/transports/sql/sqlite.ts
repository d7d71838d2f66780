import { fork } from "node:child_process";
import { type Attempt, type Failure, NOT_BEGUN, type Reply, TOO_LATE } from "../../contract/transport.js";
import { packageFile } from "../../util/package.js";
import { unlessAborted } from "../../util/signals.js";
import type { Engine, Statement } from "./statement.js";

export interface SqliteTask extends Statement {
  file: string;
  timeoutMs: number;
}

/** A write reports `ready`, and commits only when it is told to. */
export type SqliteReport = Reply | "ready";

const MAX_PROCESSES = 8;
const WORKER = "dist/runtime/transports/sql/sqlite-worker.js";

/** Each statement runs in a process of its own: the driver blocks its thread, and nothing less can stop it. */
export function openSqliteEngine(file: string): Engine {
  const running = new Set<Promise<Reply>>();
  return {
    async run(statement, attempt) {
      const { signal } = attempt;
      while (running.size >= MAX_PROCESSES && !signal.aborted)
        await unlessAborted(Promise.race(running), signal, Error).catch(() => {});
      if (signal.aborted) return NOT_BEGUN;
      const reply = runApart({ ...statement, file, timeoutMs: attempt.timeoutMs }, attempt);
      running.add(reply);
      return reply.finally(() => running.delete(reply));
    },
    close: async () => {},
  };
}

function runApart(task: SqliteTask, { signal, mayBegin }: Pick<Attempt, "signal" | "mayBegin">): Promise<Reply> {
  const child = fork(packageFile(WORKER), {
    execArgv: [],
    env: {},
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const kill = (): void => void child.kill("SIGKILL");
  let applied: Failure["applied"] = "no";
  let reply: Reply | undefined;
  return new Promise((resolve) => {
    const end = (): void => {
      signal.removeEventListener("abort", kill);
      const [status, message] = signal.aborted
        ? ["ABORTED", "The query was stopped."]
        : ["ERROR", "The process that ran the query ended early."];
      resolve(
        reply ?? {
          ok: false,
          status,
          message,
          applied,
          transient: signal.aborted,
          ...(signal.aborted && { kind: "timeout" }),
        },
      );
    };
    signal.addEventListener("abort", kill);
    child.on("message", (report: SqliteReport) => {
      // Nothing is applied before the commit, so this is the last moment to hold a write back.
      if (report !== "ready" || mayBegin?.() === false) {
        reply = report === "ready" ? TOO_LATE : report;
        kill();
      } else if (!signal.aborted) {
        applied = "maybe";
        child.send("commit");
      }
    });
    // Only once it has gone are its locks free.
    child.on("close", end).on("error", () => (child.pid === undefined ? end() : kill()));
    if (child.pid !== undefined) child.send(task);
  });
}
