import { clip } from "../util/text.js";
import type { Failure } from "./transport.js";

const MAX_EXCERPT_LENGTH = 500;
/** Tidying all of a very long text would hold up the process. */
const MAX_SEARCHED_LENGTH = 65_536;
const MAX_DETAILS_LENGTH = 4096;

/** A failure that waiting will not mend, and after which the upstream may have acted. */
export const inDoubt = (status: string, message: string): Failure => ({
  ok: false,
  status,
  message,
  applied: "maybe",
  transient: false,
});

/** A failure that waiting will not mend, and before which the upstream did nothing. */
export const notApplied = (status: string, message: string): Failure => ({
  ...inDoubt(status, message),
  applied: "no",
});

/** An upstream's words on one short line. Scrub them first: half a secret would no longer be recognised. */
export const excerptOf = (said: string): string =>
  clip(
    said
      .trimStart()
      .slice(0, MAX_SEARCHED_LENGTH)
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim(),
    MAX_EXCERPT_LENGTH,
  );

/** An upstream's account for `details`: itself, or the start of its JSON where that is long. Scrub it first too. */
export function boundedDetails(details: unknown): unknown {
  const json = JSON.stringify(details) ?? "";
  return json.length > MAX_DETAILS_LENGTH ? clip(json, MAX_DETAILS_LENGTH) : details;
}
