import type { ListedTool } from "../../core/listing.js";
import { readPath } from "../../util/path.js";
import { forGrammars } from "./grammar.js";
import type { Input } from "./keywords.js";
import { plainSchema } from "./plain.js";
import { callOf, isNaturalEnd, type ParametersSchema, type Provider, parametersOf, recordsIn } from "./provider.js";
import { allSchemas, STRICT_FORMATS, type StrictRules, strictSchema } from "./strict.js";

export interface OpenAIFunction {
  name: string;
  description: string;
  parameters: ParametersSchema;
  strict: boolean;
}

export type ChatTool = { type: "function"; function: OpenAIFunction };
export type ChatToolMessage = { role: "tool"; tool_call_id: string; content: string };
export type ResponsesTool = { type: "function" } & OpenAIFunction;
export type ResponsesOutput = { type: "function_call_output"; call_id: string; output: string };

const RULES: StrictRules = {
  placeholders: true,
  formats: STRICT_FORMATS,
  keepsBound: (keyword) => !["minLength", "maxLength", "uniqueItems"].includes(keyword),
};

const LIMITS = { enumValues: 1000, characters: 120_000, longEnum: { values: 250, characters: 15_000 } };

function withinLimits(input: Input): boolean {
  const schemas = allSchemas(input);
  const enums = schemas.map((schema) => schema.enum ?? []);
  const names = schemas.flatMap((schema) => Object.keys(schema.properties ?? {}));
  const { values, characters } = LIMITS.longEnum;
  return (
    enums.flat().length <= LIMITS.enumValues &&
    [names, ...enums].flat().join("").length <= LIMITS.characters &&
    enums.every((each) => each.length <= values || each.join("").length <= characters)
  );
}

function strictForm(input: Input): Input | undefined {
  const form = strictSchema(input, RULES);
  return form && withinLimits(form) ? form : undefined;
}

/** `strict` is always set, because Responses takes its absence for a yes. */
const functionOf = (
  { name, description, input }: ListedTool,
  strict?: Input,
  adapt = (schema: Input) => schema,
): OpenAIFunction => ({
  name,
  description,
  parameters: parametersOf(adapt(strict ?? plainSchema(input))),
  strict: strict !== undefined,
});

/** Chat Completions, of OpenAI and of every compatible server. */
export const openai: Provider<ChatTool, ChatToolMessage> = {
  name: "OpenAI Chat",
  maxTools: 128,
  strictForms: () => strictForm,
  placeholders: true,
  define: (tool, strict) => ({ type: "function", function: functionOf(tool, strict, forGrammars) }),
  parse: (reply) =>
    recordsIn(readPath(readPath(reply, ["choices", 0, "message"]) ?? reply, ["tool_calls"]))
      .filter(({ type }) => type !== "custom")
      .map((call) => callOf(call.id, readPath(call, ["function", "name"]), readPath(call, ["function", "arguments"]))),
  isFinished(reply) {
    const choice = readPath(reply, ["choices", 0]);
    const refusal = readPath(readPath(choice, ["message"]) ?? reply, ["refusal"]);
    return !refusal && !readPath(choice, ["error"]) && isNaturalEnd(readPath(choice, ["finish_reason"]));
  },
  format: (answered) =>
    answered.map(({ id = "", result }) => ({ role: "tool", tool_call_id: id, content: JSON.stringify(result) })),
};

export const openaiResponses: Provider<ResponsesTool, ResponsesOutput> = {
  name: "OpenAI Responses",
  strictForms: () => strictForm,
  placeholders: true,
  define: (tool, strict) => ({ type: "function", ...functionOf(tool, strict) }),
  parse: (reply) =>
    recordsIn(readPath(reply, ["output"]) ?? reply)
      .filter(({ type }) => type === "function_call")
      .map((item) => callOf(item.call_id, item.name, item.arguments)),
  isFinished(reply) {
    const items = recordsIn(readPath(reply, ["output"]) ?? reply);
    const calls = items.filter(({ type }) => type === "function_call");
    const isRefused = items.some(({ content }) => recordsIn(content).some(({ type }) => type === "refusal"));
    return !isRefused && [reply, ...calls].every((part) => isNaturalEnd(readPath(part, ["status"])));
  },
  format: (answered) =>
    answered.map(({ id = "", result }) => ({
      type: "function_call_output",
      call_id: id,
      output: JSON.stringify(result),
    })),
};
