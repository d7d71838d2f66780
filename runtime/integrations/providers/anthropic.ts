import { typesOf } from "../../contract/schema/schema.js";
import { readPath } from "../../util/path.js";
import type { Input } from "./keywords.js";
import { plainSchema } from "./plain.js";
import { callOf, isNaturalEnd, type ParametersSchema, type Provider, parametersOf, recordsIn } from "./provider.js";
import { allSchemas, STRICT_FORMATS, type StrictRules, strictSchema } from "./strict.js";

export type AnthropicTool = { name: string; description: string; input_schema: ParametersSchema; strict?: true };
export type AnthropicResults = {
  role: "user";
  content: { type: "tool_result"; tool_use_id: string; content: string; is_error: boolean }[];
};

const RULES: StrictRules = {
  placeholders: false,
  formats: [...STRICT_FORMATS, "uri"],
  keepsBound: (keyword, { minItems = 0 }) => keyword === "minItems" && minItems <= 1,
  // The SDK parses a call's input and rounds a long integer, so the model must be free to send it as text.
  loses: (schema) => /64$/.test(schema.format ?? "") && !typesOf(schema).includes("string"),
};

/** For all the strict tools of one request together. */
const BUDGET = { tools: 20, optional: 24, unions: 16 };

/** A tool that would overdraw the budget stays as it is, and a smaller one after it may still fit. */
function strictForms(): (input: Input) => Input | undefined {
  let left = BUDGET;
  return (input) => {
    const form = left.tools > 0 ? strictSchema(input, RULES) : undefined;
    if (form === undefined) return undefined;
    const after = { ...left, tools: left.tools - 1 };
    for (const schema of allSchemas(form)) {
      after.optional -= Object.keys(schema.properties ?? {}).filter((name) => !schema.required?.includes(name)).length;
      if (schema.anyOf || typesOf(schema).length > 1) after.unions--;
    }
    if (after.optional < 0 || after.unions < 0) return undefined;
    left = after;
    return form;
  };
}

export const anthropic: Provider<AnthropicTool, AnthropicResults> = {
  name: "Anthropic",
  strictForms,
  define: ({ name, description, input }, strict) => ({
    name,
    description,
    input_schema: parametersOf(strict ?? plainSchema(input)),
    ...(strict && { strict: true }),
  }),
  parse: (reply) =>
    recordsIn(readPath(reply, ["content"]) ?? reply)
      .filter(({ type }) => type === "tool_use")
      .map((block) => callOf(block.id, block.name, block.input)),
  isFinished(reply) {
    const reason = readPath(reply, ["stop_reason"]);
    // It is null until a stream has ended.
    return reason !== null && isNaturalEnd(reason);
  },
  format(answered) {
    const content = answered.map(({ id = "", result }) => ({
      type: "tool_result" as const,
      tool_use_id: id,
      content: JSON.stringify(result),
      is_error: !result.ok,
    }));
    return content.length === 0 ? [] : [{ role: "user", content }];
  },
};
