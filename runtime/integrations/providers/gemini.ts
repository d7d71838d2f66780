import type { CallResult } from "../../contract/result.js";
import { childrenOf, reachableNames, refName, type Schema, type SchemaTable } from "../../contract/schema/schema.js";
import { isRecord } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { type Input, rewrite, withOnly } from "./keywords.js";
import { plainSchema } from "./plain.js";
import { callOf, isNaturalEnd, type ParametersSchema, type Provider, parametersOf, recordsIn } from "./provider.js";

export type GeminiDeclaration = { name: string; description: string; parametersJsonSchema: ParametersSchema };
export type GeminiResults = {
  role: "user";
  parts: { functionResponse: { id?: string; name: string; response: Record<string, unknown> } }[];
};

/** Item counts are documented too, but Gemini refuses a request in which they add up to much. */
const KEYWORDS = new Set<keyof Schema>([
  "type",
  "format",
  "items",
  "prefixItems",
  "minimum",
  "maximum",
  "anyOf",
  "properties",
  "additionalProperties",
  "required",
]);

function geminiSchema(input: Input): Input {
  const table = input.$defs ?? {};
  const { $defs = {}, ...root } = rewrite(plainSchema(input), (schema) => simplify(schema, table));
  const used = [...reachableNames([root], $defs)].map((name) => [name, $defs[name]]);
  return used.length === 0 ? root : { ...root, $defs: Object.fromEntries(used) };
}

function simplify(schema: Schema, table: SchemaTable): Schema {
  if (schema.$ref !== undefined) {
    // Nothing may stand beside a reference.
    const { $ref, description } = schema;
    return description === undefined ? { $ref } : { description, anyOf: [{ $ref }] };
  }
  return withOnly({ ...schema, ...requiredOf(schema, table) }, table, KEYWORDS);
}

/** Gemini wants each required field declared, and a cycle only through optional ones. */
function requiredOf({ required, properties = {} }: Schema, table: SchemaTable): Schema {
  if (required === undefined) return {};
  const isCyclic = (name: string) => reachableNames([table[name] ?? {}], table).has(name);
  const entersCycle = ({ properties: _, ...field }: Schema): boolean =>
    field.$ref === undefined ? childrenOf(field).some(entersCycle) : isCyclic(refName(field.$ref));
  return {
    required: required.filter((name) => Object.hasOwn(properties, name) && !entersCycle(properties[name] ?? {})),
  };
}

const callsIn = (reply: unknown) =>
  recordsIn(readPath(readPath(reply, ["candidates", 0, "content"]) ?? reply, ["parts"]))
    .map((part) => part.functionCall)
    .filter(isRecord);

/** Gemini takes a `$ref` key in a result for the name of an attached file, so such a result goes as JSON text. */
function withoutReferences(result: CallResult): CallResult | string {
  const text = JSON.stringify(result);
  return text.includes('"$ref":') ? text : result;
}

/** `generateContent`. The definitions are one tool's `functionDeclarations`. */
export const gemini: Provider<GeminiDeclaration, GeminiResults> = {
  name: "Gemini",
  maxTools: 512,
  define: ({ name, description, input }) => ({
    name,
    description,
    parametersJsonSchema: parametersOf(geminiSchema(input)),
  }),
  parse: (reply) => callsIn(reply).map((call) => callOf(call.id, call.name, call.args)),
  isFinished: (reply) =>
    isNaturalEnd(readPath(reply, ["candidates", 0, "finishReason"])) &&
    !callsIn(reply).some(({ willContinue }) => willContinue),
  format(answered) {
    const parts = answered.map(({ id, name, result }) => ({
      functionResponse: {
        ...(id && { id }),
        name,
        response: { [result.ok ? "output" : "error"]: withoutReferences(result) },
      },
    }));
    return parts.length === 0 ? [] : [{ role: "user", parts }];
  },
};
