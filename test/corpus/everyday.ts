import { readFileSync } from "node:fs";
import { join } from "node:path";

const { apis } = JSON.parse(readFileSync(join(import.meta.dirname, "everyday-requests.json"), "utf8"));

/**
 * The share of each half of the everyday requests whose first five hits have a right tool. `open` gives a Reach for a
 * corpus folder. It shows no miss, so that the held-out half stays unseen.
 */
export async function recallAt5(open, languages = ["en"]) {
  const found = {};
  for (const [folder, requests] of Object.entries(apis)) {
    const reach = await open(folder);
    for (const request of requests) {
      for (const language of languages) {
        const hits = await reach.search(request[language], {}, { limit: 5 });
        const key = `${language} ${request.half}`;
        found[key] = [...(found[key] ?? []), hits.some(({ operation }) => request.right.includes(operation))];
      }
    }
    await reach.close();
  }
  return Object.fromEntries(Object.entries(found).map(([key, all]) => [key, all.filter(Boolean).length / all.length]));
}

/** By default destructive tools are unlisted, and some requests ask for them. */
export const withEveryTool = (catalog) => ({
  ...catalog,
  tools: catalog.tools.map((tool) => ({ ...tool, approval: "confirm" })),
});
