import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import {
  buildSchema,
  findBreakingChanges,
  parse,
  parseType,
  print,
  printSchema,
  validate,
  validateSchema,
} from "graphql";
import { expect, test } from "vitest";
import { driftReport } from "../../generator/drift/report.js";
import { built } from "../helpers/project.js";
import { corpus } from "./checks.js";

const EDITS = {
  remove: (list, at) => list.length > 1 && list.splice(at, 1),
  add: (list, at) => list.push({ ...list[at], name: { kind: "Name", value: "added" } }),
  retype: (list, at) => Object.assign(list[at], { type: parseType("Boolean"), defaultValue: undefined }),
  flipNull: (list, at, { type } = list[at]) => {
    list[at].type = type?.kind === "NonNullType" ? type.type : { kind: "NonNullType", type };
  },
};

test.each(["swapi", "nais"])("random edits of %s get graphql's verdict wherever a tool is touched", async (name) => {
  const folder = corpus(`graphql/${name}`);
  const files = readdirSync(folder, { recursive: true }).filter((file) => /\.graphqls?$/.test(file));
  const schema = buildSchema(files.map((file) => readFileSync(join(folder, file), "utf8")).join("\n"));
  const sdl = printSchema(schema);
  const { catalog } = await built({ "api.graphql": sdl });
  let touched = 0;

  const edits = fc.noBias(fc.tuple(fc.constantFrom(...Object.keys(EDITS)), fc.nat(), fc.nat()));
  for (const [edit, which, index] of fc.sample(edits, { numRuns: 50, seed: 4 })) {
    const document = structuredClone(parse(sdl, { noLocation: true }));
    const lists = document.definitions
      .flatMap(({ fields = [], values = [] }) => [fields, values, ...fields.map((field) => field.arguments ?? [])])
      .filter((list) => list.length > 0);
    const list = lists[which % lists.length];
    EDITS[edit](list, index % list.length);
    const text = print(document);
    const edited = buildSchema(text);
    if (validateSchema(edited).length > 0) continue;

    const { findings } = driftReport(catalog, (await built({ "api.graphql": text }, { locked: catalog })).build);
    const isRefused = catalog.tools.some(({ binding }) => validate(edited, parse(binding.document)).length > 0);
    if (findings.length === 0 && !isRefused) continue;
    touched++;
    const theirs = findBreakingChanges(schema, edited);
    expect(findings[0]?.level === "breaking", JSON.stringify([theirs, findings[0]?.message])).toBe(theirs.length > 0);
  }
  expect(touched).toBeGreaterThan(5);
});
