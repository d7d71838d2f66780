#!/usr/bin/env node
import { readFileSync } from "node:fs";
import yargs from "yargs";
import { hideBin } from "yargs/helpers";
import { EXIT, reportingBadInput } from "./commands/terminal.js";
import { packageFile } from "./package-files.js";

const specs = { type: "string", demandOption: true, describe: "A folder of specs, or one file" } as const;

/** Each command is loaded when it is run. */
async function run(command: () => Promise<number>): Promise<void> {
  process.exitCode = await reportingBadInput(command);
}

await yargs(hideBin(process.argv))
  .scriptName("reach-gen")
  .locale("en")
  .parserConfiguration({ "duplicate-arguments-array": false })
  .command(
    "$0 <specs>",
    "Generate typed tools from API specs",
    (command) =>
      command.positional("specs", specs).options({
        out: { type: "string", default: "generated", requiresArg: true, describe: "The output folder" },
        overrides: { type: "string", requiresArg: true, describe: "The overrides file, if not in the specs folder" },
        verify: { type: "boolean", describe: "Type-check the output before writing it" },
        watch: { type: "boolean", describe: "Generate again whenever a spec or the overrides change" },
      }),
    (options) =>
      run(async () =>
        options.watch
          ? (await import("./commands/watch.js")).watch(options)
          : (await import("./commands/generate.js")).generate(options),
      ),
  )
  .command(
    "init <specs>",
    "Start an overrides file",
    (command) => command.positional("specs", specs),
    (options) => run(async () => (await import("./commands/init.js")).init(options)),
  )
  .version(JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version)
  .strict()
  .fail((message, error) => {
    if (!message) throw error;
    const cause = message.startsWith("Not enough non-option") ? "Name the specs, as in: reach-gen specs/" : message;
    console.error(`${cause}\nRun reach-gen --help for usage.`);
    process.exit(EXIT.badInput);
  })
  .parseAsync();
