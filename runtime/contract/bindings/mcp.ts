import type { HttpBody } from "./http.js";
import type { Program } from "./program.js";

/** An MCP server that Reach starts, and talks to over stdio. */
export interface Launch extends Program {
  command: readonly string[];
}

export interface McpBinding {
  protocol: "mcp";
  /** The server's name for the tool. */
  tool: string;
  /** How the server's arguments are made of the operation's, where they are not the same. */
  arguments?: Pick<HttpBody, "argument" | "renamed" | "extra">;
}
