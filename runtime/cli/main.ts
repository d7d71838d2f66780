import { createRequire } from "node:module";
import type Yargs from "yargs/yargs";
import { messageOf } from "../text.js";
import { type ExitStatus, UsageError } from "./command.js";
import { COMMANDS } from "./commands.js";

const require = createRequire(import.meta.url);
// Its CommonJS build is one file, and wraps help between words.
const yargs = require("yargs/yargs") as typeof Yargs;

export async function main(argv: readonly string[]): Promise<ExitStatus> {
  const { version } = require("reach-gen/package.json") as { version: string };
  let work = async (): Promise<ExitStatus> => 0;
  const parser = yargs(argv)
    .scriptName("reach")
    .version(version)
    .parserConfiguration({ "duplicate-arguments-array": false, "dot-notation": false, "boolean-negation": false })
    .options({
      from: { type: "string", default: "generated", requiresArg: true, describe: "The folder that reach-gen wrote" },
      context: { type: "string", requiresArg: true, describe: "Who calls, as JSON. Default: you, with no roles" },
      config: { type: "string", requiresArg: true, describe: "Options for createReach. Default: reach.config.ts" },
    })
    .demandCommand(1, "Name a command.")
    .recommendCommands()
    .strict()
    .exitProcess(false)
    .fail((message, error) => {
      throw error ?? new UsageError(`${message}\nRun reach --help for usage.`);
    });
  for (const add of COMMANDS) {
    add(parser, (chosen) => {
      work = chosen;
    });
  }
  try {
    await parser.parseAsync();
    return await work();
  } catch (error) {
    console.error(messageOf(error));
    return 2;
  }
}
