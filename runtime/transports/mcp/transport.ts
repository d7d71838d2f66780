import type { McpBinding } from "../../contract/bindings/mcp.js";
import {
  type Attempt,
  NOT_BEGUN,
  Refusal,
  type Reply,
  type Request,
  refuseKeyHeader,
  type Secrets,
  type Transport,
  type TransportOptions,
} from "../../contract/transport.js";
import { baseUrlOf } from "../../net/base-url.js";
import { createHttpClient, type HttpClient } from "../../net/client.js";
import { compileBody } from "../../net/encoding/body.js";
import { fixedHeadersOf } from "../../net/headers.js";
import { surroundingsOf } from "../../net/process/group.js";
import { parseJson } from "../../util/lossless.js";
import { scrub } from "../../util/scrub.js";
import { unlessAborted } from "../../util/signals.js";
import { markBigints } from "./bigints.js";
import { httpWire, SESSION_LOST } from "./http.js";
import { replyOf } from "./reply.js";
import { Session } from "./session.js";
import { StdioWire } from "./stdio.js";
import type { Wire } from "./wire.js";

/** Past this many, those that are idle are closed, oldest first. */
const MAX_SESSIONS = 100;

/** Where an API's calls go. */
interface Server {
  /** Calls share a session only if this is equal, so that nobody works in one that another's credential opened, or a reload has changed. */
  keyFor(secrets: Secrets): string;
  connect(secrets: Secrets): Wire;
}

function serverOf({ tool, api, url, env = process.env }: Request, http: HttpClient, maxBytes: number): Server {
  const launch = api.protocols?.mcp?.launch;
  if (launch && !url) {
    refuseKeyHeader(tool);
    const around = surroundingsOf(launch, env);
    const connect = (): Wire => new StdioWire(launch.command, around, maxBytes);
    return { keyFor: () => JSON.stringify([api.name, launch.command, around]), connect };
  }
  const address = baseUrlOf(api, url);
  // Both may refuse, and must do so before anyone is asked to approve.
  fixedHeadersOf(api);
  http.loadTls(api);
  return {
    keyFor: (secrets) => JSON.stringify([api.name, address, api.headers, api.tls, secrets]),
    connect: (secrets) => httpWire(http, api, address, secrets),
  };
}

/** Arguments are renamed and merged by the rules of a JSON body. */
function argumentsOf(binding: McpBinding, args: Request["args"]): Record<string, unknown> {
  const body = { content_type: "application/json", ...binding.arguments };
  const json = binding.arguments && compileBody({ protocol: "http", method: "POST", path: "/", body }, [])(args)?.body;
  return markBigints(json ? parseJson(String(json), "bigint") : args) as Record<string, unknown>;
}

export function createMcpTransport(options: TransportOptions): Transport {
  const http = createHttpClient(options);
  const sessions = new Map<string, { session: Session; calls: number }>();
  const closing = new Set<Promise<unknown>>();

  function retire(key: string): void {
    const closed = Promise.resolve(sessions.get(key)?.session.close()).finally(() => closing.delete(closed));
    closing.add(closed);
    sessions.delete(key);
  }

  async function inSession(server: Server, secrets: Secrets, work: (session: Session) => Promise<Reply>) {
    const key = server.keyFor(secrets);
    const known = sessions.get(key);
    const used =
      known && !known.session.isOver ? known : { session: new Session(() => server.connect(secrets)), calls: 0 };
    sessions.delete(key);
    for (const [other, { calls }] of sessions) if (sessions.size >= MAX_SESSIONS && calls === 0) retire(other);
    sessions.set(key, used);
    used.calls++;
    const reply = await work(used.session);
    used.calls--;
    // The other calls in it end by themselves, and each knows whether it was applied.
    if (reply.status === SESSION_LOST) used.session.isOver = true;
    return reply;
  }

  return {
    prepare(request) {
      const { binding, name, effect } = request.tool;
      if (binding.protocol !== "mcp") throw new Refusal("misconfigured", `${name} is not an MCP tool.`);
      const server = serverOf(request, http, options.maxReplyBytes);
      const params = { name: binding.tool, arguments: argumentsOf(binding, request.args) };

      async function call(session: Session, attempt: Attempt): Promise<Reply> {
        const { signal } = attempt;
        let isSent = false;
        try {
          await unlessAborted(session.ready, signal, Error);
          isSent = !signal.aborted;
          const result = await session.callTool(params, attempt, effect !== "read");
          const reply = replyOf(result, session.secrets);
          return reply.ok ? { ...reply, data: scrub(reply.data, session.secrets) } : reply;
        } catch (error) {
          const stopped = { ...NOT_BEGUN, message: "The call ended before the MCP server answered." };
          const failure = signal.aborted ? { ...stopped, applied: "maybe" as const } : session.failureOf(error);
          return isSent ? failure : { ...failure, applied: "no" };
        }
      }

      return (attempt) => inSession(server, attempt.secrets, (session) => call(session, attempt));
    },
    async close() {
      for (const key of [...sessions.keys()]) retire(key);
      await Promise.all(closing);
      await http.close();
    },
  };
}
