// Generation from the corpus's largest schemas, beside graphql's own parse and schema build.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { compareProcesses, printPair, REACH_GEN, scratch } from "./support.js";

const baseline = join(scratch(), "baseline.cjs");
writeFileSync(
  baseline,
  `const { buildASTSchema, parse } = require(${JSON.stringify(createRequire(import.meta.url).resolve("graphql"))});
  buildASTSchema(parse(require("node:fs").readFileSync(process.argv[2], "utf8")));`,
);

for (const name of ["linear", "saleor"]) {
  const spec = join(import.meta.dirname, `../../../shared/corpus/graphql/${name}/schema.graphql`);
  const commands = { Reach: (out) => [REACH_GEN, spec, "--out", out], graphql: () => [baseline, spec] };
  printPair(name, compareProcesses(commands, 9));
}
