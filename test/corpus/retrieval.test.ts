import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { build } from "../../generator/build/build.js";
import { createReach } from "../../runtime/index.js";
import { built } from "../helpers/project.js";
import { corpus } from "./checks.js";
import { recallAt5, withEveryTool } from "./everyday.js";

test.each([
  ["tmdb", 0.76],
  ["spotify", 0.88],
])("recall at 10 on RestBench's %s requests is at least %f", async (api, threshold) => {
  const read = (file) => readFileSync(corpus(`retrieval/${api}/${file}`), "utf8");
  const { catalog } = await built({ "api.json": read("spec.json") });
  const cases = JSON.parse(read("queries.json"));

  async function recall(tools, producers) {
    const reach = createReach({ catalog: { ...catalog, tools } });
    let sum = 0;
    for (const { query, solution } of cases) {
      const found = (await reach.search(query, {}, { limit: 10, producers })).map(({ operation }) => operation);
      const wanted = [...new Set(solution.map((label) => label.trim()))];
      sum += wanted.filter((operation) => found.includes(operation)).length / wanted.length;
    }
    return sum / cases.length;
  }

  // By default the destructive tools are unlisted, and some labels name them.
  const opened = catalog.tools.map((tool) => ({ ...tool, approval: "confirm" }));
  for (const [setting, tools] of Object.entries({ default: catalog.tools, "every tool allowed": opened })) {
    const [whole, wordsAlone] = [await recall(tools, true), await recall(tools, false)];
    console.log(`${api}, ${setting}: ${whole.toFixed(3)}, and without producers ${wordsAlone.toFixed(3)}`);
    expect(whole).toBeGreaterThanOrEqual(threshold);
  }
});

const open = async (folder) =>
  createReach({ catalog: withEveryTool((await build({ specs: corpus(folder) })).catalog), store: ":memory:" });

test("recall at 5 on the held-out everyday requests is at least 0.7, by words alone", async () => {
  const recall = await recallAt5(open);
  console.log(recall);
  expect(recall["en held-out"]).toBeGreaterThanOrEqual(0.7);
});

test("Forgejo's commonest requests find their tools, and no hint gives one resource's id for another's", async () => {
  const reach = await open("openapi/forgejo");
  for (const [request, operation] of [
    ["open a PR", "POST /repos/{owner}/{repo}/pulls"],
    ["approve a pull request", "POST /repos/{owner}/{repo}/pulls/{index}/reviews"],
    ["who am I", "GET /user"],
    ["list my repos", "GET /user/repos"],
    ["close an issue", "PATCH /repos/{owner}/{repo}/issues/{index}"],
  ]) {
    expect(
      (await reach.search(request, {}, { limit: 5 })).map((hit) => hit.operation),
      request,
    ).toContain(operation);
  }
  const hits = await reach.search("remove a label from an issue", {}, { limit: 30 });
  const sources = hits.filter(({ supplies }) => supplies?.some(({ tool }) => tool.endsWith("_label")));
  expect(sources).not.toEqual([]);
  for (const { operation } of sources) expect(operation).toMatch(/\/labels$/);
});
