import { build } from "esbuild";
import { expect, test } from "vitest";
import { langchainTools } from "../../../runtime/integrations/frameworks/langchain.js";
import { openaiAgentsTools } from "../../../runtime/integrations/frameworks/openai-agents.js";
import { repository } from "../../helpers/project.js";
import { integer, object, setUp, string, write } from "../support.js";

test.each(["ai-sdk", "langchain", "openai-agents"])("reach-gen/%s imports nothing from Node", async (name) => {
  const { outputFiles } = await build({
    entryPoints: [repository(`dist/runtime/integrations/frameworks/${name}.js`)],
    external: ["ai", "@langchain/core"],
    bundle: true,
    write: false,
    format: "esm",
    platform: "browser",
    logLevel: "silent",
  });
  expect(outputFiles[0].text).not.toMatch(/\bprocess\./);
});

async function langChainSchema(properties, schemas) {
  const { reach } = await setUp([write("put", properties)], { schemas });
  return langchainTools(reach, {})[0].schema;
}
const ref = (name) => ({ $ref: `#/$defs/${name}` });

test("LangChain's schemas have no reference, and only what Gemini reads", async () => {
  const description = "x".repeat(300);
  const Node = object({ id: { ...string, description }, next: ref("Node") });
  const schema = await langChainSchema(
    {
      from: ref("Node"),
      to: ref("Node"),
      note: { type: ["string", "null"] },
      id: { type: ["integer", "string"] },
      level: { ...integer, enum: [1, 2] },
      kind: { ...string, const: "a" },
      price: { type: "number", exclusiveMinimum: 0 },
    },
    { Node },
  );
  const node = object({
    id: Node.properties.id,
    next: { type: "object", description: expect.stringContaining("[folded]") },
  });
  expect(schema).toEqual({
    ...object({
      from: node,
      to: node,
      note: { ...string, nullable: true },
      id: { anyOf: [integer, string] },
      level: { ...integer, description: "(enum: [1,2])" },
      kind: { ...string, enum: ["a"] },
      price: { type: "number", description: "(exclusiveMinimum: 0)" },
    }),
    additionalProperties: false,
  });
});

test("parts that each use the next twice are copied only so far", async () => {
  const levels = Array.from({ length: 30 }, (_, at) => [
    `L${at}`,
    object({ a: ref(`L${at + 1}`), b: ref(`L${at + 1}`) }),
  ]);
  const text = JSON.stringify(
    await langChainSchema({ top: ref("L0") }, { ...Object.fromEntries(levels), L30: string }),
  );
  expect(text).not.toContain("$ref");
  expect(text.length).toBeLessThan(65_536);
});

test("alwaysApprove for one script is no yes to the writes of the next", async () => {
  const { reach, requests } = await setUp([write("refund", {}, { approval: "confirm" })]);
  const tool = openaiAgentsTools(reach, { user_id: "ann" }, { tools: "script" }).find(
    ({ name }) => name === "run_script",
  );
  const run = { isToolApproved: () => true };
  const result = await tool.invoke(run, JSON.stringify({ code: "await tools.refund({});" }), {
    toolCall: { callId: "next" },
  });
  expect([JSON.parse(result).error?.code, requests]).toEqual(["approval_required", []]);
});
