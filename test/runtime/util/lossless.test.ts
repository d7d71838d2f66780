import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJson, stringifyJson } from "../../../runtime/util/lossless.js";

test("only integers beyond 2^53 change", () => {
  const text = String.raw`[9007199254740991, 9007199254740993, -9007199254740993, 0.12345678901234567, 12345678901234567e2, "\\", "\" 9007199254740993"]`;
  const [safe, , , ...rest] = JSON.parse(text);
  expect(parseJson(text, "string")).toEqual([safe, "9007199254740993", "-9007199254740993", ...rest]);
  expect(parseJson(text, "bigint")).toEqual([safe, 9007199254740993n, -9007199254740993n, ...rest]);
  expect(parseJson("9007199254740993", "bigint")).toBe(9007199254740993n);
});

test("repeated keys and __proto__ behave as in JSON.parse", () => {
  const value = parseJson('{"a":9007199254740993,"a":"9007199254740995","__proto__":9007199254740997}', "bigint");
  expect(stringifyJson(value)).toBe('{"a":"9007199254740995","__proto__":9007199254740997}');
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
});

test.each(["{9007199254740993:1}", "[09007199254740993]", '["9007199254740993'])("%s is still not JSON", (text) => {
  expect(() => parseJson(text, "string")).toThrow(SyntaxError);
});

test("any JSON survives beside a big integer", () => {
  const roundTrips = fc.property(fc.jsonValue(), fc.bigInt({ min: 2n ** 53n }), (value, big) => {
    const text = `{"value":${JSON.stringify(value)},"big":${big}}`;
    expect(stringifyJson({ value, skipped: undefined, big })).toBe(text);
    expect(stringifyJson(parseJson(text, "bigint"))).toBe(text);
  });
  fc.assert(roundTrips, { seed: 1 });
});
