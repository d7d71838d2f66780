import { expect, test } from "vitest";
import { corpus, corpusFolders, generateAndCheck } from "./checks.js";

// From the corpus's README.
const OPERATIONS = {
  airflow: 110,
  asana: 247,
  box: 296,
  digitalocean: 659,
  discord: 242,
  forgejo: 506,
  "gin-vue-admin": 127,
  kubernetes: 322,
  "oai-2.0": 11,
  "oai-2.0-separate": 4,
  "oai-3.0": 19,
  "oai-3.1": 4,
  "oai-3.2": 4,
  "oai-3.2-features": 10,
  openai: 288,
  slack: 174,
  spotify: 97,
  stripe: 468,
  twilio: 197,
};

/** Keys that these specs really misspell. */
const WARNINGS = { openai: ['"min_items" is not a key of OpenAPI', '"max_items" is not a key of OpenAPI'] };

test.each(corpusFolders("openapi"))("every operation of %s is a typed tool", async (folder) => {
  const { lock } = await generateAndCheck(corpus(`openapi/${folder}`), WARNINGS[folder]);
  expect(lock.tools.length).toBe(OPERATIONS[folder]);
  const withMarkup = lock.tools.filter((tool) =>
    /<\/(p|a|div|li|code|b)>|<br ?\/?>|&(amp|lt|nbsp);/.test(tool.description),
  );
  expect(withMarkup.map((tool) => tool.name)).toEqual([]);
});

test.each([
  ["spotify", 40],
  ["tmdb", 54],
])("the slightly invalid spec of %s loses no operation", async (folder, operations) => {
  const { lock } = await generateAndCheck(corpus(`retrieval/${folder}`));
  expect(lock.tools.length).toBe(operations);
});
