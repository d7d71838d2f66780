import { createRequire } from "node:module";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { project } from "../helpers/project.js";
import { REACH } from "../runtime/integrations/support.js";
import { startGitea } from "./support/gitea.js";
import { apiOf, CRASHES, MOST_COMMENTED, seedIssues } from "./support/gitea-seed.js";
import { installNpm } from "./support/install.js";

const { countTokens } = createRequire(join(await installNpm("mcp"), "index.js"))("gpt-tokenizer/encoding/o200k_base");

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
  await seedIssues(apiOf(gitea));
});
afterAll(() => gitea?.stop());

/** `reach mcp` on Gitea's own spec, with no overrides. It counts what a model would write and read. */
async function connect(mode: string) {
  const { cwd, reachGen } = project({ "specs/gitea.json": await (await fetch(`${gitea.url}/swagger.v1.json`)).text() });
  expect((await reachGen("specs")).status).toBe(0);
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: {} }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  const spent = { calls: 0, tokens: 0, prompts: [] };
  client.setRequestHandler("elicitation/create", ({ params }) => {
    spent.prompts.push(params.message);
    return { action: "accept", content: { approve: true } };
  });
  const env = { REACH_GITEA_URL: gitea.url, REACH_GITEA_TOKEN: gitea.token };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [REACH, "mcp", "--tools", mode], cwd, env }),
  );
  onTestFinished(() => client.close());
  async function call(name: string, args) {
    const [{ text }] = (await client.callTool({ name, arguments: args })).content;
    spent.calls++;
    spent.tokens += countTokens(name + JSON.stringify(args)) + countTokens(text);
    return JSON.parse(text);
  }
  return { call, spent, listing: countTokens(JSON.stringify((await client.listTools()).tools)) };
}

test("the most-commented of 120 issues takes at most 4 calls and 2,000 tokens, discovery included", async () => {
  const { call, spent, listing } = await connect("script");
  const { tools } = (await call("search_tools", { query: "list a repository's issues" })).data;
  expect(tools.map(({ name }) => name)).toContain("list_issues");
  expect((await call("describe_tool", { tool: "list_issues" })).data).toMatch(/has pages.*comments\?: number/s);
  const result = await call("run_script", {
    code: `const issues = [];
for await (const page of pages(tools.list_issues, { owner: "reach", repo: "app", state: "all" })) issues.push(...page);
const { number, comments } = issues.sort((a, b) => b.comments - a.comments)[0];
return { number, comments, of: issues.length };`,
  });
  console.log(`The listing: ${listing} tokens. The most-commented issue: ${spent.calls} calls, ${spent.tokens} tokens`);
  expect([result.data, result.errors]).toEqual([{ ...MOST_COMMENTED, of: 120 }, undefined]);
  expect(listing).toBeLessThan(1000);
  expect(spent.calls).toBeLessThanOrEqual(4);
  expect(spent.tokens).toBeLessThanOrEqual(2000);
});

test("labelling 11 issues in three repositories takes one approval, and is not done twice", async () => {
  const { call, spent } = await connect("script");
  const code = `const crashes = [];
for (const repo of ["app", "docs", "site"])
  for await (const page of pages(tools.list_issues, { owner: "reach", repo }))
    crashes.push(...page.filter(({ title }) => title.includes("crash")).map(({ number }) => ({ repo, index: number })));
await Promise.all(crashes.map((issue) => tools.add_issue_label({ owner: "reach", ...issue, labels: ["bug"] })));
return crashes.length;`;
  const result = await call("run_script", { code });
  expect([result.data, result.writes.length]).toEqual([11, 11]);
  expect((await call("run_script", { code })).error).toMatchObject({ code: "repeated_call", previous: { data: 11 } });
  expect(spent.prompts.map((prompt) => prompt.match(/"index": \d+/g).length)).toEqual([11]);
  for (const [repo, numbers] of Object.entries(CRASHES)) {
    const labelled = await apiOf(gitea)(`/repos/reach/${repo}/issues?labels=bug`);
    expect(labelled.map(({ number }) => number).sort((a, b) => a - b)).toEqual(numbers);
  }
});

test("in search mode, select keeps two fields of each issue", async () => {
  const { call, spent } = await connect("search");
  const issues = [];
  for (let args = { owner: "reach", repo: "app", limit: 50 }; args; ) {
    const page = await call("call_tool", { tool: "list_issues", arguments: args, select: ["number", "comments"] });
    issues.push(...page.data);
    args = page.next_page;
  }
  console.log(`120 issues with select: ${spent.calls} calls, ${spent.tokens} tokens`);
  expect(issues).toHaveLength(120);
  expect(issues).toContainEqual(MOST_COMMENTED);
});
