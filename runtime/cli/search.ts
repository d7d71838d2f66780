import { DEFAULT_SEARCH_LIMIT } from "../builtins/search/limits.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { briefly, formatTable, print, printJsonArray } from "./print.js";
import { withReach } from "./session.js";

export const search = defineCommand({
  name: "search",
  summary: "Find the best tools for a request",
  operands: { text: { rest: true, required: true } },
  flags: {
    limit: { type: "number", default: DEFAULT_SEARCH_LIMIT, describe: "How many tools at most" },
    format: REPORT_FLAGS.format,
  },
  run: ({ text, limit, format, ...flags }) =>
    withReach(
      flags,
      async (reach, context): Promise<0> => {
        let isForbidden = false;
        const hits = await reach.search(text, context, { limit, onForbidden: () => (isForbidden = true) });
        if (isForbidden) console.error("The tool that matches best is one that this caller may not use.");
        const rows = hits.map(({ name, effect, supplies = [], description }) => [
          name,
          effect,
          [...new Set(supplies.map(({ argument }) => argument))].join(", ") || undefined,
          briefly(description),
        ]);
        if (format === "json") await printJsonArray(hits);
        else if (hits.length > 0) await print(formatTable([["TOOL", "EFFECT", "SUPPLIES", "DESCRIPTION"], ...rows]));
        else if (!isForbidden) console.error("No tool that this caller may use matches.");
        return 0;
      },
      { waitsForVectors: true },
    ),
});
