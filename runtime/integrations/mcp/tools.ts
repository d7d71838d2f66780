import type { ListedTool } from "../../core/listing.js";
import { withPortablePatterns } from "../providers/plain.js";

/** A tool as MCP lists it. It has no output schema, because a reply may stray from its spec or be cut. */
export const mcpTool = ({ name, description, input, effect, repeatable }: ListedTool) => ({
  name,
  description,
  inputSchema: withPortablePatterns(input),
  annotations: {
    readOnlyHint: effect === "read",
    destructiveHint: effect === "destructive",
    idempotentHint: effect === "read" || repeatable === true,
  },
});
