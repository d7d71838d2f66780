import type { Argv, FallbackCompletionFunction, Options } from "yargs";
// One file, where the main entry is thirty, and breaks the lines of help inside words.
import yargs from "yargs/yargs";
import { type Command, type ExitStatus, type Flag, UsageError } from "./command.js";
import { packageVersion } from "./package.js";
import { didYouMean } from "./suggest.js";

/** Runs the command that the arguments name. Throws UsageError. */
export async function runProgram(program: string, commands: readonly Command[], args: string[]): Promise<ExitStatus> {
  let named: Command | undefined;
  let run = async (): Promise<ExitStatus> => 0;
  const parser = yargs()
    .scriptName(program)
    .locale("en")
    .updateStrings(WORDING as never)
    .parserConfiguration({
      "boolean-negation": false,
      "dot-notation": false,
      "greedy-arrays": false,
      "parse-numbers": false,
      "parse-positional-numbers": false,
    })
    .version(packageVersion())
    .wrap(Math.min(process.stdout.columns || 120, 120))
    .strict()
    .exitProcess(false)
    .fail((message) => {
      throw new UsageError(`${explain(unmark(message), commands, named, args)}\n${hint(program, named)}`);
    });

  for (const command of commands) {
    const build = (own: Argv) => {
      named = command;
      return declare(own, command, args);
    };
    // It runs after the parser is done, which would take its errors for bad usage.
    parser.command(formOf(command), command.summary, build, (given) => {
      run = () => command.run(given as never);
    });
  }
  parser.completion("completion", "Print a script for bash or zsh completion", complete);
  // A flag may stand before its command, so the parser must know by then which flags take no value.
  for (const { flags = {} } of commands) {
    const switches = Object.keys(flags).filter((name) => flags[name]?.type === "boolean");
    for (const name of switches) parser.option(name, { type: "boolean", global: false, hidden: true });
  }
  if (commands.every(({ name }) => name !== "")) parser.demandCommand(1, "Name a command.");
  await parser.parseAsync(markText(args));
  return run();
}

/** yargs would offer `$0`, its name for the default command. */
const complete: FallbackCompletionFunction = (_word, _given, usual, done) =>
  usual((_error, words = []) => done(words.filter((word) => !word.startsWith("$0"))));

const plural = (text: string) => ({ one: text, other: text });

const WORDING = {
  "Not enough non-option arguments: got %s, need at least %s": plural("Too few arguments: %s of %s."),
  "Not enough arguments following: %s": "--%s needs a value.",
  "Arguments %s and %s are mutually exclusive": "The arguments %s and %s do not go together.",
  "Unknown argument: %s": { one: "Unknown argument: %s.", other: "Unknown arguments: %s." },
};

/** `call <tool> [arguments]` */
function formOf({ name, operands = {} }: Command): string {
  const words = Object.entries(operands).map(([word, { required, rest }]) => {
    const label = rest ? `${word}..` : word;
    return required ? `<${label}>` : `[${label}]`;
  });
  return [name || "$0", ...words].join(" ");
}

function declare(parser: Argv, { operands = {}, flags = {} }: Command, args: readonly string[]): Argv {
  for (const [name, operand] of Object.entries(operands)) {
    const coerce = (words: string | string[]) => {
      const text = [words].flat().map(unmark).join(" ");
      if (!text && operand.required) throw new UsageError(`<${name}> is empty.`);
      return text;
    };
    parser.positional(name, { ...operand, type: "string", coerce });
  }
  for (const [name, flag] of Object.entries(flags)) parser.option(name, optionOf(name, flag, args));
  return parser;
}

/** Refuses what yargs would read silently: `--limit few` as NaN, and `--check=yes` as false. */
function optionOf(name: string, flag: Flag, args: readonly string[]): Options {
  const { type = "string" } = flag;
  const coerce = (values: unknown) => {
    const value = [values].flat().at(-1);
    if (type === "number" && !Number.isFinite(value)) throw new UsageError(`--${name} must be a number.`);
    if (type === "boolean" && args.some((word) => word.startsWith(`--${name}=`) && !/=(true|false)$/.test(word)))
      throw new UsageError(`--${name} takes no value.`);
    return typeof value === "string" ? unmark(value) : value;
  };
  return { ...flag, type, requiresArg: type !== "boolean", coerce };
}

/** No argument of a process can hold this character. */
const TEXT_MARK = "\0";

const unmark = (text: string): string => text.replaceAll(TEXT_MARK, "");

/** Marks the words that are text, but which yargs would take for syntax: `-15 degrees`, `help`, and all after `--`. */
function markText(args: readonly string[]): string[] {
  // A last `--` is a flag that the shell asks to complete.
  const end = args.slice(0, -1).includes("--") ? args.indexOf("--") : args.length;
  const words = args.slice(0, end).map((word, index) => {
    if (index === 0 && word === "help") return "--help";
    return /^(help$|-$|-[\d\s](?![\d.]*$))/.test(word) ? TEXT_MARK + word : word;
  });
  return [...words, ...args.slice(end + 1).map((word) => TEXT_MARK + word)];
}

/** Adds to the parser's message what may have been meant. */
function explain(message: string, all: readonly Command[], named: Command | undefined, args: string[]): string {
  const unknown = /^Unknown arguments?: (.+?)[,.]/.exec(message)?.[1];
  if (unknown === undefined) return message;
  if (args.some((word) => word.split("=")[0] === `--${unknown}`))
    return `Unknown argument: ${unknown}.${didYouMean(unknown, Object.keys(named?.flags ?? {}))}`;
  const [first = ""] = args;
  const meant = named?.name ? "" : didYouMean(first, all.map(({ name }) => name).filter(Boolean));
  return meant ? `Unknown command: ${first}.${meant}` : message;
}

function hint(program: string, named: Command | undefined): string {
  const help = `Run ${[program, named?.name].filter(Boolean).join(" ")} --help for usage.`;
  return named?.operands ? `The form is: ${program} ${formOf(named).replace("$0 ", "")}\n${help}` : help;
}
