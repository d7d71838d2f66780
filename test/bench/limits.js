// Files at and past each of the generator's limits, with the heap capped at 1 GiB and a minute to finish.
import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { importSource } from "../../scripts/import-source.js";
import { REACH_GEN, scratch } from "./support.js";

const { MAX_ALIASED_VALUES, MAX_FILE_BYTES, MAX_NESTING } = await importSource("generator/support/limits.ts");

const spec = (schema, more = "") =>
  `{"openapi":"3.1.0","paths":{"/a":{"post":{"requestBody":{"content":{"application/json":{"schema":${schema}}}}}}}${more}}`;
const ofSize = (bytes) =>
  spec("{}", `,"x-rest":[${Array(Math.floor((bytes - 200) / 100)).fill(`{"a":"${"x".repeat(91)}"}`)}]`);
const nested = (levels) => spec(`${'{"items":'.repeat(levels - 8)}{}${"}".repeat(levels - 8)}`);
const aliased = (values) =>
  `openapi: 3.1.0\npaths: { /a: { get: {} } }\nx-a: &a [${Array(999).fill(1)}]\nx-b: [${Array(Math.floor(values / 1000)).fill("*a")}]\n`;
const chained = (links) => {
  const schemas = Array.from(
    { length: links },
    (_, n) => `"S${n}":${n + 1 < links ? `{"$ref":"#/components/schemas/S${n + 1}"}` : "{}"}`,
  );
  return spec('{"$ref":"#/components/schemas/S0"}', `,"components":{"schemas":{${schemas}}}`);
};

const root = scratch();
const CASES = [
  ["file size", "json", ofSize, MAX_FILE_BYTES, MAX_FILE_BYTES + 1000],
  ["nesting", "json", nested, MAX_NESTING, 1_000_000],
  ["nesting in YAML", "yaml", nested, MAX_NESTING, 1_000_000],
  ["aliases", "yaml", aliased, MAX_ALIASED_VALUES, MAX_ALIASED_VALUES * 1000],
  ["references", "json", chained, MAX_NESTING, 100_000],
];

for (const [name, extension, make, at, past] of CASES) {
  const outcomes = [at, past].map((size, expected) => {
    const folder = mkdtempSync(join(root, "case-"));
    const file = join(folder, `api.${extension}`);
    writeFileSync(file, make(size));
    const started = performance.now();
    const { status } = spawnSync(
      process.execPath,
      ["--max-old-space-size=1024", REACH_GEN, file, "--out", join(folder, "out")],
      { timeout: 60_000 },
    );
    if (status !== expected * 2) process.exitCode = 1;
    return `status ${status} in ${((performance.now() - started) / 1000).toFixed(1)} s`;
  });
  console.log(`${name}: at the limit, ${outcomes[0]}; past it, ${outcomes[1]}`);
}
