import type { Json } from "../../util/json.js";
import { isJsonNumeral } from "../../util/lossless.js";
import type { SchemaType } from "../schema/schema.js";
import { exactInteger, readJsonText } from "./intake.js";

const INTEGER = /^(-?(?:0|[1-9]\d{0,99}))(?:\.0+)?$/;

/** The value as one of `types`, where it has another type and can mean only one thing. Else the value itself. */
export function convert(value: unknown, types: readonly SchemaType[], choices?: readonly Json[]): unknown {
  const wantsNumber = types.includes("integer") || types.includes("number");
  if (typeof value === "string" && !types.includes("string") && types.length > 0) {
    const digits = wantsNumber ? INTEGER.exec(value)?.[1] : undefined;
    if (digits !== undefined) return exactInteger(BigInt(digits));
    if (types.includes("number") && isJsonNumeral(value)) return Number(value);
    if (types.includes("boolean") && (value === "true" || value === "false")) return value === "true";
    const opening = value.trimStart()[0];
    if ((opening === "{" && types.includes("object")) || (opening === "[" && types.includes("array"))) {
      return readJsonText(value) ?? value;
    }
  }
  // A fraction is left alone: 1.10 and 1.1 are one number and two texts.
  const isWhole = typeof value === "bigint" || Number.isSafeInteger(value);
  if (isWhole && types.includes("string") && !wantsNumber) return String(value);
  if (choices !== undefined && (isWhole || typeof value === "boolean" || typeof value === "string")) {
    if (choices.includes(value as Json)) return value;
    return choices.find((choice) => typeof choice !== "object" && String(choice) === String(value)) ?? value;
  }
  return value;
}
