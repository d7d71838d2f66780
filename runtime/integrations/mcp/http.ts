import { isInitializeRequest, type ServerContext } from "@modelcontextprotocol/server";
import { callerOf as whoCalls } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { OfferOptions } from "../../core/listing.js";
import type { Reach } from "../../reach.js";
import { readPath } from "../../util/path.js";
import { bodyOf, callerOf, type GuardOptions, guardedApp } from "../gateway/guard.js";
import { type Listening, type ListenOptions, listen } from "../gateway/listen.js";
import { Listeners } from "./listeners.js";
import { checkScopes } from "./scopes.js";
import { createMcpServer } from "./server.js";
import { Sessions } from "./sessions.js";
import { isStatelessId, StatelessClients } from "./stateless.js";
import { SUBSCRIBE } from "./streams.js";

export interface HttpOptions extends OfferOptions, GuardOptions, ListenOptions {}

const PATH = "/mcp";
const METHODS = ["GET", "POST", "DELETE"];

function contextOf({ http }: ServerContext): Context {
  const context = http?.authInfo?.extra;
  if (context === undefined) throw new Error("The request names no caller.");
  return context;
}

/** Serves Streamable HTTP under the gateway's rules. `url` is the endpoint. */
export async function serveMcpHttp(reach: Reach, options: HttpOptions): Promise<Listening> {
  const { app, admit } = guardedApp(reach, options, { path: PATH });
  const createServer = () => createMcpServer(reach, { tools: options.tools, context: contextOf });
  const stateless = new StatelessClients(createServer);
  const sessions = new Sessions(createServer);
  const listeners = new Listeners(createServer);

  app.all(PATH, admit, async (exchange) => {
    const { raw: request, method } = exchange.req;
    if (!METHODS.includes(method)) return exchange.body(null, 405, { allow: METHODS.join(", ") });
    const context = callerOf(exchange);
    const parsedBody = method === "POST" ? (bodyOf(exchange) ?? null) : undefined;
    if (exchange.var.principal.token) checkScopes(reach, exchange.var.principal, context, parsedBody);
    // The credential itself goes no further.
    const given = { parsedBody, authInfo: { token: "", clientId: String(context.app_id), scopes: [], extra: context } };
    if (method === "GET" || readPath(parsedBody, ["method"]) === SUBSCRIBE) return listeners.add(request, given);
    const owner = JSON.stringify(whoCalls(context));
    const session = exchange.req.header("mcp-session-id");
    if (session !== undefined && !isStatelessId(session)) return sessions.resume(session, owner, request, given);
    const canBeAsked = isInitializeRequest(parsedBody) && parsedBody.params.capabilities.elicitation !== undefined;
    return canBeAsked ? sessions.begin(owner, request, given) : stateless.serve(owner, request, given);
  });

  const { url, close } = await listen((request) => app.fetch(request), options);
  const stopTelling = reach.onReload(() => listeners.notify());
  return {
    url: url + PATH,
    async close() {
      stopTelling();
      // Their streams never end by themselves.
      await Promise.all([close(), listeners.close()]);
      await Promise.all([stateless.close(), sessions.close()]);
    },
  };
}
