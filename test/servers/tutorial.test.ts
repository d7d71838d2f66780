import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { load } from "js-yaml";
import { expect, onTestFinished, test } from "vitest";
import { blocksOf, follow } from "../helpers/manual.js";
import { scratch } from "../runtime/support.js";
import { startGitea } from "./support/gitea.js";

const PAGE = "docs/tutorial.md";

test("the tutorial works as printed, against a real Gitea", async () => {
  const gitea = await startGitea();
  onTestFinished(gitea.stop);
  const direct = async (path, body) => {
    const response = await fetch(`${gitea.url}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Basic ${btoa(`${gitea.user}:${gitea.password}`)}`,
        "content-type": "application/json",
      },
      body: JSON.stringify(body),
    });
    expect(response.ok).toBe(true);
    return response.json();
  };
  await direct("/orgs", { username: "acme" });
  await direct("/orgs/acme/repos", { name: "shop", private: true });
  const token = await direct(`/users/${gitea.user}/tokens`, { name: "tutorial", scopes: ["write:issue"] });

  const { cwd, run, real } = await follow(PAGE, { "http://localhost:3000": gitea.url, YOUR_TOKEN: token.sha1 });
  const blocks = blocksOf(PAGE);

  const workflow = load(blocks.find(({ file }) => file?.startsWith(".github/")).text);
  expect(await run(workflow.jobs.check.steps.at(-1).run)).toMatchObject({ status: 0 });

  const settings = real(blocks.find(({ language }) => language === "json").text).replaceAll("/path/to/project", cwd);
  const client = new Client({ name: "reader", version: "1" }, { capabilities: { elicitation: {} } });
  const questions = [];
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    const content = Object.fromEntries(Object.keys(params.requestedSchema.properties).map((name) => [name, true]));
    return { action: "accept", content };
  });
  await client.connect(new StdioClientTransport({ ...JSON.parse(settings).mcpServers.issues, cwd: scratch() }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["list_issues", "create_issue"]),
  );
  const result = await client.callTool({ name: "create_issue", arguments: { title: "Search is slow" } });
  expect(result.structuredContent).toMatchObject({ ok: true, data: { number: 2 } });
  expect(questions).toEqual([expect.stringContaining("Search is slow")]);
  expect((await direct("/repos/acme/shop/issues")).map(({ title }) => title).sort()).toEqual([
    "Checkout fails",
    "Search is slow",
  ]);
});
