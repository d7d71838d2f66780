// On Node's own parser: loading yargs takes a twentieth of a run on GitHub's description.
import { parseArgs } from "node:util";
import { didYouMean } from "../../runtime/suggest.js";
import { listOf } from "../../runtime/text.js";

const FLAGS = {
  out: { type: "string", value: "DIR", help: "The output folder. Default: generated" },
  overrides: {
    type: "string",
    value: "FILE",
    help: "The overrides, if not in the specs folder; in diff, for both sides",
  },
  verify: { type: "boolean", help: "Type-check the output before writing it" },
  watch: { type: "boolean", help: "Generate again whenever a spec or the overrides change" },
  check: { type: "boolean", help: "Write nothing, and report drift from the committed output" },
  format: { type: "string", value: "FORMAT", help: "The report's format: text, json, markdown or github" },
  report: { type: "string", value: "FILE", help: "Write the report to this file" },
  "fail-on": { type: "string", value: "LEVEL", help: "The findings that fail. Default: breaking for diff, else any" },
  usages: { type: "string", value: "TSCONFIG", help: "List the lines of this project that the drift touches" },
  help: { type: "boolean", help: "Show this, or with a command its flags" },
  version: { type: "boolean", help: "Show the version" },
} as const;

type Flag = keyof typeof FLAGS;

interface Command {
  summary: string;
  operands: readonly string[];
  flags: readonly Flag[];
  levels?: readonly string[];
}

const FORMATS = ["text", "json", "markdown", "github"] as const;
const REPORTING = ["out", "overrides", "format", "report", "fail-on"] as const;
const DRIFT_LEVELS = ["any", "risky", "breaking", "never"];

const COMMANDS = {
  "": {
    summary: "Generate typed tools from a folder of specs, or one file",
    operands: ["specs"],
    flags: [...REPORTING, "usages", "check", "verify", "watch"],
    levels: DRIFT_LEVELS,
  },
  diff: {
    summary: "Report the drift between two versions of the specs",
    operands: ["before", "after"],
    flags: [...REPORTING, "usages"],
    levels: DRIFT_LEVELS,
  },
  init: { summary: "Start an overrides file", operands: ["specs"], flags: [] },
  lint: {
    summary: "Grade the tools as a model sees them",
    operands: ["specs"],
    flags: REPORTING,
    levels: ["any", "warning", "error", "never"],
  },
  pull: { summary: "Refresh the specs from each API's source", operands: ["specs"], flags: ["out", "overrides"] },
} satisfies Record<string, Command>;

type CommandName = keyof typeof COMMANDS;

export class UsageError extends Error {}

/** What the arguments ask for. Throws UsageError. */
export function readUsage(args: string[]) {
  const { values, positionals } = parse(args);
  const command = (Object.keys(COMMANDS) as CommandName[]).find((name) => name === positionals[0]) ?? "";
  const operands = positionals.slice(command ? 1 : 0);
  const { out = "generated", format, "fail-on": failOn, ...rest } = values;
  if (!values.help && !values.version) {
    checkOperands(command, operands);
    checkFlags(command, values);
  }
  return { command, operands, options: { ...rest, out, failOn, format: FORMATS.find((one) => one === format) } };
}

function parse(args: string[]) {
  const names = Object.keys(FLAGS);
  for (const token of parseArgs({ args, options: FLAGS, strict: false, tokens: true }).tokens) {
    if (token.kind === "option" && !names.includes(token.name))
      throw new UsageError(`Unknown argument: ${token.name}.${didYouMean(token.name, names)}`);
  }
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

function checkOperands(name: CommandName, given: readonly string[]): void {
  const { operands } = COMMANDS[name];
  const example = ["reach-gen", name, ...operands.map((operand) => `${operand}/`)].filter(Boolean).join(" ");
  if (given.length < operands.length || given.includes("")) throw new UsageError(`Name the specs, as in: ${example}`);
  if (given.length === operands.length) return;
  const hint = name ? "" : didYouMean(given[0] ?? "", Object.keys(COMMANDS));
  throw new UsageError(`Too many arguments: ${given.join(" ")}.${hint || ` The form is: ${example}`}`);
}

function checkFlags(name: CommandName, values: ReturnType<typeof parse>["values"]): void {
  const { flags, levels = [] }: Command = COMMANDS[name];
  const { check, watch, verify, report, format, usages, "fail-on": failOn } = values;
  const refuse = (message: string): never => {
    throw new UsageError(message);
  };
  const stray = (Object.keys(values) as Flag[]).find((flag) => !flags.includes(flag));
  if (stray) refuse(`${name} does not take --${stray}.`);
  if (format !== undefined && !FORMATS.some((one) => one === format))
    refuse(`--format takes ${listOf(FORMATS, "or")}.`);
  if (failOn !== undefined && !levels.includes(failOn)) refuse(`--fail-on takes ${listOf(levels, "or")}.`);
  if (check && (watch || verify)) refuse("--check writes nothing, so it takes neither --watch nor --verify.");
  if (name || check) return;
  if (failOn) refuse("--fail-on needs --check.");
  if ((format || usages) && report === undefined) refuse("--format and --usages need --check or --report.");
}

export function helpOf(name: CommandName): string {
  const { flags, levels }: Command = COMMANDS[name];
  const row = (label: string, text: string): string => `  ${label.padEnd(29)}${text}`;
  const forms = Object.entries(COMMANDS)
    .filter(([other]) => !name || other === name)
    .map(([other, { operands, summary }]) =>
      row(["reach-gen", other, operands.join(" ").toUpperCase()].filter(Boolean).join(" "), summary),
    );
  const options = [...flags, "help" as const, "version" as const].map((flag) => {
    const { value = "", help }: { value?: string; help: string } = FLAGS[flag];
    return row(`--${flag} ${value}`, help);
  });
  const notes = levels ? ["", `LEVEL is ${listOf(levels, "or")}.`] : [];
  return ["Usage:", ...forms, "", "Options:", ...options, ...notes].join("\n");
}
