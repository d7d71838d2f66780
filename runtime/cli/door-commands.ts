import type { Command } from "./command.js";
import { mcp } from "./mcp.js";
import { search } from "./search.js";
import { serve } from "./serve.js";

export const DOOR_COMMANDS: readonly Command[] = [search, mcp, serve];
