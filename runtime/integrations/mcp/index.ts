export { type HttpOptions, serveMcpHttp } from "./http.js";
export { createMcpServer, type McpOptions, mcpRequestOf } from "./server.js";
export { type StdioOptions, serveMcpStdio } from "./stdio.js";
export { mcpTool } from "./tools.js";
