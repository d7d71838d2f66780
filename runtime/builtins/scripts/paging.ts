import { isPositionKey } from "../../contract/paging.js";
import type { Entry } from "../../core/registry.js";
import { countItems } from "../../core/results/paging.js";
import type { Fields } from "../../util/json.js";

/** More often a date than a position. */
const DATE = /^(?:before|start)$/i;
const SIZE = /limit|size|per_?page|count|max|top|first/i;

/** A read's argument that says where a page starts. Many specs do not declare the Link header that fills it. */
export const positionArgumentOf = ({ tool, input }: Entry): string | undefined =>
  tool.effect === "read"
    ? Object.keys(input.properties).find((name) => isPositionKey(name) && !DATE.test(name))
    : undefined;

/** Whether a reply has as many items as were asked for, or as an upstream would choose. */
export function looksFull({ input }: Entry, args: Fields, data: unknown): boolean {
  const count = countItems(data);
  const sizes = Object.entries(input.properties).map(
    ([name, schema]) => SIZE.test(name) && (args[name] ?? schema.default),
  );
  return count > 0 && (sizes.some((size) => Number(size) === count) || (count >= 10 && count % 5 === 0));
}
