import { excerptOf } from "../../contract/failures.js";
import { isRecord } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { clip } from "../../util/text.js";

const MAX_SHOWN = 10;

/** One of a reply's `errors`, less its stack trace and its place in a document that the model never saw. */
export interface ReportedError {
  message: string;
  path?: (string | number)[];
  code?: string;
}

/** Reads `errors` in the standard form, and in those that servers use instead: one object, or plain text. */
export function readErrors(errors: unknown): ReportedError[] {
  return [errors ?? []].flat().map((error) => {
    const { message = error, path, extensions, ...rest } = isRecord(error) ? error : {};
    const { code, classification, userPresentableMessage: advice } = isRecord(extensions) ? extensions : {};
    const label = [code, classification, rest.type, rest.errorType].find((one) => typeof one === "string");
    const text = typeof message === "string" ? message : JSON.stringify(message);
    const whole = typeof advice === "string" && advice !== text ? `${text}: ${advice}` : text;
    return {
      message: excerptOf(whole),
      ...(Array.isArray(path) &&
        path.length > 0 && { path: path.map((step) => (Number.isInteger(step) ? step : String(step))) }),
      ...(label !== undefined && { code: clip(label, 80) }),
    };
  });
}

/** A line for each error. `field` is left out of their paths, as it is out of the result. */
export function errorLines(errors: readonly ReportedError[], field: string | undefined): string[] {
  const lines = errors.slice(0, MAX_SHOWN).map(({ message, path = [], code }) => {
    const place = clip(formatPath(path[0] === field ? path.slice(1) : path), 200);
    return `${place && `${place}: `}${message}${code ? ` (${code})` : ""}`;
  });
  return [...new Set(lines), ...(errors.length > MAX_SHOWN ? [`${errors.length - MAX_SHOWN} more errors.`] : [])];
}

const THROTTLED = /rate.?limit|throttl|too.?many.?requests/i;
const UNAUTHENTICATED = /^(unauthenticated|authentication.?error|invalid.?jwt)$/i;
/** The server broke down or gave up, perhaps after doing the work. */
const BREAKDOWN = /internal|unexpected|unavailable|timed?.?out|deadline|downstream|subrequest|went wrong|non-nullable/i;
const REFUSAL_CODE =
  /forbidden|denied|unauthori[sz]ed|unauthenticated|authentication|permission|bad.?(user.?input|request)|validation|parse|invalid|not.?found|conflict|already.?exists|constraint|unprocessable|^input.?error$/i;
const REFUSAL_MESSAGE =
  /permission denied|access denied|not authori[sz]ed|unauthori[sz]ed|forbidden|violates [\w -]{0,40}(constraint|policy)|already exists/i;
/** How graphql-js words a request that it never ran. */
const REQUEST_ERROR =
  /^(Syntax Error|Cannot query field|Unknown (argument|type)|Variable "\$|Field "\w+" (argument|of type|must))/;

export const isThrottled = ({ code, message }: ReportedError): boolean => THROTTLED.test(code ?? message);

export const isUnauthenticated = ({ code = "" }: ReportedError): boolean => UNAUTHENTICATED.test(code);

/**
 * Whether an error shows that a mutation was turned down. A resolver can also fail after its work, and an error below
 * the root field shows that it ran.
 */
export function isRefusal(error: ReportedError): boolean {
  const { message, path = [], code = "" } = error;
  if (path.length > 1) return false;
  if (path.length === 0 && REQUEST_ERROR.test(message)) return true;
  if (BREAKDOWN.test(`${code} ${message}`)) return false;
  return isThrottled(error) || isUnauthenticated(error) || REFUSAL_CODE.test(code) || REFUSAL_MESSAGE.test(message);
}
