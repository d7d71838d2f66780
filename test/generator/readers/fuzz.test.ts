import { readFileSync } from "node:fs";
import fc from "fast-check";
import { load } from "js-yaml";
import { expect, test } from "vitest";
import { renderOutput } from "../../../generator/emit/modules.js";
import { EACH, formatPath, parsePath } from "../../../runtime/util/path.js";
import { built, repository } from "../../helpers/project.js";

const numRuns = Number(process.env.FUZZ_RUNS ?? 100);
const read = (file) => load(readFileSync(repository(`specs/${file}`), "utf8"));
const spec = read("shop.openapi.yaml");
const { roles, apis } = read("reach.overrides.yaml");
const overrides = { roles, apis: { shop: apis.shop } };

test("a path survives being written and read, and any other text is a path or a SyntaxError", () => {
  const step = fc.oneof(fc.string({ unit: fc.constantFrom(...'ab.[]"\\ \n订0') }), fc.nat(), fc.constant(EACH));
  fc.assert(
    fc.property(fc.array(step, { minLength: 1 }), (steps) => void expect(parsePath(formatPath(steps))).toEqual(steps)),
    { seed: 1, numRuns: numRuns * 10 },
  );
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...'a.[]"\\0') }), (text) => {
      try {
        expect(parsePath(formatPath(parsePath(text)))).toEqual(parsePath(text));
      } catch (error) {
        expect(error).toMatchObject({ name: "SyntaxError", message: expect.stringContaining("is not a path") });
      }
    }),
    { seed: 1, numRuns: numRuns * 10 },
  );
});

const placesIn = (node) =>
  typeof node === "object" && node ? Object.keys(node).flatMap((key) => [[node, key], ...placesIn(node[key])]) : [];

/** The document with a few values replaced, moved or renamed. */
function mutated(document, keywords) {
  const junk = fc.constantFrom(
    null,
    true,
    false,
    0,
    -1,
    1.5,
    "",
    "[]",
    "a.",
    "__proto__",
    "constructor",
    "#",
    [],
    {},
    [null],
    [[]],
    { a: null },
  );
  const change = fc.record({
    at: fc.nat(),
    from: fc.nat(),
    how: fc.nat(4),
    junk,
    keyword: fc.constantFrom(...keywords.split(" ")),
  });
  return fc.array(change, { minLength: 1, maxLength: 5 }).map((changes) => {
    const copy = JSON.parse(JSON.stringify(document));
    for (const { at, from, how, junk, keyword } of changes) {
      const places = placesIn(copy);
      const [[holder, key], [source, sourceKey]] = [at, from].map(
        (index) => places[index % places.length] ?? [{}, "a"],
      );
      const value = structuredClone(how % 2 === 0 ? junk : source[sourceKey]);
      if (how === 4) delete holder[key];
      else holder[how < 2 || Array.isArray(holder) ? key : keyword] = value;
    }
    return copy;
  });
}

async function expectToolsOrLocatedErrors(specs) {
  const { build, errors } = await built(specs);
  for (const error of errors) expect(error).toMatch(/^[\w.]+:\d+:\d+: \S|There is no spec here/);
  if (errors.length === 0) expect(renderOutput(build).has("index.ts")).toBe(true);
}

test("a damaged spec gives tools or located errors", async () => {
  const keywords =
    "$ref allOf oneOf anyOf not items properties required enum const type discriminator additionalProperties content schema in name style servers security parameters examples default nullable swagger encoding flows";
  await fc.assert(
    fc.asyncProperty(mutated(spec, keywords), (damaged) => expectToolsOrLocatedErrors({ "shop.json": damaged })),
    { seed: 1, numRuns },
  );
});

test("damaged overrides give tools or located errors", async () => {
  const keywords =
    "name params expose enum value from hidden required pattern result_shape path fields paging param success owner result rule include exclude defaults auth fallback idempotency constructor";
  await fc.assert(
    fc.asyncProperty(mutated(overrides, keywords), (damaged) =>
      expectToolsOrLocatedErrors({ "shop.json": spec, "reach.overrides.yaml": damaged }),
    ),
    { seed: 1, numRuns },
  );
});
