import { mapValues } from "../../util/json.js";
import type { ObjectSchema } from "./schema.js";

/** It forbids nothing, and an API that says it of one name says it of each. */
const ANY_CASE = / The \w+ is (?:not case[ -]sensitive|case[ -]insensitive)\.$/;

/** An input without the remarks that cannot change what a model sends. */
export function withoutRemarks<S extends ObjectSchema>(input: S): S {
  const properties = mapValues(input.properties, (argument) => {
    const { description } = argument;
    return description?.endsWith("sensitive.")
      ? { ...argument, description: description.replace(ANY_CASE, "") }
      : argument;
  });
  return { ...input, properties };
}
