import type { Context } from "../../contract/context.js";
import { CALL_TOOL, DESCRIBE_TOOL, RUN_SCRIPT, SEARCH_TOOLS } from "../../contract/names.js";
import { type ListedTool, listed, offerTools } from "../../core/listing.js";
import type { Services } from "../../core/services.js";

/** Script mode is search mode with `run_script` in the place of `call_tool`. A script can call the other built-in tools. */
export function offerScripts(services: Services, context: Context): ListedTool[] {
  const entry = services.registry.get(RUN_SCRIPT);
  if (!entry?.builtin) throw new TypeError(`Script mode needs ${RUN_SCRIPT}, which is off or is another tool's name.`);
  const offered = offerTools(services, context, { tools: "search" });
  const [finder, describer, caller] = [SEARCH_TOOLS, DESCRIBE_TOOL, CALL_TOOL].map((name) =>
    offered.find((tool) => tool.name === name),
  );
  if (!finder || !caller) return [];
  if (!describer) throw new TypeError(`Script mode needs the name ${DESCRIBE_TOOL}. Rename the tool that has it.`);
  finder.description = finder.description.replace(CALL_TOOL, RUN_SCRIPT);
  describer.description =
    "Show the TypeScript declarations of a tool, or of several with commas between their names. With path, show a type or an argument that was left out.";
  return [finder, describer, { ...listed(entry), effect: caller.effect }];
}
