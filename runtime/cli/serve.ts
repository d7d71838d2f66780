import { defineCommand } from "./command.js";
import { NETWORK_FLAGS, serveUntilStopped } from "./network.js";

export const serve = defineCommand({
  name: "serve",
  summary: "Serve the tools over HTTP",
  flags: {
    ...NETWORK_FLAGS,
    console: { type: "boolean", describe: "Also serve the console, to people who sign in through the issuer" },
  },
  async run(flags) {
    const { serveGateway } = await import("../integrations/gateway/index.js");
    return serveUntilStopped(flags, (reach, options) => serveGateway(reach, { ...options, console: flags.console }));
  },
});
