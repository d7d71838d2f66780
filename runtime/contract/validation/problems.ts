import type { ErrorObject } from "ajv";
import { own } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { didYouMean } from "../../util/suggest.js";
import { clip, listOf } from "../../util/text.js";
import { canonical } from "../../util/values.js";
import type { Schema } from "../schema/schema.js";

/** One thing wrong with a value. Its text never repeats the value, which may be sensitive. */
export interface Problem {
  path: readonly (string | number)[];
  /** Follows the path: "must be an integer". */
  text: string;
  /** The types or the values that would do, where the problem is just that. */
  types?: readonly string[];
  values?: readonly unknown[];
}

const MAX_SHOWN = 12;

export function formatProblems(problems: readonly Problem[]): string {
  const lines = [...new Set(problems.map(({ path, text }) => `${clip(formatPath(path), 200) || "arguments"} ${text}`))];
  const more = lines.length > MAX_SHOWN ? ["There are more problems."] : [];
  return [...lines.slice(0, MAX_SHOWN), ...more].join(" ");
}

const withArticle = (type: string) => (type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`);

function typeOf(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (typeof value === "number" && !Number.isInteger(value)) return "fraction";
  return typeof value === "bigint" ? "number" : typeof value;
}

export const UNSAFE_INTEGER = "is too large to be exact as a number. Pass its digits as a string.";

function wrongType(types: readonly string[], value: unknown): Problem {
  if (types.includes("string") && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    return { path: [], types, text: UNSAFE_INTEGER };
  }
  const advice = value === null ? " Leave it out if it has no value." : "";
  return {
    path: [],
    types,
    text: `must be ${listOf(types.map(withArticle), "or")}, not ${withArticle(typeOf(value))}.${advice}`,
  };
}

export function wrongValue(values: readonly unknown[], value: unknown): Problem {
  const choices = [...new Set(values.map((choice) => clip(canonical(choice), 80)))];
  const words = values.filter((choice) => typeof choice === "string");
  const advice = typeof value === "string" && choices.length > 1 ? didYouMean(value, words) : "";
  return { path: [], values, text: `must be ${listOf(choices, "or")}.${advice}` };
}

const FORMAT_EXAMPLES: Readonly<Record<string, string>> = {
  date: "a date such as 2025-07-08",
  "date-time": "an RFC 3339 time such as 2025-07-08T09:30:00Z",
  uuid: "a UUID",
};

/** Words for an error of one of Ajv's own keywords, with a path from the value that it is about. */
export function describeError({ keyword, params, message, data, parentSchema }: ErrorObject): Problem {
  const schema = (parentSchema ?? {}) as Schema;
  if (keyword === "type") {
    const problem = wrongType([params.type].flat(), data);
    const example = own(FORMAT_EXAMPLES, schema.format ?? "");
    return example && data !== null ? { ...problem, text: `${problem.text} Give ${example}.` } : problem;
  }
  if (keyword === "required") return { path: [params.missingProperty], text: "is required." };
  if (keyword === "format") return { path: [], text: `must be ${FORMAT_EXAMPLES[params.format]}.` };
  if (keyword === "additionalProperties") {
    const known = Object.keys(schema.properties ?? {});
    const advice =
      didYouMean(params.additionalProperty, known) ||
      (known.length > 0 ? ` Use only ${listOf(known, "and")}.` : " Leave it out.");
    return { path: [params.additionalProperty], text: `is unknown.${advice}` };
  }
  if (keyword === "not") return { path: [], text: "has a form that is not allowed here." };
  return { path: [], text: `${message?.replace("NOT", "not")}.` };
}

/** Of the problems with each branch of a union, those of the branch that the value was most likely meant for. */
export function closestProblems(branches: readonly (readonly Problem[])[], value: unknown): readonly Problem[] {
  const atRoot = (problems: readonly Problem[]) => problems.filter(({ path }) => path.length === 0);
  const typed = branches.filter((problems) => !atRoot(problems).some(({ types }) => types));
  if (typed.length === 0) {
    return [wrongType([...new Set(atRoot(branches.flat()).flatMap(({ types }) => types ?? []))], value)];
  }
  if (typed.length === 1) return typed.flat();

  // A wrong constant, in the value or in a field such as `type`, says that another branch was meant.
  const tagsOf = (problems: readonly Problem[]) => problems.filter(({ path, values }) => values && path.length <= 1);
  for (const { path } of tagsOf(typed[0] ?? [])) {
    const tags = typed.map((problems) => tagsOf(problems).find((tag) => tag.path[0] === path[0]));
    if (tags.includes(undefined)) continue;
    const given = path[0] === undefined ? value : (value as Record<string, unknown>)[path[0]];
    return [{ ...wrongValue([...new Set(tags.flatMap((tag) => tag?.values ?? []))], given), path }];
  }
  const distance = (problems: readonly Problem[]) =>
    problems.reduce((sum, { path, values }) => sum + (values?.length === 1 && path.length <= 1 ? 1000 : 1), 0);
  const least = Math.min(...typed.map(distance));
  const closest = typed.filter((problems) => distance(problems) === least);
  const options = [...new Set(closest.map((problems) => problems.map(inWords).join(" ")))];
  if (options.length === 1) return closest[0] ?? [];
  const shown = options.slice(0, 5).map((option, index) => `(${index + 1}) ${clip(option, 160)}`);
  return [{ path: [], text: `fits none of its forms. Fix one of these: ${shown.join(" ")}` }];
}

const inWords = ({ path, text }: Problem) => `${formatPath(path) || "it"} ${text}`;
