import { TOOL_MODES } from "../contract/names.js";
import { UsageError } from "../util/command.js";
import { defineCommand } from "./command.js";
import { withConnectPages } from "./connect-pages.js";
import { NETWORK_FLAGS, serveUntilStopped, stopSignal } from "./network.js";
import { noteHiddenTools, withReach } from "./session.js";

const say = (fields: object, message: string) => console.error(message, JSON.stringify(fields));

export const mcp = defineCommand({
  name: "mcp",
  summary: "Serve the tools to an MCP client",
  flags: {
    tools: {
      choices: TOOL_MODES,
      describe: "What a model is offered. Default: search above 40 tools",
    },
    http: { type: "boolean", describe: "Serve Streamable HTTP instead of stdio" },
    ...NETWORK_FLAGS,
  },
  async run({ tools, http, ...flags }) {
    if (http) {
      const { serveMcpHttp } = await import("../integrations/mcp/http.js");
      return serveUntilStopped(flags, (reach, options) => serveMcpHttp(reach, { ...options, tools }));
    }
    const { host, port, auth, publicUrl, allowHost, allowOrigin, maxBodyBytes } = flags;
    if ((host ?? port ?? auth ?? publicUrl ?? allowHost ?? allowOrigin ?? maxBodyBytes) !== undefined)
      throw new UsageError(
        "--host, --port, --auth, --public-url, --allow-host, --allow-origin and --max-body-bytes go with --http.",
      );
    // Whatever the config or a tool prints would break the protocol.
    const output = { write: process.stdout.write.bind(process.stdout) };
    process.stdout.write = process.stderr.write.bind(process.stderr);
    const { serveMcpStdio } = await import("../integrations/mcp/stdio.js");
    return withReach(
      flags,
      async (reach, context, { env }): Promise<0> => {
        noteHiddenTools(reach, context);
        await withConnectPages(reach, context, env, (served) =>
          serveMcpStdio(reach, { context: served, tools, output, signal: stopSignal() }),
        );
        return 0;
      },
      { reloadLog: { info: say, error: say } },
    );
  },
});
