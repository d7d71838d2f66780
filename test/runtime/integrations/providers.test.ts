import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, test } from "vitest";
import { mcpTool } from "../../../runtime/integrations/mcp/index.js";
import {
  anthropic,
  createToolkit,
  defineTools,
  gemini,
  openai,
  openaiResponses,
} from "../../../runtime/integrations/providers/index.js";
import { withoutPlaceholders } from "../../../runtime/integrations/providers/placeholders.js";
import { completion } from "../../helpers/model.js";
import { project } from "../cli/command.js";
import { catalogOf, integer, object, read, setUp, string, write } from "../support.js";

const nullable = { type: ["string", "null"] };
const listed = (input, name = "t") => ({ name, description: "d", input });
const strictOf = (input) => defineTools(openai, [listed(input)], { strict: true }).definitions[0].function;
const many = (count, ...rest) => Array.from({ length: count }, (_, index) => read(`t${index}`, ...rest));

async function strictCall(tool, args, options) {
  const { reach, bodies } = await setUp([tool], options);
  const toolkit = createToolkit(openai, reach, {}, { strict: true });
  const [{ content }] = await toolkit.answer(completion([[tool.name, args]]));
  return { strict: toolkit.definitions[0].function.strict, result: JSON.parse(content), sent: bodies() };
}

test("placeholders are removed at every depth, and nothing else changes", async () => {
  const line = { $ref: "#/$defs/Line" };
  const schemas = { Line: object({ sku: { ...string, description: "x".repeat(300) }, note: string }) };
  const tool = write("put", {
    a: string,
    big: integer,
    one: line,
    either: { anyOf: [string, { type: "array", items: line }] },
  });
  const args = '{"a":null,"big":9007199254740993,"one":{"sku":null,"note":null},"either":[{"sku":"s","note":null}]}';
  expect(await strictCall(tool, args, { schemas })).toMatchObject({
    strict: true,
    sent: ['{"big":9007199254740993,"one":{},"either":[{"sku":"s"}]}'],
  });
});

test("a null that the spec allows is sent, and the tool is strict only if it can mean nothing else", async () => {
  const args = { note: null };
  const sent = ['{"note":null}'];
  expect(await strictCall(write("put", { note: nullable }), args)).toMatchObject({ strict: false, sent });
  expect(await strictCall(write("put", { note: nullable }, { required: ["note"] }), args)).toMatchObject({
    strict: true,
    sent,
  });
});

test("what strict form cannot express is said in words, and enforced", async () => {
  const tool = write("put", { code: { ...string, maxLength: 2, pattern: "^(?!x)" } });
  expect(strictOf(tool.input).parameters.properties.code).toEqual({
    type: ["string", "null"],
    description: "(pattern: ^(?!x); maxLength: 2)",
  });
  expect(await strictCall(tool, { code: "abc" })).toMatchObject({
    result: { error: { code: "invalid_arguments" } },
    sent: [],
  });
});

test.each([
  ["a map", { type: "object", additionalProperties: string }],
  ["a free object", { type: "object" }],
  ["any value", {}],
  ["a tuple", { type: "array", prefixItems: [string], items: integer }],
  ["a cycle", { $ref: "#/$defs/Node" }],
  ["too many enum values", { type: "integer", enum: [...Array(1001).keys()] }],
  ["a null in one branch only", { anyOf: [object({ x: nullable }, { required: ["x"] }), object({ x: string })] }],
])("a tool with %s is not strict", (_, field) => {
  const $defs = { Node: object({ next: { $ref: "#/$defs/Node" } }) };
  expect(strictOf(object({ field }, { required: ["field"], $defs })).strict).toBe(false);
});

test("every value can be said in strict form, and comes back as it was", () => {
  // A schema, a value of it, and that value as a strict model writes it.
  const { record } = fc.letrec((tie) => ({
    any: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom([string, "s", "s"], [nullable, null, null], [{ enum: [1, "a"] }, 1, 1]),
      tie("record"),
      tie("any").map(([items, value, said]) => [{ type: "array", items }, [value], [said]]),
      tie("any").map(([schema, ...rest]) => [{ anyOf: [integer, schema] }, ...rest]),
    ),
    record: fc
      .array(fc.tuple(tie("any"), fc.constantFrom("required", "given", "absent")), { maxLength: 3 })
      .map((fields) => {
        const pick = (of) =>
          Object.fromEntries(fields.map((field, at) => [`f${at}`, of(...field)]).filter(([, v]) => v !== undefined));
        const required = Object.keys(pick((_, how) => (how === "required" ? true : undefined)));
        return [
          object(
            pick(([schema]) => schema),
            { required, additionalProperties: false },
          ),
          pick(([, value], how) => (how === "absent" ? undefined : value)),
          pick(([, , said], how) => (how === "absent" ? null : said)),
        ];
      }),
  }));
  const ajv = new Ajv2020({ strict: false });
  const property = fc.property(record, ([input, value, said]) => {
    const { strict, parameters } = strictOf(input);
    fc.pre(strict);
    expect(ajv.validate(parameters, said)).toBe(true);
    expect(withoutPlaceholders(input, said)).toEqual(value);
  });
  fc.assert(property, { seed: 6, numRuns: 150 });
});

test.each([
  ["tools", {}, [], 20],
  ["optional fields", { a: string, b: string }, [], 12],
  ["unions", { a: nullable }, ["a"], 16],
])("Anthropic's budget of %s holds for the whole request", (_, properties, required, count) => {
  const tools = many(30, properties, { required });
  expect(defineTools(anthropic, tools, { strict: true }).strict.size).toBe(count);
});

test("Gemini gets only its own keywords, and no required cycle", () => {
  const node = { $ref: "#/$defs/Node" };
  const input = object(
    {
      level: { type: "integer", enum: [1, 2] },
      ids: { type: "array", maxItems: 1000 },
      tree: { ...node, description: "A tree." },
    },
    { $defs: { Node: object({ id: { const: "n" }, next: node }, { required: ["id", "next"] }) } },
  );
  expect(defineTools(gemini, [listed(input)]).definitions[0].parametersJsonSchema).toEqual({
    type: "object",
    properties: {
      level: { type: "integer", description: "(enum: [1,2])" },
      ids: { type: "array", items: {}, description: "(maxItems: 1000)" },
      tree: { description: "A tree.", anyOf: [node] },
    },
    $defs: { Node: object({ id: { enum: ["n"] }, next: node }, { required: ["id"] }) },
  });
});

test("too many tools are refused, and by default are searched", async () => {
  const { reach } = await setUp(many(130));
  expect(() => createToolkit(openai, reach, {}, { tools: "all" })).toThrow(
    /^OpenAI Chat takes at most 128 tools in a request, and these are 13\d\. Use search mode, or offer fewer\.$/,
  );
  expect(createToolkit(gemini, reach, {}).definitions.map(({ name }) => name)).toContain("search_tools");
});

test("a reply with no call needs no answer", async () => {
  const { reach } = await setUp(many(1));
  for (const provider of [openai, anthropic, gemini]) {
    for (const reply of [completion("Hi."), null, "text"])
      expect(await createToolkit(provider, reach, {}).answer(reply)).toEqual([]);
  }
});

const TAGS = { tags: ["vip"] };
const replies = {
  openai: (finish_reason, more) => ({
    choices: [{ finish_reason, message: { ...completion([["tag", TAGS]]).choices[0].message, ...more } }],
  }),
  openaiResponses: (status, more) => ({
    status,
    output: [{ type: "function_call", call_id: "c", name: "tag", arguments: JSON.stringify(TAGS), ...more }],
  }),
  anthropic: (stop_reason) => ({ stop_reason, content: [{ type: "tool_use", id: "c", name: "tag", input: TAGS }] }),
  gemini: (finishReason, more) => ({
    candidates: [{ finishReason, content: { parts: [{ functionCall: { name: "tag", args: TAGS, ...more } }] } }],
  }),
};

test.each([
  ["openai", "tool_calls", [["length"], ["content_filter"], ["error"], ["abort"], ["stop", { refusal: "No." }]]],
  ["openaiResponses", "completed", [["incomplete"], ["failed"], ["cancelled"], [undefined, { status: "incomplete" }]]],
  ["anthropic", "tool_use", [["max_tokens"], ["refusal"], ["model_context_window_exceeded"], [null]]],
  ["gemini", "STOP", [["MAX_TOKENS"], ["SAFETY"], ["MALFORMED_FUNCTION_CALL"], [undefined, { willContinue: true }]]],
])("%s: only the calls of a finished reply are run", async (name, finished, unfinished) => {
  const { reach, bodies } = await setUp([write("tag", { tags: { type: "array", items: string } })]);
  const toolkit = createToolkit({ openai, openaiResponses, anthropic, gemini }[name], reach, {});
  for (const ending of unfinished) {
    expect(JSON.stringify(await toolkit.answer(replies[name](...ending)))).toContain("none of its calls was run");
  }
  expect(bodies()).toEqual([]);
  await toolkit.answer(replies[name](finished));
  expect(bodies()).toEqual(['{"tags":["vip"]}']);
});

test("Gemini gets a result with a $ref key as text", () => {
  const results = [{ id: 1 }, [{ owner: { $ref: "/users/1" } }]].map((data) => ({ ok: true, data, call_id: "c" }));
  const [{ parts }] = gemini.format(results.map((result) => ({ name: "t", result })));
  expect(parts.map((part) => part.functionResponse.response.output)).toEqual([results[0], JSON.stringify(results[1])]);
});

test.each([
  ...[
    "^\\p{L}+$",
    "^(?!x)",
    "(?<=a)b",
    "(?<year>\\d+)",
    "(a)\\1",
    "^[^]*$",
    "[\\w-.]",
    "[[:alpha:]]",
    "\\u{1F600}",
    "a++",
    "(?i)a",
    "\\Aa\\z",
  ].map((pattern) => [pattern, false]),
  ...["^[a-z0-9_.-]{1,64}$", "^(?:\\d+\\.)*\\d+$", "^\\(\\?\\\\p\\/[\\[\\-]$"].map((pattern) => [pattern, true]),
])("the pattern %s is sent as a pattern: %s", (pattern, isSent) => {
  const field = { ...string, pattern };
  const map = { type: "object", patternProperties: { [pattern]: string }, additionalProperties: false };
  const tool = listed(object({ list: { type: "array", items: field }, map }));
  const schemas = [
    // Chat Completions sends fewer still: see grammar.test.ts.
    isSent
      ? defineTools(openaiResponses, [tool]).definitions[0].parameters
      : defineTools(openai, [tool]).definitions[0].function.parameters,
    defineTools(anthropic, [tool]).definitions[0].input_schema,
    mcpTool(tool).inputSchema,
  ];
  for (const { properties } of schemas) {
    expect(properties.list.items).toEqual(isSent ? field : { ...string, description: `(pattern: ${pattern})` });
    expect(properties.map).toEqual(isSent ? map : { type: "object" });
  }
});

test("reach list prints each provider's form", async () => {
  const { reach } = project(catalogOf(many(129, { id: string }), "http://127.0.0.1"));
  const chat = await reach("list", "--format", "openai", "--strict");
  expect(chat.json()).toHaveLength(129);
  expect(chat.json()[0].function).toMatchObject({ strict: true, parameters: { required: ["id"] } });
  expect(chat.stderr).toMatch(/^129 of 129 tools are in strict form\.\nOpenAI Chat takes at most 128/);
  expect((await reach("list", "--format", "anthropic", "--tools", "search")).json()[0].name).toBe("search_tools");
  expect(await reach("list", "--strict")).toMatchObject({ status: 2, stdout: "" });
});
