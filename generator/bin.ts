#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { runProgram } from "../runtime/util/usage/program.js";
import { COMMANDS } from "./cli/commands.js";
import { reportingBadInput } from "./cli/terminal.js";

// Node 20's defaults suit a server: a short run spends a third of its time optimising code and collecting garbage.
// Only flags that steer later decisions are safe in a running process: --no-regexp-tier-up, for one, crashes it.
if (process.versions.v8.startsWith("11.")) {
  setFlagsFromString("--interrupt-budget=200000 --no-turbo-inlining --no-baseline-batch-compilation");
  setFlagsFromString("--semi-space-growth-factor=16 --no-incremental-marking");
}

const status = await reportingBadInput(() => runProgram("reach-gen", COMMANDS, process.argv.slice(2)));
// Freeing a large spec's objects one by one would only delay the exit.
process.stderr.write("", () => process.stdout.write("", () => process.exit(status)));
