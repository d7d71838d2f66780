import { createRequire } from "node:module";
import type * as Yaml from "js-yaml";
import { cached } from "../values.js";
import { MAX_ALIASED_VALUES, MAX_NESTING } from "./limits.js";

/** Loaded on first use, since many projects have only JSON. */
const yaml = () => createRequire(import.meta.url)("js-yaml") as typeof Yaml;

const survives = (text: string): boolean => String(Number(text)) === text;

/** Which decimals are numbers, in each kind of file. The others stay text, as they are written. */
const DECIMALS = {
  /** In specs and the operator's files, `1.10` may be a version, until a schema's type says that it is a number. */
  spelled: survives,
  /** In the overrides and in tools files, `1.50` is a number. */
  settings: (text: string) => Number.isFinite(Number(text)),
};

export type YamlKind = keyof typeof DECIMALS;

function schemaOf(kind: YamlKind): Yaml.Schema {
  const { CORE_SCHEMA, Type } = yaml();
  const numberType = (tag: string, accepts: (text: string) => boolean) =>
    new Type(`tag:yaml.org,2002:${tag}`, {
      kind: "scalar",
      resolve: (text: string | null) => text !== null && /^[-+.\d]/.test(text) && accepts(text),
      construct: Number,
    });
  return CORE_SCHEMA.extend({
    implicit: [
      // `007` and 9007199254740993 stay text: as numbers they would be sent as something else.
      numberType("int", (text) => survives(text) && Number.isSafeInteger(Number(text))),
      numberType("float", (text) => /[.e]/i.test(text) && DECIMALS[kind](text)),
      new Type("tag:yaml.org,2002:merge", { kind: "scalar", resolve: (text) => text === "<<" }),
    ],
  });
}

const schemas = new Map<YamlKind, Yaml.Schema>();

export function loadYaml(text: string, kind: YamlKind, options?: Yaml.LoadOptions): unknown {
  // The parser counts a level for a scalar too, and two for a flow collection inside a block.
  const limits = { maxDepth: MAX_NESTING + 3, maxTotalMergeKeys: MAX_ALIASED_VALUES };
  const schema = cached(schemas, kind, () => schemaOf(kind));
  const documents = yaml().loadAll(text, null, { ...limits, schema, ...options });
  // A stray `---` begins a document that holds nothing.
  const [first = documents[0], ...others] = documents.filter((document) => document !== null);
  if (others.length === 0) return first;
  throw new (yaml().YAMLException)("expected a single document in the stream, but found more");
}

export const isYamlError = (error: unknown): error is Yaml.YAMLException => error instanceof yaml().YAMLException;
