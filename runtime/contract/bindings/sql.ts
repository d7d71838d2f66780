import type { Slots } from "../binding.js";

export interface SqlBinding {
  protocol: "sql";
  /** One statement, with `:name` for a bound value. */
  query: string;
  slots?: Slots;
  /** Default 1,000. */
  max_rows?: number;
}
