import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createReach } from "../../runtime/index.js";
import { built } from "../helpers/project.js";
import { corpus } from "./checks.js";

test.each([
  ["tmdb", 0.7],
  ["spotify", 0.85],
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
