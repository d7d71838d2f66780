import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createReach, defineTool, ToolError } from "../../runtime/index.js";
import { mcpRequestOf, serveMcpHttp } from "../../runtime/integrations/mcp/index.js";
import { startUpstream } from "../helpers/upstream.js";
import { AUTH, KEYS, SILENT } from "../runtime/integrations/support.js";
import { scratch } from "../runtime/support.js";
import { installConda, installNpm } from "./support/install.js";

const tool = (name, run, more) =>
  defineTool({ name, description: `For ${name}.`, effect: "read", input: z.object({}), run, ...more });
const file = (content_type) => ({ content_type, base64: "AAEC" });

/** The tools that the suite calls by name, written as a user of Reach would write them. */
const TOOLS = [
  tool("test_simple_text", () => "Some text."),
  tool("test_image_content", () => file("image/png")),
  tool("test_audio_content", () => file("audio/wav")),
  tool("test_embedded_resource", () => file("application/pdf")),
  tool("test_multiple_content_types", () => [file("image/png"), file("application/pdf")]),
  tool("test_error_handling", () => Promise.reject(new ToolError("It failed."))),
  tool("test_tool_with_progress", () => sleep(4500)),
  tool("test_elicitation", () => "Approved.", { effect: "write", input: z.object({ message: z.string() }) }),
  tool("test_tool_with_logging", async (_, { context }) => {
    for (const step of ["started", "working", "done"]) await mcpRequestOf(context).log("info", step);
  }),
  tool(
    "test_sampling",
    ({ prompt }, { context }) => {
      const params = { messages: [{ role: "user", content: { type: "text", text: prompt } }], maxTokens: 100 };
      return mcpRequestOf(context).send({ method: "sampling/createMessage", params });
    },
    { input: z.object({ prompt: z.string() }) },
  ),
];

test("the conformance suite's tool scenarios pass", async () => {
  const [node, modules] = await Promise.all([installConda("nodejs=22"), installNpm("mcp")]);
  const reach = createReach({ tools: TOOLS, store: ":memory:" });
  const server = await serveMcpHttp(reach, { auth: AUTH, port: 0, logger: SILENT });
  // The suite cannot send a credential, so this adds one.
  const proxy = await startUpstream(({ method, headers, body }, response) => {
    const onward = request(server.url, { method, headers: { ...headers, "x-api-key": KEYS.ann } }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    onward.on("error", () => response.destroy()).end(body);
    response.on("close", () => onward.destroy());
  });
  onTestFinished(async () => {
    await proxy.close();
    await server.close();
    await reach.close();
  });

  // Its status is of no use: the scenarios of resources and prompts fail, since Reach has neither.
  const out = scratch();
  const args = [join(modules, ".bin/conformance"), "server", "--url", `${proxy.url}/mcp`, "--output-dir", out];
  await new Promise((done) => execFile(join(node, "node"), args, { cwd: out }, done));
  const checks = readdirSync(out)
    .filter((folder) => /^server-(tools-|server-initialize|ping|dns-rebinding)/.test(folder))
    .flatMap((folder) => JSON.parse(readFileSync(join(out, folder, "checks.json"), "utf8")));
  expect(checks.filter(({ status }) => status !== "SUCCESS")).toEqual([]);
  expect(checks.filter(({ id }) => id.startsWith("tools-"))).toHaveLength(11);
});
