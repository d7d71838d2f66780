import { onTestFinished } from "vitest";
import { NO_SECRETS } from "../../../../runtime/auth/index.js";
import { Refusal } from "../../../../runtime/contract/transport.js";
import { createHttpTransport } from "../../../../runtime/transports/http/transport.js";
import { type Handler, serve } from "../../../helpers/upstream.js";

export const apiOf = (fields = {}) => ({ name: "shop", env_prefix: "REACH_SHOP", schemas: {}, ...fields });

export const toolOf = (binding = {}, fields = {}) => ({
  name: "try_it",
  api: "shop",
  operation: "GET /",
  description: "",
  effect: (binding.method ?? "GET") === "GET" ? "read" : "write",
  input: { type: "object", properties: {} },
  binding: { protocol: "http", method: "GET", path: "/x", ...binding },
  ...fields,
});

export const answering =
  (status: number, headers = {}, body: string | Buffer = ""): Handler =>
  (_, response) =>
    response.writeHead(status, headers).end(body);

/** One attempt through a fresh transport, with `baseUrl` as the API's URL. */
export function send(baseUrl: string | undefined, binding = {}, args = {}, options = {}) {
  const transport = createHttpTransport({ maxReplyBytes: options.maxReplyBytes ?? 1_000_000 });
  onTestFinished(transport.close);
  const api = apiOf({ base_url: baseUrl, ...options.api });
  return transport.prepare({ tool: toolOf(binding, options.tool), api, args, url: options.url })({
    signal: options.signal ?? new AbortController().signal,
    timeoutMs: 30_000,
    secrets: { ...NO_SECRETS, ...options.secrets },
    headers: options.headers ?? {},
  });
}

/** The request as the upstream received it. */
export async function wire(binding, args = {}, options = {}) {
  const upstream = await serve();
  await send(upstream.url, binding, args, options);
  return upstream.requests[0];
}

export async function replyTo(handler: Handler, binding = {}, options = {}) {
  return send((await serve(handler)).url, binding, options.args, options);
}

/** Why a request cannot be built. Nothing is sent. */
export function refusalOf(binding, args = {}, api = {}) {
  const request = { tool: toolOf(binding), api: apiOf({ base_url: "http://shop.invalid", ...api }), args };
  try {
    createHttpTransport({ maxReplyBytes: 1 }).prepare(request);
  } catch (error) {
    if (error instanceof Refusal) return { code: error.code, argument: error.argument, message: error.message };
    throw error;
  }
  return undefined;
}
