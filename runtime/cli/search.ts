import { DEFAULT_SEARCH_LIMIT } from "../search/limits.js";
import { defineCommand } from "./command.js";
import { REPORT_FLAGS } from "./flags.js";
import { briefly, formatTable, print, printJsonArray } from "./print.js";
import { withReach } from "./session.js";

export const search = defineCommand({
  usage: "search <text..>",
  summary: "Find the best tools for a request",
  flags: (parser) =>
    parser
      // As in main.ts, but with repeated values kept: only the last word of the text would be left.
      .parserConfiguration({ "dot-notation": false, "boolean-negation": false })
      .positional("text", { type: "string", array: true, demandOption: true })
      .options({
        limit: { type: "number", default: DEFAULT_SEARCH_LIMIT, requiresArg: true, describe: "How many tools at most" },
        format: REPORT_FLAGS.format,
      }),
  run: ({ text, limit, format, ...flags }) =>
    withReach(flags, async (reach, context): Promise<0> => {
      const hits = await reach.search(text.join(" "), context, { limit });
      const rows = hits.map(({ name, effect, supplies = [], description }) => [
        name,
        effect,
        [...new Set(supplies.map(({ argument }) => argument))].join(", ") || undefined,
        briefly(description),
      ]);
      if (format === "json") await printJsonArray(hits);
      else if (hits.length > 0) await print(formatTable([["TOOL", "EFFECT", "SUPPLIES", "DESCRIPTION"], ...rows]));
      else console.error("No tool that this caller may use matches.");
      return 0;
    }),
});
