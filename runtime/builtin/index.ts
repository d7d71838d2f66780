import type { Tool } from "../contract/index.js";
import type { Services } from "../services.js";
import { describeTool } from "./describe-tool.js";
import { cancelJob, getJob } from "./job-tools.js";
import { readResult } from "./read-result.js";

export const BUILTINS: readonly ((services: Services) => Tool)[] = [describeTool, readResult, getJob, cancelJob];
