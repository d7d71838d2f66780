import { createRequire } from "node:module";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { build } from "../../generator/build/build.js";
import { createReach } from "../../runtime/index.js";
import { anthropic, defineTools, gemini, openai, openaiResponses } from "../../runtime/integrations/providers/index.js";
import { installNpm } from "../servers/support/install.js";
import { corpus, corpusFolders } from "./checks.js";
import {
  anthropicBudgetComplaints,
  anthropicComplaints,
  geminiComplaints,
  openaiComplaints,
} from "./provider-rules.js";

const { toStrictJsonSchema } = createRequire(`${await installNpm("providers")}/`)("openai/lib/transform");
const ajv = new Ajv2020();

const folders = ["openapi", "proto", "graphql", "retrieval"].flatMap((kind) =>
  corpusFolders(kind).map((folder) => `${kind}/${folder}`),
);

test.each(folders)("every tool of %s passes each provider's rules", async (folder) => {
  const reach = createReach({ catalog: (await build({ specs: corpus(folder) })).catalog, store: ":memory:" });
  const tools = reach.list({}, { all: true, builtins: true });
  await reach.close();
  expect(tools.filter((tool) => !tool.builtin)).not.toEqual([]);
  const complaints = [];
  const check = (name, schema, found) => {
    if (!ajv.validateSchema(schema)) found.push(ajv.errorsText());
    complaints.push(...found.map((complaint) => `${name}: ${complaint}`));
  };

  const chat = defineTools(openai, tools, { strict: true });
  const functions = chat.definitions.map((definition) => definition.function);
  for (const each of [...functions, ...defineTools(openaiResponses, tools).definitions]) {
    check(`openai ${each.name}`, each.parameters, openaiComplaints(each));
    // OpenAI's own transform finds nothing to refuse, and nothing to mend.
    if (each.strict) expect(toStrictJsonSchema(each.parameters), each.name).toEqual(each.parameters);
  }
  // Each tool in a request of its own, so that the budget hides no strict form.
  const alone = tools.flatMap((tool) => defineTools(anthropic, [tool], { strict: true }).definitions);
  const together = defineTools(anthropic, tools, { strict: true }).definitions;
  for (const each of [...alone, ...together])
    check(`anthropic ${each.name}`, each.input_schema, anthropicComplaints(each));
  complaints.push(...anthropicBudgetComplaints(together));
  for (const each of defineTools(gemini, tools).definitions) {
    check(`gemini ${each.name}`, each.parametersJsonSchema, geminiComplaints(each));
  }
  expect(complaints).toEqual([]);
  expect(chat.strict.size).toBeGreaterThan(0);
});
