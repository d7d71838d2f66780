import type { ErrorObject, SchemaObject, ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { fullFormats } from "ajv-formats/dist/formats.js";
import { isRecord, own } from "../../util/json.js";
import { losesDigits } from "../../util/lossless.js";
import { clip } from "../../util/text.js";
import { cached, canonical } from "../../util/values.js";
import { mapChildren, resolve, type Schema, type SchemaTable, typesOf } from "../schema/schema.js";
import { relaxOneOf } from "../schema/unions.js";
import { matches } from "./pattern.js";
import { closestProblems, describeError, type Problem, UNSAFE_INTEGER, wrongValue } from "./problems.js";

const MAX_PROBLEMS = 30;
const NONE: readonly Problem[] = [];

type Check = (value: unknown) => readonly Problem[];

const problem = (text: string): Problem[] => [{ path: [], text }];

/**
 * Checks values against the schemas of one table. Ajv compiles a referenced schema or a branch only when a value
 * reaches it, since one input can reach thousands, and each verdict is remembered, so nested unions stay linear.
 */
export class Validator {
  readonly #compiled = new WeakMap<Schema, ValidateFunction>();
  readonly #verdicts = new WeakMap<object, Map<Schema, readonly Problem[]>>();
  readonly #ajv = new Ajv2020({
    allErrors: true,
    verbose: true,
    strict: false,
    ownProperties: true,
    meta: false,
    validateSchema: false,
    addUsedSchema: false,
    logger: false,
    multipleOfPrecision: 6,
    // Specs use other formats, such as `uri` and `email`, for values that a strict check would refuse.
    formats: { date: fullFormats.date, "date-time": fullFormats["iso-date-time"], uuid: fullFormats.uuid },
    code: {
      regExp: Object.assign(
        (pattern: string) => ({ test: (text: string) => matches(pattern, text), toString: () => pattern }),
        { code: "matches" },
      ),
    },
    keywords: [
      { keyword: "check", errors: false, validate: (check: Check, value: unknown) => check(value).length === 0 },
    ],
  });

  constructor(readonly table: SchemaTable) {}

  accepts(schema: Schema, value: unknown): boolean {
    return this.problems(schema, value).length === 0;
  }

  /** The value must not change afterwards. */
  problems(schema: Schema, value: unknown): readonly Problem[] {
    if (typeof value !== "object" || value === null) return this.#find(schema, value);
    const verdicts = cached(this.#verdicts, value, () => new Map<Schema, readonly Problem[]>());
    return cached(verdicts, schema, () => this.#find(schema, value));
  }

  #find(schema: Schema, value: unknown): readonly Problem[] {
    const validate = cached(this.#compiled, schema, () => this.#ajv.compile(this.#forAjv(resolve(schema, this.table))));
    if (validate(value)) return NONE;
    const errors = (validate.errors ?? []).slice(0, MAX_PROBLEMS);
    return errors.flatMap((error) => explain(error, value)).slice(0, MAX_PROBLEMS);
  }

  /** The schema with a `check` keyword for whatever Ajv would do wrongly, slowly or too early. */
  #forAjv(schema: Schema): SchemaObject {
    if (schema.$ref !== undefined) {
      const target = resolve(schema, this.table);
      return { check: (value: unknown) => this.problems(target, value) };
    }
    const { anyOf, oneOf, enum: values, const: only, uniqueItems, ...rest } = relaxOneOf(schema, this.table);
    const checks: Check[] = [];
    if (anyOf) checks.push((value) => this.#union(anyOf, value, false));
    if (oneOf) checks.push((value) => this.#union(oneOf, value, true));
    // Ajv's own comparison throws on a key named `valueOf`, and takes quadratic time for `uniqueItems`.
    if (values) checks.push(among(values));
    if (only !== undefined) checks.push(among([only]));
    if (uniqueItems) checks.push(unique);
    if (schema.format === "byte" || schema.format === "binary") checks.push(validBase64);

    const node: SchemaObject = mapChildren(rest, (child) => this.#forAjv(child) as Schema);
    if (schema.filled) node.required = [...(schema.required ?? []), ...schema.filled];
    const types = typesOf(schema);
    if (types.includes("integer") && !types.includes("number")) checks.push(safeInteger);
    if (checks.length > 0) node.check = (value: unknown) => checks.flatMap((check) => check(value));
    if (!types.includes("integer") && !types.includes("number")) return node;
    // To Ajv a bigint is no number, so it takes a branch of its own.
    const bigCheck: Check = (value) => [withinBounds(schema), ...checks].flatMap((check) => check(value));
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    return { if: { check: isBigint }, then: { check: bigCheck }, else: node };
  }

  #union(branches: readonly Schema[], value: unknown, exclusive: boolean): readonly Problem[] {
    if (!exclusive && branches.some((branch) => this.accepts(branch, value))) return NONE;
    const found = branches.map((branch) => this.problems(branch, value));
    const fitting = branches.filter((_, index) => found[index]?.length === 0);
    if (fitting.length === 0) return closestProblems(found, value);
    if (fitting.length === 1 || !isRecord(value)) return NONE;
    const forms = fitting.map((branch) => resolve(branch, this.table).required?.join(" with "));
    return problem(`may have only one of: ${clip(forms.join("; "), 300)}.`);
  }
}

function explain(error: ErrorObject, root: unknown): Problem[] {
  // These only sum up the errors before them.
  if (error.keyword === "if" || error.keyword === "propertyNames") return [];
  const path: (string | number)[] = [];
  let value = root;
  for (const part of error.instancePath.split("/").slice(1)) {
    const key = part.replaceAll("~1", "/").replaceAll("~0", "~");
    path.push(Array.isArray(value) ? Number(key) : key);
    value = own(value as Record<string, unknown>, key);
  }
  const found =
    error.keyword === "check" ? (error.schema as Check)(error.data) : [tooPrecise(error) ?? describeError(error)];
  const { propertyName } = error;
  return found.map((inner) =>
    propertyName === undefined
      ? { ...inner, path: [...path, ...inner.path] }
      : { path: [...path, propertyName], text: `has a name that ${inner.text}` },
  );
}

function tooPrecise({ keyword, schema, data }: ErrorObject): Problem | undefined {
  if (keyword !== "type" || ![schema].flat().includes("number") || typeof data !== "string" || !losesDigits(data))
    return undefined;
  return {
    path: [],
    text: "has more digits than a number can hold. If that is acceptable, round it to 15 significant digits.",
  };
}

function among(values: readonly unknown[]): Check {
  const allowed = new Set(values.map(canonical));
  return (value) =>
    allowed.has(canonical(value)) || (typeof value === "bigint" && allowed.has(`"${value}"`))
      ? NONE
      : [wrongValue(values, value)];
}

const unique: Check = (value) =>
  Array.isArray(value) && new Set(value.map(canonical)).size < value.length
    ? problem("must not repeat an item.")
    : NONE;

const NOT_BIGINT = problem("is no bigint.");
const isBigint: Check = (value) => (typeof value === "bigint" ? NONE : NOT_BIGINT);

const safeInteger: Check = (value) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) ? problem(UNSAFE_INTEGER) : NONE;

function withinBounds({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }: Schema): Check {
  return (given) => {
    const value = given as bigint;
    // A bound this large was rounded when it was read, so the value is rounded in the same way.
    const rounded = Number(value);
    if (minimum !== undefined && rounded < minimum) return problem(`must be >= ${minimum}.`);
    if (maximum !== undefined && rounded > maximum) return problem(`must be <= ${maximum}.`);
    if (exclusiveMinimum !== undefined && value <= exclusiveMinimum) return problem(`must be > ${exclusiveMinimum}.`);
    if (exclusiveMaximum !== undefined && value >= exclusiveMaximum) return problem(`must be < ${exclusiveMaximum}.`);
    const isOff = multipleOf && Number.isInteger(multipleOf) && value % BigInt(multipleOf) !== 0n;
    return isOff ? problem(`must be multiple of ${multipleOf}.`) : NONE;
  };
}

/** Node's decoder skips what it cannot read, which would send other bytes than were meant. */
const validBase64: Check = (value) => {
  if (!isRecord(value) || typeof value.base64 !== "string") return NONE;
  const digits = value.base64.replace(/\s/g, "").replace(/={1,2}$/, "");
  return /[^\w+/-]/.test(digits) || digits.length % 4 === 1 ? [{ path: ["base64"], text: "is not base64." }] : NONE;
};
