import type { ExitStatus } from "../../runtime/util/command.js";
import { UsageError } from "../../runtime/util/command.js";
import { BadInput, formatProblems, type Problem, printable } from "../support/problems.js";
import { counted } from "../support/util.js";

export const EXIT = { fine: 0, finding: 1, badInput: 2 } as const;

const MAX_SHOWN = 100;

export function printProblems(problems: readonly Problem[], prefix = ""): number {
  const lines = formatProblems(problems.map((problem) => ({ ...problem, message: prefix + problem.message })));
  for (const line of lines.slice(0, MAX_SHOWN)) console.error(line);
  if (lines.length > MAX_SHOWN) console.error(`… and ${lines.length - MAX_SHOWN} more.`);
  return lines.length;
}

/** Runs a command, and turns bad input into messages and an exit status. */
export async function reportingBadInput(command: () => Promise<ExitStatus>): Promise<ExitStatus> {
  try {
    return await command();
  } catch (error) {
    if (error instanceof UsageError) console.error(error.message);
    else if (error instanceof BadInput)
      console.error(`${counted(printProblems(error.problems), "error")}. Nothing was written.`);
    else throw error;
    return EXIT.badInput;
  }
}

/** Says what a long run is doing, on one line of a terminal or now and then in a log. A short run says nothing. */
export async function withProgress<T>(work: (progress: (text: string) => void) => Promise<T>): Promise<T> {
  const { stderr } = process;
  const pause = stderr.isTTY ? 200 : 5000;
  let next = Date.now() + Math.max(pause, 500);
  let isShown = false;
  try {
    return await work((text) => {
      if (Date.now() < next) return;
      next = Date.now() + pause;
      isShown = stderr.isTTY;
      stderr.write(stderr.isTTY ? `\r\x1b[K${printable(text).slice(0, stderr.columns - 2)}…` : `${printable(text)}…\n`);
    });
  } finally {
    if (isShown) stderr.write("\r\x1b[K");
  }
}
