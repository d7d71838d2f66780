/** 0 is fine, 1 a finding or a failed call, 2 bad input or usage. */
export type ExitStatus = 0 | 1 | 2;

/** Bad input or usage: its message is printed, with exit status 2. */
export class UsageError extends Error {}

export interface Flag {
  describe?: string;
  /** Default: text. */
  type?: "number" | "boolean";
  choices?: readonly string[];
  default?: string | number;
  /** The flags and operands that it cannot go with. */
  conflicts?: readonly string[];
}

export interface Operand extends Flag {
  required?: true;
  /** It takes all further words. */
  rest?: true;
}

type ValueOf<F> = F extends { choices: readonly (infer Choice)[] }
  ? Choice
  : F extends { type: "number" }
    ? number
    : F extends { type: "boolean" }
      ? boolean
      : string;

type CamelCase<Name> = Name extends `${infer Head}-${infer Tail}`
  ? `${Head}${Capitalize<CamelCase<Tail>>}`
  : Name & string;

/** What a command is given for its flags or operands. `--max-steps` is `maxSteps`. */
export type Values<Flags> = {
  [Name in keyof Flags as CamelCase<Name>]:
    | ValueOf<Flags[Name]>
    | (Flags[Name] extends { default: unknown } | { required: true } ? never : undefined);
};

export interface Command<Operands = Record<string, Operand>, Flags = Record<string, Flag>, Given = never> {
  /** Empty for the command that runs when none is named. */
  name: string;
  summary: string;
  operands?: Operands;
  flags?: Flags;
  run(given: Given): Promise<ExitStatus>;
}

/** Gives the function that defines a program's commands. Each has the `shared` flags too. */
export function commandsWith<const Shared extends Record<string, Flag>>(shared: Shared) {
  type None = Record<never, never>;
  return <const Operands extends Record<string, Operand> = None, const Flags extends Record<string, Flag> = None>(
    command: Command<Operands, Flags, Values<Operands> & Values<Flags> & Values<Shared>>,
  ): Command => ({ ...command, flags: { ...command.flags, ...shared } });
}
