import type { Step } from "../../../runtime/util/path.js";
import type { ChangeKind } from "../../config/drift-rules.js";

/** A difference between two schemas, at the value itself or at one of its fields. */
export interface Difference {
  kind: ChangeKind;
  step?: Step;
  text: string;
  before?: unknown;
  after?: unknown;
}

/** A keyword that came, went or has another value. */
export function changed(kind: ChangeKind, name: string, before?: string, after?: string): Difference {
  if (before === undefined) return { kind, text: `now has ${name} ${after}`, before, after };
  if (after === undefined) return { kind, text: `no longer has ${name} ${before}`, before, after };
  return { kind, text: `changed its ${name} from ${before} to ${after}`, before, after };
}
