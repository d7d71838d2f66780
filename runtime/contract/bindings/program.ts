/** How a program is started, beside its arguments. */
export interface Program {
  /** Relative to the working directory. */
  cwd?: string;
  /** Fixed variables. */
  env?: Readonly<Record<string, string>>;
  /** Variables that are passed on from Reach's own environment, and removed from what the program says. */
  secret_env?: readonly string[];
}
