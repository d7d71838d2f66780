import { isRecord, setOwn } from "../../util/json.js";
import { parseJson } from "../../util/lossless.js";
import { formatPath, type Step } from "../../util/path.js";
import { clip } from "../../util/text.js";
import { Stop } from "../result.js";

export const MAX_ARGUMENT_SIZE = 32 * 2 ** 20;
const MAX_ARGUMENT_VALUES = 100_000;
const MAX_ARGUMENT_DEPTH = 64;

const invalid = (message: string) => new Stop("invalid_arguments", message);
const tooLarge = () => invalid(`The arguments are larger than ${MAX_ARGUMENT_SIZE / 2 ** 20} MiB. Send less at once.`);

const nodeBase64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64");

/** A number where that is exact, else a bigint. */
export const exactInteger = (value: bigint): number | bigint =>
  Number.isSafeInteger(Number(value)) ? Number(value) : value;

/** The caller's arguments, as text or as an object, in a copy of our own that the caller can no longer change. */
export function takeArguments(given: unknown, base64Of = nodeBase64): Record<string, unknown> {
  let value = given ?? {};
  // Some models encode the object twice.
  for (let round = 0; round < 2 && typeof value === "string"; round++) {
    if (value.length > MAX_ARGUMENT_SIZE) throw tooLarge();
    try {
      value = value.trim() === "" ? {} : (parseJson(value.trim(), "bigint") ?? {});
    } catch (error) {
      // The parser's own message quotes the text, which may be sensitive.
      const position = /position (\d+)/.exec(String(error))?.[1];
      throw invalid(
        `The arguments are not valid JSON${position ? ` at position ${position}` : ""}. Send one JSON object.`,
      );
    }
  }
  const copy = copyWithinLimits(value, base64Of);
  if (!isRecord(copy)) throw invalid("The arguments must be one JSON object, with a key for each argument.");
  return copy;
}

/** The value that a JSON text holds, or undefined if it is no JSON. */
export function readJsonText(text: string): unknown {
  try {
    return copyWithinLimits(parseJson(text, "bigint"));
  } catch (error) {
    if (error instanceof Stop) throw error;
    return undefined;
  }
}

function copyWithinLimits(root: unknown, base64Of = nodeBase64): unknown {
  let size = 0;
  let count = 0;
  const path: Step[] = [];
  const notJson = () => invalid(`${clip(formatPath(path), 200) || "The arguments"} has no JSON form.`);

  const copyAt = (step: string | number, value: unknown): unknown => {
    if (typeof step === "string") size += step.length;
    if (path.push(step) > MAX_ARGUMENT_DEPTH) {
      throw invalid(`The arguments are nested more than ${MAX_ARGUMENT_DEPTH} levels deep. Send a flatter value.`);
    }
    const member = copy(value);
    path.pop();
    return member;
  };

  const copy = (value: unknown): unknown => {
    if (++count > MAX_ARGUMENT_VALUES) {
      throw invalid(`The arguments hold more than ${MAX_ARGUMENT_VALUES} values. Send less at once.`);
    }
    if (typeof value === "string") size += value.length;
    if (size > MAX_ARGUMENT_SIZE) throw tooLarge();
    if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
      return value;
    if (typeof value === "bigint") return exactInteger(value);
    if (Array.isArray(value)) return Array.from(value, (item, index) => copyAt(index, item));
    if (value instanceof Uint8Array) return copy({ base64: base64Of(value) });
    if (!isRecord(value)) throw notJson();
    if (typeof value.toJSON === "function") return copy(value.toJSON() ?? undefined);
    // A Map, a Set or a Blob would go out as an empty object.
    if (Object.prototype.toString.call(value) !== "[object Object]") throw notJson();
    const fields: Record<string, unknown> = {};
    for (const [key, member] of Object.entries(value))
      if (member !== undefined) setOwn(fields, key, copyAt(key, member));
    return fields;
  };
  return copy(root);
}
