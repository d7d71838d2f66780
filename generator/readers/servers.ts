import type { ApiOverrides } from "../config/schema.js";
import { groupBy } from "../support/util.js";
import { originOf } from "./origins.js";
import type { NamedUrl, Operation } from "./reader.js";

/**
 * For a format in which each operation names its own address: makes the commonest the API's, and gives it.
 * The others stay with their operations, which it changes in place.
 */
export function shareServer(operations: readonly Operation[], overrides: ApiOverrides): NamedUrl | undefined {
  const byUrl = groupBy(
    operations.flatMap(({ server }) => server ?? []),
    ({ url }) => url,
  );
  const shared = [...byUrl.values()].sort((a, b) => b.length - a.length)[0]?.[0];
  const { base_url, origins = [] } = overrides;
  // Whoever points an API at a test system does not want some of its calls to reach the real one.
  const isMoved = base_url !== undefined && originOf(base_url) !== originOf(shared?.url);
  const trusted = [base_url, ...origins].map(originOf);
  for (const operation of operations) {
    const url = operation.server?.url;
    if (url === undefined || url === shared?.url || (isMoved && !trusted.includes(originOf(url))))
      operation.server = undefined;
    else Object.assign(operation.tool.binding, { server: url });
  }
  return shared;
}
