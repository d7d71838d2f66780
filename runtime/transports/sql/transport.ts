import { resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { SqlBinding } from "../../contract/bindings/sql.js";
import type { Api } from "../../contract/index.js";
import { slotValue } from "../../contract/slots.js";
import {
  Refusal,
  type Request,
  refuseKeyHeader,
  type Transport,
  type TransportOptions,
} from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { scrubError } from "../../util/scrub.js";
import { cached } from "../../util/values.js";
import { type Dialect, scanSql } from "./scan.js";
import type { Engine } from "./statement.js";

const DEFAULT_MAX_ROWS = 1000;

export function createSqlTransport({ maxReplyBytes }: TransportOptions): Transport {
  const engines = new Map<string, Promise<Engine>>();
  return {
    prepare({ tool, api, args, url = "" }) {
      const { binding } = tool;
      if (binding.protocol !== "sql") throw new Refusal("misconfigured", `${tool.name} is not an SQL tool.`);
      refuseKeyHeader(tool);
      const dialect = dialectOf(url, api);
      const { text, names, members, fault } = scanSql(binding.query, dialect);
      const stray = names.find((name) => own(binding.slots, name) === undefined);
      const unused = Object.keys(binding.slots ?? {}).find((name) => !names.includes(name));
      if (fault ?? stray ?? unused) {
        const cause = fault ?? `It is unclear whether :${stray ?? unused} is a parameter.`;
        throw new Refusal("misconfigured", `The query of ${tool.name} does not suit this database. ${cause}`);
      }
      const list = members?.find((name) => Array.isArray(slotValue(binding.slots, args, name)));
      if (list !== undefined) throw new Refusal("invalid_arguments", "must be a single value, not a list.", list);
      const statement = {
        text,
        values: names.map((name) => parameterOf(binding, args, name, dialect)),
        readOnly: tool.effect === "read",
        maxRows: binding.max_rows ?? DEFAULT_MAX_ROWS,
        maxBytes: maxReplyBytes,
      };
      return async (attempt) => {
        const reply = await (await cached(engines, url, () => openEngine(dialect, url))).run(statement, attempt);
        return reply.ok ? reply : { ...reply, message: scrubError(reply.message, { values: secretsIn(url) }) };
      };
    },
    async close() {
      const open = [...engines.values()];
      engines.clear();
      await Promise.all(open.map(async (engine) => (await engine).close()));
    },
  };
}

function dialectOf(url: string, api: Api): Dialect {
  if (/^postgres(ql)?:\/\//i.test(url)) return "postgres";
  if (url !== "" && !/^(?!sqlite3?:|file:)[\w+]{2,}:|^:memory:$/i.test(url)) return "sqlite";
  const message = `The operator must set ${api.env_prefix}_URL to a postgres:// URL or to the path of an SQLite file.`;
  throw new Refusal("misconfigured", message);
}

async function openEngine(dialect: Dialect, url: string): Promise<Engine> {
  if (dialect === "postgres") return (await import("./postgres.js")).openPostgresEngine(url);
  const [, path] = /^(?:sqlite3?|file):(?:\/\/)?(.*)/is.exec(url) ?? [];
  return (await import("./sqlite.js")).openSqliteEngine(resolve(path === undefined ? url : percentDecode(path)));
}

function secretsIn(url: string): string[] {
  const passwords = [/\/\/[^:/]*:(.*)@/s, /[?&]password=([^&]*)/].flatMap((place) => place.exec(url)?.[1] ?? []);
  return [url, ...passwords, ...passwords.map((password) => percentDecode(password))];
}

function parameterOf({ slots }: SqlBinding, args: Request["args"], name: string, dialect: Dialect): unknown {
  const value = slotValue(slots, args, name);
  // SQLite's driver would take it for the whole number 0.
  if (dialect === "sqlite" && typeof value === "number" && value > 0 && value < Number.EPSILON)
    throw new Refusal("invalid_arguments", "is too close to zero for this database.", name);
  if (typeof value !== "string") return value;
  if (own(slots, name)?.bytes) return Buffer.from(value, "base64");
  // One database refuses these, and the other would cut or change the text.
  if (/[\0\p{Surrogate}]/u.test(value))
    throw new Refusal("invalid_arguments", "holds a NUL or half a character, which a database cannot keep.", name);
  return value;
}
