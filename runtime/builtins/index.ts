import type { Tool } from "../contract/index.js";
import { callTool } from "./call-tool.js";
import { describeTool } from "./describe-tool.js";
import { jobTools } from "./job-tools.js";
import { readResult } from "./read-result.js";
import { searchTools } from "./search-tools.js";

export const builtinTools = ({ hasJobs }: { hasJobs: boolean }): Tool[] => [
  searchTools,
  callTool,
  describeTool,
  readResult(),
  ...jobTools(hasJobs),
];
