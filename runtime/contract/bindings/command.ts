import type { Slots } from "../binding.js";
import type { Program } from "./program.js";

export interface CommandBinding extends Program {
  protocol: "command";
  /** The program, then its arguments with `{name}` for a value. The items of an inner list come and go together. */
  argv: readonly (string | readonly string[])[];
  slots?: Slots;
  /** Default `[0]`. */
  ok_exit_codes?: readonly number[];
  /** For stdout and stderr together. Default 1 MiB. */
  max_output_bytes?: number;
  /** The result is stdout, read as JSON. */
  json?: true;
}
