import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { VERBS } from "../generator/model/naming/verbs.js";
import { blocksOf } from "./helpers/manual.js";
import { built, repository } from "./helpers/project.js";

const read = (path) => readFileSync(repository(path), "utf8");
const yamlBlocks = (page) =>
  blocksOf(`docs/${page}.md`)
    .filter(({ language }) => language === "yaml")
    .map(({ text }) => text);
const shop = { "shop.openapi.yaml": read("specs/shop.openapi.yaml") };

test.each(yamlBlocks("reference/overrides").map((text, index) => [index, text]))(
  "overrides example %i fits the demo shop",
  async (_, text) => {
    expect((await built({ ...shop, "reach.overrides.yaml": text })).errors).toEqual([]);
  },
);

test.each(["concepts", "guides/approvals"])("the overrides in %s fit the demo shop", async (page) => {
  const [text] = yamlBlocks(page);
  expect((await built({ ...shop, "reach.overrides.yaml": text })).errors).toEqual([]);
});

test("the console's webhook reaches the catalog", async () => {
  const { errors, catalog } = await built({ ...shop, "reach.overrides.yaml": yamlBlocks("guides/console")[1] });
  expect([errors, catalog.policy.notify]).toEqual([[], { url_env: "CHAT_WEBHOOK_URL" }]);
});

test("the overlay example repairs the demo shop", async () => {
  const { input } = await built({ ...shop, "fix.yaml": yamlBlocks("reference/openapi")[0] });
  expect(input("create_ticket").properties.note.type).toEqual(["string", "null"]);
});

test("the manual lists the verbs that decide an effect", () => {
  for (const [effect, { plain, also_noun }] of Object.entries(VERBS)) {
    expect(read("docs/reference/generator.md").replace(/ +/g, " ")).toContain(
      `| \`${effect}\` | ${plain.join(", ")} | ${also_noun.join(", ")} |`,
    );
  }
});
