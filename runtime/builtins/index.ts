import type { Tool } from "../contract/index.js";
import { callTool } from "./call-tool.js";
import { describeTool } from "./describe-tool.js";
import { jobTools } from "./job-tools.js";
import { readResult } from "./read-result.js";
import { runScript } from "./run-script.js";
import { searchTools } from "./search-tools.js";

export const builtinTools = ({ hasJobs, hasScripts }: { hasJobs: boolean; hasScripts: boolean }): Tool[] => [
  searchTools,
  callTool,
  ...(hasScripts ? [runScript] : []),
  describeTool,
  readResult(),
  ...jobTools(hasJobs),
];
