// On Node's own parser, since loading a library for it would be a tenth of an MCP server's start.
import { createRequire } from "node:module";
import { parseArgs } from "node:util";
import { own } from "../json.js";
import { didYouMean } from "../suggest.js";
import { listOf } from "../text.js";
import { type Command, type ExitStatus, type Flag, UsageError } from "./command.js";
import { formOf, helpOf } from "./help.js";

type Value = string | number | boolean | undefined;

/** Runs the command that the arguments name. Throws UsageError. */
export async function runProgram(program: string, commands: readonly Command[], args: string[]): Promise<ExitStatus> {
  const { positionals, options } = tokensOf(commands, args[0] === "help" ? args.with(0, "--help") : args);
  const named = commands.find(({ name }) => name !== "" && name === positionals[0]);
  const command = named ?? commands.find(({ name }) => name === "");
  if (options.has("help") || options.has("version")) {
    const { version } = createRequire(import.meta.url)("reach-gen/package.json") as { version: string };
    console.log(options.has("help") ? helpOf(program, named ? [named] : commands, command) : version);
    return 0;
  }
  const refuse = (message: string): never => {
    throw new UsageError(`${message}\nRun ${[program, named?.name].filter(Boolean).join(" ")} --help for usage.`);
  };
  const [first = ""] = positionals;
  const nearCommand = named ? "" : didYouMean(first, commands.map(({ name }) => name).filter(Boolean));
  if (!command) return refuse(first ? `Unknown command: ${first}.${nearCommand}` : "Name a command.");

  const { operands = {}, flags = {} } = command;
  const words = positionals.slice(named ? 1 : 0);
  const form = `The form is: ${formOf(program, command)}`;
  const given = new Map<string, Value>();
  for (const [name, text] of options) {
    const flag = own(flags, name) ?? refuse(`Unknown argument: ${name}.${didYouMean(name, Object.keys(flags))}`);
    given.set(
      name,
      readValue(flag, text, (fault) => refuse(`--${name} ${fault}.`)),
    );
  }
  for (const [name, operand] of Object.entries(operands)) {
    const text = operand.rest ? words.splice(0).join(" ") : words.shift();
    if (!text && operand.required) refuse(`${name.toUpperCase()} is missing. ${form}`);
    if (text !== undefined)
      given.set(
        name,
        readValue(operand, text, (fault) => refuse(`The ${name} ${fault}.`)),
      );
  }
  if (words.length > 0) refuse(`Too many arguments: ${positionals.join(" ")}.${nearCommand || ` ${form}`}`);

  const values = Object.entries({ ...operands, ...flags }).map(([name, { conflicts, default: usual }]) => {
    const other = given.has(name) && conflicts?.find((one) => given.has(one));
    if (other) refuse(`--${name} does not go with ${own(flags, other) ? `--${other}` : `the ${other}`}.`);
    return [name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase()), given.get(name) ?? usual];
  });
  return command.run(Object.fromEntries(values) as never);
}

/** A flag may stand before its command, so any command's flags say which take a value. The last of a name counts. */
function tokensOf(commands: readonly Command[], args: string[]) {
  const valued = commands.flatMap(({ flags = {} }) =>
    Object.keys(flags).filter((name) => flags[name]?.type !== "boolean"),
  );
  const known = Object.fromEntries(valued.map((name) => [name, { type: "string" } as const]));
  // No flag begins as a negative number or a list item does, but the parser would split such a word into letters.
  const masked = args.map((word) => (/^-[\d\s]/.test(word) ? "word" : word));
  const positionals: string[] = [];
  const options = new Map<string, string | undefined>();
  for (const token of parseArgs({ args: masked, options: known, strict: false, tokens: true }).tokens) {
    if (token.kind === "positional") positionals.push(args[token.index] ?? "");
    if (token.kind !== "option") continue;
    const next = token.inlineValue === false ? args[token.index + 1] : undefined;
    options.set(token.name, next?.startsWith("--") ? undefined : (next ?? token.value));
  }
  return { positionals, options };
}

function readValue({ type, choices }: Flag, text: string | undefined, refuse: (fault: string) => never): Value {
  if (type === "boolean")
    return text === undefined || text === "true" || (text !== "false" && refuse("takes no value"));
  if (text === undefined) return refuse("needs a value");
  if (choices && !choices.includes(text)) return refuse(`must be ${listOf(choices, "or", 30)}`);
  if (type !== "number") return text;
  return text.trim() !== "" && Number.isFinite(Number(text)) ? Number(text) : refuse("must be a number");
}
