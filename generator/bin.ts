#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import type Yargs from "yargs/yargs";
import { generate } from "./commands/generate.js";
import { EXIT, reportingBadInput } from "./commands/terminal.js";
import { packageFile } from "./package-files.js";

// Node 20's defaults suit a server: a short run spends a third of its time optimising code and copying young objects.
if (process.versions.v8.startsWith("11."))
  setFlagsFromString("--interrupt-budget=200000 --no-turbo-inlining --semi-space-growth-factor=16");

const specs = { type: "string", demandOption: true, describe: "A folder of specs, or one file" } as const;

const out = { type: "string", default: "generated", requiresArg: true, describe: "The output folder" } as const;
const overrides = {
  type: "string",
  requiresArg: true,
  describe: "The overrides file, if not in the specs folder",
} as const;
const reporting = {
  format: { choices: ["text", "json", "markdown", "github"], requiresArg: true, describe: "The report's format" },
  report: { type: "string", requiresArg: true, describe: "Write the report to this file" },
} as const;
const drift = {
  ...reporting,
  "fail-on": {
    choices: ["any", "risky", "breaking", "never"],
    requiresArg: true,
    describe: "The drift that fails: by default any for --check, breaking for diff",
  },
  usages: { type: "string", requiresArg: true, describe: "List the lines that drift touches in this tsconfig's code" },
} as const;

/** The other commands are loaded when they are run. */
async function run(command: () => Promise<number>): Promise<void> {
  const status = await reportingBadInput(command);
  // Freeing a large spec's objects one by one would only delay the exit.
  process.stderr.write("", () => process.stdout.write("", () => process.exit(status)));
}

// Its CommonJS build is one file, and the other is thirty.
const yargs = createRequire(import.meta.url)("yargs/yargs") as typeof Yargs;

await yargs(process.argv.slice(2))
  .scriptName("reach-gen")
  .locale("en")
  .parserConfiguration({ "duplicate-arguments-array": false })
  .command(
    "$0 <specs>",
    "Generate typed tools from API specs",
    (command) =>
      command
        .positional("specs", specs)
        .options({
          out,
          overrides,
          verify: { type: "boolean", describe: "Type-check the output before writing it" },
          watch: { type: "boolean", describe: "Generate again whenever a spec or the overrides change" },
          check: { type: "boolean", describe: "Write nothing, and report drift from the committed output" },
          ...drift,
        })
        .check(({ check, watch, verify, report, format, usages, "fail-on": failOn }) => {
          if (check) return !(watch || verify) || "--check writes nothing, so it takes neither --watch nor --verify.";
          if (failOn) return "--fail-on needs --check.";
          return !(format || usages) || report !== undefined || "--format and --usages need --check or --report.";
        }),
    (options) =>
      run(async () => {
        if (options.check) return (await import("./commands/check.js")).check(options);
        if (options.watch) return (await import("./commands/watch.js")).watch(options);
        return generate(options);
      }),
  )
  .command(
    "diff <before> <after>",
    "Report the drift between two versions of the specs",
    (command) =>
      command
        .positional("before", specs)
        .positional("after", specs)
        .options({ out, overrides: { ...overrides, describe: "One overrides file for both sides" }, ...drift }),
    (options) => run(async () => (await import("./commands/diff.js")).diff(options)),
  )
  .command(
    "init <specs>",
    "Start an overrides file",
    (command) => command.positional("specs", specs),
    (options) => run(async () => (await import("./commands/init.js")).init(options)),
  )
  .command(
    "lint <specs>",
    "Grade the tools as a model sees them",
    (command) =>
      command.positional("specs", specs).options({
        out,
        overrides,
        ...reporting,
        "fail-on": { choices: ["any", "warning", "error", "never"], requiresArg: true, describe: "Default: any" },
      }),
    (options) => run(async () => (await import("./commands/lint.js")).lint(options)),
  )
  .command(
    "pull <specs>",
    "Refresh the specs from each API's source",
    (command) => command.positional("specs", specs).options({ out, overrides }),
    (options) => run(async () => (await import("./commands/pull.js")).pull(options)),
  )
  .version(JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version)
  .strict()
  .fail((message, error) => {
    if (!message) throw error;
    const example = process.argv[2] === "diff" ? "diff before/ after/" : "specs/";
    const cause = message.startsWith("Not enough non-option") ? `Name the specs, as in: reach-gen ${example}` : message;
    console.error(`${cause}\nRun reach-gen --help for usage.`);
    process.exit(EXIT.badInput);
  })
  .parseAsync();
