import { clip } from "../text.js";
import { defineCommand } from "./command.js";
import { formatTable, print, printJsonArray } from "./print.js";
import { withReach } from "./session.js";

export const list = defineCommand({
  usage: "list",
  summary: "List the tools that the caller may use",
  flags: (parser) =>
    parser.options({
      all: { type: "boolean", describe: "Every tool, whoever may use it" },
      format: { choices: ["text", "json"] as const, default: "text" },
    }),
  run: (flags) =>
    withReach(flags, async (reach, context): Promise<0> => {
      const tools = reach.list(context, { all: flags.all });
      if (flags.format === "json") {
        await printJsonArray(tools);
        return 0;
      }
      const rows = tools.map((tool) => [
        tool.name,
        tool.effect,
        tool.approval,
        clip(tool.description.split("\n")[0] ?? "", 80),
      ]);
      await print(formatTable([["TOOL", "EFFECT", "APPROVAL", "DESCRIPTION"], ...rows]));
      const hidden = reach.list(context, { all: true }).length - tools.length;
      if (hidden > 0) console.error(`${hidden} more that this caller may not use; --all shows them.`);
      return 0;
    }),
});
