import { CORE_SCHEMA, type LoadOptions, load, type Schema, Type } from "js-yaml";
import { MAX_ALIASED_VALUES, MAX_NESTING } from "./limits.js";

function numberType(tag: string, accepts: (text: string) => boolean): Type {
  return new Type(`tag:yaml.org,2002:${tag}`, {
    kind: "scalar",
    resolve: (text: string | null) => text !== null && /^[-+.\d]/.test(text) && accepts(text),
    construct: Number,
  });
}

const survives = (text: string): boolean => String(Number(text)) === text;
// `007` and 9007199254740993 stay text: as numbers they would be sent as something else.
const integer = numberType("int", (text) => survives(text) && Number.isSafeInteger(Number(text)));
const merge = new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" });
const withFloats = (accepts: (text: string) => boolean): Schema =>
  CORE_SCHEMA.extend({
    implicit: [integer, numberType("float", (text) => /[.e]/i.test(text) && accepts(text)), merge],
  });

/** For specs, where `1.10` may be a version: it stays text until a schema's type says that it is a number. */
export const SPEC_YAML = withFloats(survives);
/** For Reach's own files, where `1.50` is a number. */
export const SETTINGS_YAML = withFloats((text) => Number.isFinite(Number(text)));
/** For the operator's files, whose values are arguments and ids: a decimal stays text, as it is written. */
export const OPERATOR_YAML = withFloats(() => false);

export function loadYaml(text: string, options: LoadOptions): unknown {
  // The parser counts a level for a scalar too, and two for a flow collection inside a block.
  const limits = { maxDepth: MAX_NESTING + 3, maxTotalMergeKeys: MAX_ALIASED_VALUES };
  return load(text, { ...limits, ...options });
}
