import type { ArgumentsCamelCase, Argv } from "yargs";

export interface GlobalFlags {
  from: string;
  context?: string;
  config?: string;
}

/** 0 is fine, 1 a finding or a failed call, 2 bad input or usage. */
export type ExitStatus = 0 | 1 | 2;

/** Adds a subcommand to the parser, which reports its status through `done`. */
export type Command = (parser: Argv<GlobalFlags>, done: (status: ExitStatus) => void) => void;

export function defineCommand<Flags>(definition: {
  usage: string;
  summary: string;
  flags(parser: Argv<GlobalFlags>): Argv<Flags>;
  run(flags: ArgumentsCamelCase<Flags>): Promise<ExitStatus>;
}): Command {
  const { usage, summary, flags, run } = definition;
  return (parser, done) => parser.command(usage, summary, flags, async (given) => done(await run(given)));
}

/** Bad input or usage: its message is printed, with exit status 2. */
export class UsageError extends Error {}
