import { once } from "node:events";
import { CONSOLE_PORT } from "../contract/console.js";
import { UsageError } from "../util/command.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { stopSignal } from "./network.js";
import { print } from "./print.js";
import { operatorFor, withReach } from "./session.js";

export const openConsole = defineCommand({
  name: "console",
  summary: "Approve, settle and look through calls in a browser, on this machine",
  flags: { port: { type: "number", describe: `Default: ${CONSOLE_PORT}` }, tenant: REPORT_FLAGS.tenant },
  run: ({ port, tenant, ...flags }) =>
    withReach(
      flags,
      async (reach, context): Promise<0> => {
        const { serveConsole } = await import("../integrations/console/index.js");
        await reach.ping();
        const server = await serveConsole(reach, { port }).catch((error: NodeJS.ErrnoException) => {
          throw error.code === "EADDRINUSE"
            ? new UsageError("That port is in use. Choose another with --port.")
            : error;
        });
        const operator = operatorFor(tenant === undefined ? context : { ...context, tenant_id: tenant });
        const stopped = once(stopSignal(), "abort");
        await print(`Open this in a browser on this machine. It works once:\n\n  ${server.link(operator)}\n`);
        await print("Press Enter for another link, and Ctrl+C to stop.");
        process.stdin.on("data", () => print(`  ${server.link(operator)}`));
        await stopped;
        process.stdin.destroy();
        await server.close();
        return 0;
      },
      { needsTools: false },
    ),
});
