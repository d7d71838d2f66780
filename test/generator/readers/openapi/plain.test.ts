import fc from "fast-check";
import { expect, test } from "vitest";
import { built } from "../../../helpers/project.js";
import { reply, shop } from "../../specs.js";

const optional = (fields) => fc.record(fields, { requiredKeys: ["type"] });
const notes = {
  description: fc.constantFrom("A thing.", "<b>Bold</b>", ""),
  nullable: fc.constantFrom(true, false, "true"),
  deprecated: fc.boolean(),
  example: fc.constantFrom("a", 1, [1], { a: 1 }, null),
};
const { schema } = fc.letrec((tie) => ({
  schema: fc.oneof(
    { maxDepth: 3 },
    optional({
      ...notes,
      type: fc.constantFrom("string", "integer", "boolean"),
      format: fc.constantFrom("date", "int64"),
      enum: fc.constantFrom(["a", "b", "a"], [1], []),
      default: fc.constantFrom("a", "1"),
      readOnly: fc.boolean(),
    }),
    optional({
      ...notes,
      type: fc.constantFrom("object", "array"),
      title: fc.constantFrom("Thing", "A thing that has parts"),
      properties: fc.dictionary(fc.constantFrom("a", "b"), tie("schema")),
      required: fc.constantFrom(["a"], ["c"], true),
      items: fc.oneof(tie("schema"), fc.constantFrom(null, true, [{ type: "string" }])),
    }),
  ),
}));

/** An unknown key takes a schema off the short cuts. */
const marked = (key, value) => (key !== "example" && typeof value?.type === "string" ? { ...value, "x-a": 1 } : value);

test("a plain schema converts as one that has to be merged", async () => {
  const operations = Object.fromEntries(
    fc.sample(schema, { seed: 7, numRuns: 300 }).map((one, index) => {
      const requestBody = { content: { "application/json": { schema: one } } };
      return [`POST /a${index}`, { requestBody, responses: reply(one) }];
    }),
  );
  const plain = await built(shop(operations));
  const merged = await built(shop(JSON.parse(JSON.stringify(operations, marked))));
  expect(plain.catalog.tools).toHaveLength(300);
  expect(plain.catalog).toEqual(merged.catalog);
});
