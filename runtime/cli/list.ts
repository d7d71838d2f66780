import { describeEvidence } from "../contract/evidence.js";
import { TOOL_MODES } from "../contract/names.js";
import { mcpTool } from "../integrations/mcp/tools.js";
import { anthropic, gemini, openai, openaiResponses } from "../integrations/providers/index.js";
import { defineTools, excessOf, type Provider } from "../integrations/providers/provider.js";
import { UsageError } from "../util/command.js";
import { defineCommand } from "./command.js";
import { briefly, formatTable, print, printJsonArray } from "./print.js";
import { noteHiddenTools, withReach } from "./session.js";

const PROVIDERS: Readonly<Record<string, Provider>> = {
  openai,
  "openai-responses": openaiResponses,
  anthropic,
  gemini,
};

export const list = defineCommand({
  name: "list",
  summary: "List the tools that the caller may use",
  flags: {
    all: { type: "boolean", describe: "Every tool, whoever may use it" },
    format: { choices: ["text", "json", "mcp", ...Object.keys(PROVIDERS)], default: "text" },
    strict: { type: "boolean", describe: "In the provider's strict form, where a tool has one" },
    tools: { choices: TOOL_MODES, conflicts: ["all"], describe: "As offered, with built-in tools" },
  },
  run: (flags) =>
    withReach(flags, async (reach, context): Promise<0> => {
      const provider = PROVIDERS[flags.format];
      if (flags.strict && !provider) throw new UsageError("--strict needs a provider's --format, such as openai.");
      const tools = flags.tools
        ? reach.offer(context, { tools: flags.tools })
        : reach.list(context, { all: flags.all });
      if (!flags.all && flags.format !== "text") noteHiddenTools(reach, context);
      if (provider) {
        const { definitions, strict } = defineTools(provider, tools, flags);
        await printJsonArray(definitions);
        if (flags.strict) console.error(`${strict.size} of ${tools.length} tools are in strict form.`);
        const excess = excessOf(provider, tools.length);
        if (excess) console.error(excess);
        return 0;
      }
      if (flags.format === "json" || flags.format === "mcp") {
        await printJsonArray(flags.format === "mcp" ? tools.map(mcpTool) : tools);
        return 0;
      }
      const rows = tools.map((tool) => [
        tool.name,
        tool.effect,
        tool.approval,
        tool.evidence ? describeEvidence(tool.evidence) : "-",
        briefly(tool.description),
      ]);
      await print(formatTable([["TOOL", "EFFECT", "APPROVAL", "EVIDENCE", "DESCRIPTION"], ...rows]));
      const hidden = reach.list(context, { all: true }).length - reach.list(context, { all: flags.all }).length;
      if (hidden > 0) console.error(`${hidden} more that this caller may not use; --all shows them.`);
      return 0;
    }),
});
