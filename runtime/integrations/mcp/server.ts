import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type Tool as McpTool,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Context } from "../../contract/context.js";
import type { OfferOptions } from "../../core/listing.js";
import type { Reach } from "../../reach.js";
import { packageVersion } from "../../util/package.js";
import { traceIn } from "../../util/trace-context.js";
import { questionFor, takeAnswer, withAdvice } from "./approvals.js";
import { awaitConnection, followsLink, linkFor } from "./connections.js";
import { mcpResult } from "./results.js";
import { counted, MAX_ROUNDS, roundsOf } from "./rounds.js";
import { mcpTool } from "./tools.js";

export interface McpOptions extends OfferOptions {
  /** Who calls, or a function that says so for each request. */
  context?: Context | ((request: ServerContext) => Context);
}

/** Many clients read only the first page, so it is as long as their buffers allow. */
const PAGE_LENGTH = 1500;
const PROGRESS_MS = 1000;
/** A symbol never reaches a record or an upstream. */
const REQUEST = Symbol.for("reach.mcp.request");

const version = packageVersion();

/** For a tool written in code: the MCP request that it serves, if it serves one. */
export const mcpRequestOf = (context: Context): ServerContext["mcpReq"] | undefined => Reflect.get(context, REQUEST);

/** An SDK server for one connection or one request. */
export function createMcpServer(reach: Reach, { context = {}, tools }: McpOptions = {}): Server {
  const server = new Server(
    { name: "reach", version },
    { capabilities: { tools: { listChanged: true }, logging: {} } },
  );
  const callerOf = (served: ServerContext) => (typeof context === "function" ? context(served) : context);

  server.setRequestHandler("tools/list", ({ params }, served) => {
    const offered = reach.offer(callerOf(served), { tools });
    const start = params?.cursor ? offered.findIndex(({ name }) => name === params.cursor) : 0;
    if (start === -1)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "This cursor is not one that was given.");
    const nextCursor = offered[start + PAGE_LENGTH]?.name;
    const page = offered.slice(start, start + PAGE_LENGTH).map(mcpTool) as unknown as McpTool[];
    return { tools: page, ...(nextCursor && { nextCursor }) };
  });

  server.setRequestHandler("tools/call", async ({ params }, served) => {
    const { mcpReq } = served;
    const request = {
      tool_name: params.name,
      arguments: params.arguments,
      tool_call_id: String(mcpReq.id),
      tools,
      context: { ...callerOf(served), ...traceIn(mcpReq._meta), [REQUEST]: mcpReq },
    };
    const hadLink = followsLink(served);
    const answered = hadLink ? undefined : await takeAnswer(reach, request, served);
    const stopReporting = reportProgress(served);
    const result = await awaitConnection(reach, request.context, served)
      .then(() => reach.invoke(request, { withdraw: mcpReq.signal }))
      .finally(stopReporting);
    if (result.ok) return mcpResult(result);
    if (result.error.code === "unknown_tool" && reach.unwrap(request) === request) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, result.error.message);
    }
    const declared = Reflect.get(mcpReq.envelope ?? {}, CLIENT_CAPABILITIES_META_KEY) ?? server.getClientCapabilities();
    // Only a script can come to a second question.
    const isNew = answered === undefined || (result.error.run_id && result.error.approval_id !== answered);
    const question = isNew && takesForms(declared) ? await questionFor(reach, request, result) : undefined;
    const link = !hadLink && takesLinks(declared) ? await linkFor(reach, request.context, result) : undefined;
    const input = link ?? question;
    if (input && roundsOf(served) < MAX_ROUNDS) return counted(input, served);
    return mcpResult(withAdvice(result, question !== undefined));
  });
  return server;
}

/** A client that has gone needs no news. */
export const tellOfNewTools = (server: Server): void => void server.sendToolListChanged().catch(() => {});

/** An empty `elicitation` means forms. */
const takesForms = ({ elicitation }: ClientCapabilities = {}): boolean =>
  Boolean(elicitation && (elicitation.form || !elicitation.url));

const takesLinks = ({ elicitation }: ClientCapabilities = {}): boolean => Boolean(elicitation?.url);

/** Counts the seconds of a long call, which keeps a client from giving up on it. */
function reportProgress({ mcpReq }: ServerContext): () => void {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return () => {};
  let progress = 0;
  const timer = setInterval(() => {
    // A client that has gone needs no news.
    mcpReq
      .notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } })
      .catch(() => {});
  }, PROGRESS_MS);
  return () => clearInterval(timer);
}
