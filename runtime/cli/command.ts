import type { ArgumentsCamelCase, Argv } from "yargs";

export interface GlobalFlags {
  from: string;
  context?: string;
  config?: string;
}

/** 0 is fine, 1 a finding or a failed call, 2 bad input or usage. */
export type ExitStatus = 0 | 1 | 2;

/** Adds a subcommand to the parser. If it is the one that is named, it hands its work to `chosen`. */
export type Command = (parser: Argv<GlobalFlags>, chosen: (work: () => Promise<ExitStatus>) => void) => void;

export function defineCommand<Flags>(definition: {
  usage: string;
  summary: string;
  flags(parser: Argv<GlobalFlags>): Argv<Flags>;
  run(flags: ArgumentsCamelCase<Flags>): Promise<ExitStatus>;
}): Command {
  const { usage, summary, flags, run } = definition;
  // For a handler that returns a promise, yargs would first lay out the whole help.
  return (parser, chosen) => parser.command(usage, summary, flags, (given) => chosen(() => run(given)));
}

/** Bad input or usage: its message is printed, with exit status 2. */
export class UsageError extends Error {}
