import { text } from "node:stream/consumers";
import { RUN_SCRIPT } from "../contract/names.js";
import { Dispatcher } from "../integrations/providers/dispatcher.js";
import { UsageError } from "../util/command.js";
import { readText } from "../util/files/read.js";
import { messageOf } from "../util/text.js";
import { printResult } from "./call.js";
import { defineCommand } from "./command.js";
import { withReach } from "./session.js";
import { Terminal } from "./terminal.js";

export const run = defineCommand({
  name: "run",
  summary: "Run a script that calls tools, and print the result as a model would get it",
  operands: { file: { describe: "The body of an async function, in TypeScript. Default: standard input" } },
  flags: {
    yes: { type: "boolean", describe: "Confirm every write, but no repeated one" },
    resume: { conflicts: ["file"], describe: "Go on with the run that has this run_id" },
    "skip-repeats": { type: "boolean", describe: "Give a write that was just made its earlier result" },
  },
  async run(flags) {
    const args = { code: await codeOf(flags), run_id: flags.resume, skip_repeats: flags.skipRepeats };
    return withReach(flags, async (reach, context) => {
      const terminal = new Terminal();
      const asks = !flags.yes && process.stdin.isTTY;
      const dispatcher = new Dispatcher(
        reach,
        context,
        [],
        asks ? { review: (approval) => terminal.review(approval) } : {},
      );
      const options = { signal: terminal.signal, confirm: flags.yes ? () => true : undefined };
      const request = { tool_name: RUN_SCRIPT, arguments: args, context };
      const result = await dispatcher.runRequest(request, options).finally(() => terminal.close());
      const status = await printResult(reach, result, flags);
      if (!result.ok && result.error.run_id)
        console.error(`To go on: reach run --resume ${result.error.run_id}, with the same flags`);
      return status;
    });
  },
});

async function codeOf({ file, resume }: { file?: string; resume?: string }): Promise<string | undefined> {
  if (resume !== undefined) return undefined;
  if (file === undefined && process.stdin.isTTY) throw new UsageError("Name a script: reach run FILE");
  try {
    return file === undefined ? await text(process.stdin) : readText(file, 1);
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
}
