#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { generate } from "./commands/generate.js";
import { EXIT, reportingBadInput } from "./commands/terminal.js";
import { helpOf, readUsage, UsageError } from "./commands/usage.js";
import { packageFile } from "./package-files.js";
import { printable } from "./problems.js";

// Node 20's defaults suit a server: a short run spends a third of its time optimising code and collecting garbage.
if (process.versions.v8.startsWith("11.")) {
  setFlagsFromString("--interrupt-budget=200000 --no-turbo-inlining --no-baseline-batch-compilation");
  setFlagsFromString("--semi-space-growth-factor=16 --no-incremental-marking");
}

/** Gives the exit status. The other commands are loaded when they are run. */
async function run(args: string[]): Promise<number> {
  const { command, operands, options } = readUsage(args);
  if (options.help || options.version) {
    console.log(options.help ? helpOf(command) : JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version);
    return EXIT.fine;
  }
  const [specs = "", after = ""] = operands;
  if (command === "diff") return (await import("./commands/diff.js")).diff({ ...options, before: specs, after });
  if (command === "init") return (await import("./commands/init.js")).init({ specs });
  if (command === "lint") return (await import("./commands/lint.js")).lint({ ...options, specs });
  if (command === "pull") return (await import("./commands/pull.js")).pull({ ...options, specs });
  if (options.check) return (await import("./commands/check.js")).check({ ...options, specs });
  if (options.watch) return (await import("./commands/watch.js")).watch({ ...options, specs });
  return generate({ ...options, specs });
}

const status = await reportingBadInput(() => run(process.argv.slice(2))).catch((error: unknown) => {
  if (!(error instanceof UsageError)) throw error;
  console.error(`${printable(error.message)}\nRun reach-gen --help for usage.`);
  return EXIT.badInput;
});
// Freeing a large spec's objects one by one would only delay the exit.
process.stderr.write("", () => process.stdout.write("", () => process.exit(status)));
