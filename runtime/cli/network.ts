import { once } from "node:events";
import type { Context } from "../contract/context.js";
import type { AuthOptions, GuardOptions, Listening, ListenOptions } from "../integrations/gateway/index.js";
import type { Reach } from "../reach.js";
import { UsageError, type Values } from "../util/command.js";
import type { GlobalFlags } from "./command.js";
import { beginGrace } from "./grace.js";
import { withReach } from "./session.js";

export const NETWORK_FLAGS = {
  host: { describe: "The address to listen on. Default: 127.0.0.1" },
  port: { type: "number", describe: "Default: 8787" },
  auth: { describe: "A YAML file of API keys and JWT rules. Default: REACH_API_KEY" },
  "public-url": { describe: "Where clients reach it. With JWT rules, they can then sign in" },
  "allow-host": { describe: "The names by which clients reach it, with commas between" },
  "allow-origin": { describe: "The web origins that may call, with commas between" },
  "max-body-bytes": { type: "number", describe: "Default: 4194304" },
} as const;

type Serve = (reach: Reach, options: GuardOptions & ListenOptions) => Promise<Listening>;

/** Fires at the first SIGINT or SIGTERM. A second one ends the process at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  const abort = () => {
    process.off("SIGINT", abort).off("SIGTERM", abort);
    beginGrace();
    stop.abort();
  };
  process.on("SIGINT", abort).on("SIGTERM", abort);
  return stop.signal;
}

export async function serveUntilStopped(flags: GlobalFlags & Values<typeof NETWORK_FLAGS>, serve: Serve) {
  if (flags.auth !== undefined && flags.context !== undefined) {
    throw new UsageError("With --auth, each credential says who calls. Leave out --context.");
  }
  const logger = (await import("../integrations/gateway/log.js")).defaultLogger();
  const work = async (reach: Reach, context: Context): Promise<0> => {
    const auth = flags.auth === undefined ? soleKey(context) : await readAuth(flags.auth);
    await reach.ping();
    const server = await serve(reach, {
      auth,
      logger,
      host: flags.host,
      port: flags.port,
      publicUrl: flags.publicUrl,
      allowedHosts: itemsOf(flags.allowHost),
      allowedOrigins: itemsOf(flags.allowOrigin),
      maxBodyBytes: flags.maxBodyBytes,
    });
    const stopped = once(stopSignal(), "abort");
    logger.info({ url: server.url }, "listening");
    await stopped;
    logger.info({}, "stopping");
    await server.close();
    return 0;
  };
  return withReach(flags, work, { reloadLog: logger });
}

const itemsOf = (list = ""): string[] => list.split(/[\s,]+/).filter(Boolean);

function soleKey(context: Context): AuthOptions {
  if (!process.env.REACH_API_KEY) {
    throw new UsageError(
      "Reach never serves without auth. Set REACH_API_KEY (make one with: openssl rand -hex 32), or pass --auth FILE.",
    );
  }
  return { keys: [{ key_env: "REACH_API_KEY", context: { app_id: "default", ...context } }] } as AuthOptions;
}

/** Its shape is checked where it is used. */
async function readAuth(file: string): Promise<AuthOptions> {
  return (await import("./read-yaml.js")).readYaml(file).value as AuthOptions;
}
