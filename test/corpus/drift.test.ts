import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { build } from "../../generator/build/build.js";
import { driftReport } from "../../generator/drift/report.js";
import { corpus } from "./checks.js";
import { DIFFERENCES } from "./drift-differences.js";

const sources = JSON.parse(readFileSync(corpus("drift/openapi/sources.json"), "utf8"));
const HARMLESS = ["risky", "safe", "none"];
const ALLOWED = { ERR: ["breaking"], WARN: ["breaking", "risky"], INFO: HARMLESS, NONE: HARMLESS };

async function findings(before, after = before) {
  const old = await build({ specs: corpus(before) });
  const locked = JSON.parse(JSON.stringify(old.catalog));
  const now = await build({ specs: corpus(after), locked });
  expect([...old.problems, ...now.problems]).toEqual([]);
  return driftReport(locked, now).findings;
}
const ofPair = (folder) => findings(`drift/${folder}/before`, `drift/${folder}/after`);

test.each(Object.keys(sources))("%s", async (name) => {
  const worst = (await ofPair(`openapi/${name}`))[0]?.level ?? "none";
  const allowed = ALLOWED[sources[name].level];
  if (!DIFFERENCES[name]) return expect(allowed).toContain(worst);
  expect(worst).toBe(DIFFERENCES[name][0]);
  expect(allowed, "This pair agrees now. Remove it from the list.").not.toContain(worst);
});

const breaking = (all) =>
  all
    .filter(({ level }) => level === "breaking")
    .map(
      ({ rule, places }) =>
        `${rule} ${places[0].path.findLast((step) => typeof step === "string") ?? "result"} ${places.length}`,
    );

test("Airflow's release breaks these fields, each once for all its tools", async () => {
  expect(breaking(await ofPair("history/airflow"))).toEqual([
    "result-became-nullable dag_run_conf 6",
    "result-became-optional dag_run_conf 6",
    "result-became-nullable logical_date 1",
    "result-became-optional logical_date 1",
    "result-type-changed retry_exponential_backoff 2",
    ...Array(3).fill("input-type-changed entities 1"),
  ]);
});

test("Twilio's month breaks these", async () => {
  expect(breaking(await ofPair("history/twilio-messaging"))).toEqual([
    "input-constraint-tightened BusinessRegistrationAuthority 2",
    "input-constraint-tightened BusinessType 2",
    "input-constraint-tightened UseCaseCategories 2",
    "result-variant-added result 4",
  ]);
});

test.each(["openapi/stripe", "openapi/openai", "openapi/discord", "proto/temporal"])(
  "%s has no drift from itself",
  async (folder) => {
    expect(await findings(folder)).toEqual([]);
  },
);
