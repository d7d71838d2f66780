import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_REPLY_VALUES, readJson, TooManyValues, ValueBudget } from "../../../runtime/net/values.js";

const valuesIn = (value) =>
  1 +
  (typeof value === "object" && value !== null ? Object.values(value).reduce((sum, one) => sum + valuesIn(one), 0) : 0);

function budgetOf(values) {
  const budget = new ValueBudget();
  budget.spend(MAX_REPLY_VALUES - values);
  return budget;
}

test("JSON is read within exactly as many values as it has", () => {
  const property = fc.property(fc.jsonValue(), fc.constantFrom("", " ", "\t"), (value, indent) => {
    const text = JSON.stringify(
      value,
      (_, one) => (Math.abs(one) > 2 ** 53 && typeof one === "number" ? 1 : one),
      indent,
    );
    expect(readJson(text, budgetOf(valuesIn(value)))).toEqual(JSON.parse(text));
    expect(() => readJson(text, budgetOf(valuesIn(value) - 1))).toThrow(TooManyValues);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ['[9007199254740993, "9007199254740993", 0.30000000000000004]', ["9007199254740993", "9007199254740993", 0.1 + 0.2]],
  ['[0.5,-9007199254740993,"\\\\",",["]', [0.5, "-9007199254740993", "\\", ",["]],
  ['["never ends', undefined],
  ["[1,]", undefined],
  ["[".repeat(501) + "]".repeat(501), undefined],
])("%#", (text, value) => expect(readJson(text)).toEqual(value));

test("a log that begins like a list is not taken for many values", () => {
  expect(readJson(`[INFO] ${"a,".repeat(100)}`, budgetOf(10))).toBeUndefined();
});

test("each field of an object past its thousandth counts five times", () => {
  const text = JSON.stringify(Object.fromEntries(Array.from({ length: 1002 }, (_, index) => [`k${index}`, { a: 1 }])));
  expect(readJson(text, budgetOf(2005 + 8))).toEqual(JSON.parse(text));
  expect(() => readJson(text, budgetOf(2005 + 7))).toThrow(TooManyValues);
});
