import { isRecord, own } from "./json.js";

/** The step written `[]`: every item of a list. */
export const EACH = Symbol("each");

/** A field name, a list index, or every item. */
export type Step = string | number | typeof EACH;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a quoted name is a JSON string, which may not hold these
const STEP = /(\.?)([^.[\]]+)|\[(\d*)\]|\[("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})*")\]/uy;

/** Parses `items[0].product.name`, `tracking[].place` or `["@odata.nextLink"]`. Throws a SyntaxError. */
export function parsePath(text: string): Step[] {
  const steps: Step[] = [];
  let position = 0;
  do {
    STEP.lastIndex = position;
    const [whole, dot, name, index, quoted] = STEP.exec(text) ?? [];
    if (whole === undefined || (name !== undefined && (dot === "") !== (position === 0))) {
      throw new SyntaxError(`"${text}" is not a path: write it like items[0].name, items[].name or ["odd.key"].`);
    }
    if (name !== undefined) steps.push(name);
    else if (quoted !== undefined) steps.push(JSON.parse(quoted) as string);
    else steps.push(index ? Number(index) : EACH);
    position += whole.length;
  } while (position < text.length);
  return steps;
}

export function formatPath(steps: readonly PropertyKey[]): string {
  return steps
    .map((step, position) => {
      if (typeof step === "symbol") return "[]";
      if (typeof step === "number") return `[${step}]`;
      if (step === "" || /[.[\]]/.test(step)) return `[${JSON.stringify(step)}]`;
      return position === 0 ? step : `.${step}`;
    })
    .join("");
}

/** The value at a path: undefined where it is missing, null below a null, and a list for each `[]`. */
export function readPath(value: unknown, steps: readonly Step[]): unknown {
  let current = value;
  for (const [position, step] of steps.entries()) {
    if (current === null) return null;
    if (typeof step === "string") current = isRecord(current) ? own(current, step) : undefined;
    else if (!Array.isArray(current)) return undefined;
    else if (step === EACH) return current.map((item) => readPath(item, steps.slice(position + 1)) ?? null);
    else current = current[step];
  }
  return current;
}
