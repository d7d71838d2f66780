import type { Miss } from "../../runtime/contract/schema/select.js";
import { formatPath } from "../../runtime/util/path.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { sample } from "../support/util.js";

/** Says why `subject`, such as "The reply of GET /orders", has no such path, and what it has. */
export function describeMiss(subject: string, { found, step, fields, isList }: Miss): string {
  const place = found.length > 0 ? ` in "${formatPath(found)}"` : "";
  if (typeof step !== "string") return `${subject} has no list${place.replace(" in ", " at ")}. Remove the brackets.`;
  const others = isList
    ? ` That is a list: write ${formatPath(found)}[].${step} or ${formatPath(found)}[0].${step}.`
    : fields.length > 0
      ? ` It has: ${sample(fields)}.`
      : " There are no fields there.";
  return `${subject} has no field "${step}"${place}.${didYouMean(step, fields) || others}`;
}
