import { expect, test } from "vitest";
import { createToolkit, openai } from "../../../runtime/integrations/providers/index.js";
import { read, setUp } from "../support.js";

test.each([
  [{ pattern: "^\\d{16}$" }, { pattern: "^[0-9]{16}$" }],
  [{ pattern: "^[\\w-]+\\.txt$" }, { pattern: "^[A-Za-z0-9_-]+\\.txt$" }],
  [{ pattern: "\\d+" }, { description: "(pattern: \\d+)" }],
  [{ pattern: "^a\\sb$" }, { description: "(pattern: ^a\\sb$)" }],
  [{ pattern: "^[a\\-z]$" }, { description: "(pattern: ^[a\\-z]$)" }],
  [{ pattern: "^a{1,3000}$" }, { description: "(pattern: ^a{1,3000}$)" }],
  [
    { minLength: 1, maxLength: 5000 },
    { minLength: 1, description: "(maxLength: 5000)" },
  ],
  [
    { minimum: 0, maximum: 2 ** 63 },
    { minimum: 0, description: "(maximum: 9223372036854776000)" },
  ],
])("Chat Completions gets %j as %j, which a grammar can hold", async (given, listed) => {
  const type = "minimum" in given ? "integer" : "string";
  const { reach } = await setUp([read("get", { id: { type, ...given } })]);
  expect(createToolkit(openai, reach, {}).definitions[0].function.parameters.properties.id).toEqual({
    type,
    ...listed,
  });
});
