import { once } from "node:events";
import { type Connection, ConnectionError } from "../auth/connections/index.js";
import { type ExitStatus, UsageError } from "../util/command.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { listenForProvider } from "./connect-pages.js";
import { stopSignal } from "./network.js";
import { formatTable, print } from "./print.js";
import { withReach } from "./session.js";

/** As long as the provider's answer is taken. */
const WAIT_MS = 600_000;

export const connect = defineCommand({
  name: "connect",
  summary: "Connect your own account at an API, in a browser",
  operands: { api: { describe: "The API's name", required: true } },
  flags: { port: { type: "number", describe: "Where the provider sends the browser back to. Default: 8976" } },
  run: ({ api, port, ...flags }) =>
    withReach(flags, async (reach, context, { env }): Promise<ExitStatus> => {
      const { redirectUriOf } = await import("../integrations/gateway/signin/connect-routes.js");
      let onEnd = (_: Connection | ConnectionError): void => {};
      const ended = new Promise<Connection | ConnectionError>((resolve) => {
        onEnd = resolve;
      });
      const server = await listenForProvider(reach, context, { env, port, onEnd });
      try {
        const redirectUri = redirectUriOf(server.url, api);
        const page = await reach.connections.begin(api, context, { redirectUri }).catch((error: unknown) => {
          if (!(error instanceof ConnectionError)) throw error;
          throw new UsageError(
            error.code === "failed" ? `${error.message} Its redirect URI is ${redirectUri}` : error.message,
          );
        });
        await print(`Open this in a browser on this machine:\n\n  ${page}\n\nWaiting at ${redirectUri}`);
        const timer = setTimeout(
          () => onEnd(new ConnectionError("failed", "Nobody answered in ten minutes.")),
          WAIT_MS,
        );
        const stopped = once(stopSignal(), "abort").then(() => new ConnectionError("failed", "Stopped."));
        const outcome = await Promise.race([ended, stopped]).finally(() => clearTimeout(timer));
        if (outcome instanceof ConnectionError) console.error(`${outcome.message} Nothing was connected.`);
        else await print(`Connected ${outcome.api}.`);
        return outcome instanceof ConnectionError ? 1 : 0;
      } finally {
        await server.close();
      }
    }),
});

export const connections = defineCommand({
  name: "connections",
  summary: "List the caller's connected accounts, or remove one",
  operands: {
    action: { describe: "Default: list", choices: ["list", "remove"] },
    api: { describe: "The API to remove" },
  },
  flags: { format: REPORT_FLAGS.format },
  run: ({ action = "list", api, format, ...flags }) =>
    withReach(flags, async (reach, context): Promise<ExitStatus> => {
      if ((action === "remove") !== (api !== undefined))
        throw new UsageError("Run reach connections, or reach connections remove API.");
      if (api === undefined) {
        const listed = await reach.connections.list(context);
        await print(format === "json" ? JSON.stringify(listed) : tableOf(listed));
        return 0;
      }
      const { removed, revoked } = await reach.connections.remove(api, context);
      if (!removed)
        throw new UsageError(`This caller has not connected ${api}. reach connections lists what they have.`);
      const said = revoked
        ? "and revoked its tokens"
        : `but ${api} did not confirm a revocation. Revoke the app in its settings`;
      await print(format === "json" ? JSON.stringify({ api, removed, revoked }) : `Removed the connection, ${said}.`);
      return 0;
    }),
});

function tableOf(listed: readonly Connection[]): string {
  if (listed.length === 0) return "No API has accounts to connect.";
  const rows = listed.map(({ api, state, connected_at, scopes }) => [api, state, connected_at, scopes.join(" ")]);
  return formatTable([["API", "STATE", "SINCE", "SCOPES"], ...rows]);
}
