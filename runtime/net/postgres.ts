import { readFileSync } from "node:fs";
import { connect } from "node:net";
import type { ConnectionOptions } from "node:tls";
import pg from "pg";
import { own } from "../util/json.js";

const CONNECT_TIMEOUT_MS = 10_000;

/** For each of libpq's `sslmode`s, whether to use TLS, in the order in which it is tried. */
const SSL_MODES: Record<string, readonly boolean[]> = {
  disable: [false],
  allow: [false, true],
  prefer: [true, false],
  require: [true],
  "verify-ca": [true],
  "verify-full": [true],
};
const SSL_PARAMETER = /(?<=[?&])(ssl|sslmode|sslrootcert|sslcert|sslkey)=[^&]*&?/g;
/** The values of pg's own parameter `ssl`, which hosting providers put in their URLs. */
const SSL_VALUES: Record<string, string> = { false: "disable", 0: "disable", "no-verify": "require" };

/** Connections to PostgreSQL, with TLS as libpq would use it. pg by itself takes `require` for `verify-full`. */
export class PostgresPool {
  /** One for each kind of connection that the URL allows, the one that last worked first. */
  #pools?: pg.Pool[];

  constructor(
    private readonly url: string,
    private readonly config: pg.PoolConfig,
  ) {}

  async connect(): Promise<pg.PoolClient> {
    this.#pools ??= this.#open();
    const [first, second] = this.#pools as [pg.Pool, pg.Pool?];
    try {
      return await first.connect();
    } catch (error) {
      const { code, message } = error as Error & { code?: string };
      // 28000: the server's rules do not let this kind of connection in.
      if (!second || !(code === "28000" || /SSL|TLS/.test(message))) throw error;
      const client = await second.connect().catch((other: Error) => {
        throw /does not support SSL/.test(other.message) ? error : other;
      });
      this.#pools = [second, first];
      return client;
    }
  }

  async end(): Promise<void> {
    this.#pools ??= [];
    await Promise.all(this.#pools.map((pool) => pool.end()));
  }

  #open(): pg.Pool[] {
    const given = new URLSearchParams(this.url.match(SSL_PARAMETER)?.join("&"));
    const setting = (name: string) => given.get(name) || process.env[`PG${name.toUpperCase()}`];
    const ssl = given.get("ssl");
    const byDefault = setting("sslrootcert") === "system" ? "verify-full" : "prefer";
    const mode =
      given.get("sslmode") || (ssl ? (own(SSL_VALUES, ssl) ?? "verify-full") : setting("sslmode")) || byDefault;
    const kinds = own(SSL_MODES, mode);
    if (!kinds) throw new Error(`sslmode must be one of ${Object.keys(SSL_MODES).join(", ")}`);
    const connectionString = this.url.replace(SSL_PARAMETER, "");
    const { host } = new pg.Client({ connectionString });
    return (host.startsWith("/") ? [false] : kinds).map((usesTls) =>
      new pg.Pool({
        connectionString,
        ssl: usesTls && tlsOptions(mode, host, setting),
        connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
        keepAlive: true,
        allowExitOnIdle: true,
        ...this.config,
      })
        // A connection that breaks fails its own query, or leaves the pool if it is idle.
        .on("error", ignore)
        .on("connect", (client) => client.on("error", ignore)),
    );
  }
}

function tlsOptions(mode: string, host: string, setting: (name: string) => string | undefined): ConnectionOptions {
  const [ca, cert, key] = ["sslrootcert", "sslcert", "sslkey"]
    .map(setting)
    .map((file) => (file && file !== "system" ? readFileSync(file, "utf8") : undefined));
  if (mode === "verify-full") return { ca, cert, key, host };
  // Anybody can get a certificate from a public authority, so without the name it proves nothing.
  if (!ca && (mode === "verify-ca" || setting("sslrootcert")))
    throw new Error(`sslmode=${mode} needs the authority's file as sslrootcert. Or use sslmode=verify-full`);
  return { ca, cert, key, rejectUnauthorized: ca !== undefined, checkServerIdentity: () => undefined };
}

const CANCEL_REQUEST = 80_877_102;

/**
 * Asks the server to stop what a connection is running, since it does not notice a closed one while it works.
 * PgBouncer passes the request on only while that connection is still open.
 */
export function cancelQuery(client: pg.PoolClient): Promise<void> {
  const { host, port, processID, secretKey } = client as unknown as pg.Client &
    Record<"processID" | "secretKey", number>;
  const request = Buffer.alloc(16);
  for (const [at, word] of [request.length, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word, at * 4);
  return new Promise((resolve) => {
    const socket = host.startsWith("/") ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
    socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy());
    socket.on("error", ignore).on("close", () => resolve());
    socket.resume().write(request);
  });
}

function ignore(): void {}
