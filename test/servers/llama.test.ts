import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { build } from "../../generator/build/build.js";
import { createReach } from "../../runtime/index.js";
import { chatModel, runAgent } from "../../runtime/integrations/agent/index.js";
import { defineTools, openai } from "../../runtime/integrations/providers/index.js";
import { corpus } from "../corpus/checks.js";
import { read, scratch, setUp } from "../runtime/support.js";
import { SMOLLM2_TEMPLATE, startLlama } from "./support/llama.js";

const APIS = [
  ...["airflow", "box", "discord", "forgejo", "kubernetes", "openai", "twilio"].map((name) => `openapi/${name}`),
  ...["graphql/nais", "proto/etcd", "proto/temporal"],
];
const TOOLS_PER_API = Number(process.env.LLAMA_TOOLS_PER_API ?? 20);

async function llama() {
  const log = join(scratch(), "llama.log");
  const flags = ["--chat-template-file", SMOLLM2_TEMPLATE, "--log-file", log, "--parallel", "1"];
  const { endpoint, stop } = await startLlama("HuggingFaceTB/SmolLM2-135M-Instruct", flags);
  onTestFinished(stop);
  const model = (body) => {
    const fixed = { temperature: 0, tool_choice: "required", chat_template_kwargs: { short_prompt: true } };
    return chatModel({ endpoint, model: "smollm2", body: { ...fixed, ...body } });
  };
  // A grammar that it cannot parse is only logged, and the model then writes what it likes.
  return { model, droppedGrammars: () => readFileSync(log, "utf8").split("failed to parse grammar").length - 1 };
}

test("llama.cpp compiles the schemas of 200 sampled corpus tools, plain and strict", async () => {
  const { model, droppedGrammars } = await llama();
  const offer = (tools) => model({ max_tokens: 1 })({ messages: [{ role: "user", content: "Hi." }], tools });
  for (const api of APIS) {
    const reach = createReach({ catalog: (await build({ specs: corpus(api) })).catalog, store: ":memory:" });
    const all = reach.list({}, { all: true });
    await reach.close();
    const size = Math.min(TOOLS_PER_API, all.length);
    const [sample] = fc.sample(fc.shuffledSubarray(all, { minLength: size, maxLength: size }), {
      seed: 20,
      numRuns: 1,
    });
    expect(sample.length, api).toBeGreaterThanOrEqual(20);
    for (let at = 0; at < size; at += 20) {
      for (const strict of [false, true])
        await offer(defineTools(openai, sample.slice(at, at + 20), { strict }).definitions);
    }
    expect(droppedGrammars(), api).toBe(0);
  }

  // The same check does notice a schema as specs write it.
  const asWritten = (id) => [{ type: "function", function: { name: "a", parameters: { properties: { id } } } }];
  await expect(offer(asWritten({ type: "string", pattern: "[0-9]" }))).rejects.toThrow("Pattern must start with");
  await offer(asWritten({ type: "string", pattern: "^\\d+$" }));
  await expect.poll(droppedGrammars).toBe(1);
});

test("a real model's call reaches the upstream, and the server takes its result back", async () => {
  const { model, droppedGrammars } = await llama();
  const id = { type: "string", pattern: "^\\d{4}$" };
  const size = { type: "integer", minimum: -(2 ** 63), maximum: 2 ** 63 };
  const { reach, requests } = await setUp([read("get_order", { id, size }, { required: ["id"] })]);
  // The smallest model calls a tool only after examples.
  const messages = ["5678", "9012"].flatMap((id) => [
    { role: "user", content: `Get order ${id}.` },
    {
      role: "assistant",
      content: null,
      tool_calls: [{ id, type: "function", function: { name: "get_order", arguments: JSON.stringify({ id }) } }],
    },
  ]);
  const [first, second] = [model({ max_tokens: 60 }), model({ max_tokens: 4, tool_choice: "none" })];
  const { calls, error, usage } = await runAgent({
    reach,
    messages,
    prompt: "Get order 1234.",
    model: (request) => (request.messages.at(-1).role === "user" ? first : second)(request),
  });
  expect([error, droppedGrammars()]).toEqual([undefined, 0]);
  expect(calls[0]).toMatchObject({ name: "get_order", result: { ok: true } });
  expect(requests[0].url).toBe("/get_order?id=1234");
  expect(usage.output_tokens).toBeGreaterThan(0);
});
