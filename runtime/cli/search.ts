import { DEFAULT_SEARCH_LIMIT } from "../search/limits.js";
import { clip } from "../text.js";
import { defineCommand } from "./command.js";
import { formatTable, print, printJsonArray } from "./print.js";
import { withReach } from "./session.js";

export const search = defineCommand({
  usage: "search <text..>",
  summary: "Find the best tools for a request",
  flags: (parser) =>
    parser
      .parserConfiguration({ "dot-notation": false, "boolean-negation": false })
      .positional("text", { type: "string", array: true, demandOption: true })
      .options({
        limit: { type: "number", default: DEFAULT_SEARCH_LIMIT, requiresArg: true, describe: "How many tools at most" },
        format: { choices: ["text", "json"] as const, default: "text" },
      }),
  run: ({ text, limit, format, ...flags }) =>
    withReach(flags, async (reach, context): Promise<0> => {
      const hits = await reach.search(text.join(" "), context, { limit });
      const rows = hits.map(({ name, effect, supplies = [], description }) => [
        name,
        effect,
        [...new Set(supplies.map(({ argument }) => argument))].join(", ") || undefined,
        clip(description.split("\n")[0] ?? "", 80),
      ]);
      if (format === "json") await printJsonArray(hits);
      else if (hits.length > 0) await print(formatTable([["TOOL", "EFFECT", "SUPPLIES", "DESCRIPTION"], ...rows]));
      else console.error("No tool that this caller may use matches.");
      return 0;
    }),
});
