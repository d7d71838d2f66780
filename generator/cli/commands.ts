import { commandsWith, UsageError } from "../../runtime/util/command.js";
import { generate } from "./generate.js";

const defineCommand = commandsWith({});

const specs = { required: true, describe: "A folder of specs, or one file" } as const;

const FOLDERS = {
  out: { default: "generated", describe: "The output folder" },
  overrides: { describe: "The overrides file, if not in the specs folder" },
} as const;
const REPORTING = {
  ...FOLDERS,
  format: { choices: ["text", "json", "markdown", "github"], describe: "The report's format" },
  report: { describe: "Write the report to this file" },
} as const;
const DRIFT = {
  ...REPORTING,
  "fail-on": {
    choices: ["any", "risky", "breaking", "never"],
    describe: "The drift that fails: by default any for --check, breaking for diff",
  },
  usages: { describe: "List the lines that drift touches in this tsconfig's code" },
} as const;

/** All but generating are loaded when they are run. */
export const COMMANDS = [
  defineCommand({
    name: "",
    summary: "Generate typed tools from API specs",
    operands: { specs },
    flags: {
      ...DRIFT,
      check: {
        type: "boolean",
        conflicts: ["watch", "verify"],
        describe: "Write nothing, and report drift from the committed output",
      },
      verify: { type: "boolean", describe: "Type-check the output before writing it" },
      "accept-lost-guards": { type: "boolean", describe: "Generate although the overrides are gone" },
      watch: { type: "boolean", describe: "Generate again whenever a spec or the overrides change" },
    },
    async run(options) {
      if (options.check) return (await import("./check.js")).check(options);
      if (options.failOn) throw new UsageError("--fail-on needs --check.");
      if ((options.format || options.usages) && options.report === undefined)
        throw new UsageError("--format and --usages need --check or --report.");
      return options.watch ? (await import("./watch.js")).watch(options) : generate(options);
    },
  }),
  defineCommand({
    name: "diff",
    summary: "Report the drift between two versions of the specs",
    operands: {
      before: { ...specs, describe: "The older specs, or with --base the current ones" },
      after: { describe: "The newer specs" },
    },
    flags: {
      ...DRIFT,
      base: { describe: "Compare with this git revision" },
      overrides: { describe: "One overrides file for both sides" },
    },
    run: async (options) => (await import("./diff.js")).diff(options),
  }),
  defineCommand({
    name: "init",
    summary: "Start an overrides file",
    operands: { specs },
    run: async (options) => (await import("./init.js")).init(options),
  }),
  defineCommand({
    name: "lint",
    summary: "Grade the tools as a model sees them",
    operands: { specs },
    flags: { ...REPORTING, "fail-on": { choices: ["any", "warning", "error", "never"], default: "any" } },
    run: async (options) => (await import("./lint.js")).lint(options),
  }),
  defineCommand({
    name: "pull",
    summary: "Refresh the specs from each API's source",
    operands: { specs, api: { describe: "Pull only this API" } },
    flags: FOLDERS,
    run: async (options) => (await import("./pull.js")).pull(options),
  }),
];
