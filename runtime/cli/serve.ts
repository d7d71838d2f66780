import { defineCommand } from "./command.js";
import { NETWORK_FLAGS, serveUntilStopped } from "./network.js";

export const serve = defineCommand({
  name: "serve",
  summary: "Serve the tools over HTTP",
  flags: NETWORK_FLAGS,
  run: async (flags) => serveUntilStopped(flags, (await import("../integrations/gateway/index.js")).serveGateway),
});
