#!/usr/bin/env node
import { COMMANDS } from "./cli/commands.js";
import { runProgram } from "./util/program.js";
import { messageOf } from "./util/text.js";

// A reader such as `head` may stop early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

process.exitCode = await runProgram("reach", COMMANDS, process.argv.slice(2)).catch((error: unknown) => {
  console.error(messageOf(error));
  return 2;
});
