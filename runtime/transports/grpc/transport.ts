import { status as codes, Metadata } from "@grpc/grpc-js";
import { type GrpcBinding, streamWindow } from "../../contract/bindings/grpc.js";
import { notApplied } from "../../contract/failures.js";
import type { Api } from "../../contract/index.js";
import {
  type Attempt,
  type Failure,
  Refusal,
  type Request,
  type Transport,
  type TransportOptions,
} from "../../contract/transport.js";
import { baseUrlOf } from "../../net/base-url.js";
import { fixedHeadersOf } from "../../net/headers.js";
import { joinPairs } from "../../net/query.js";
import { own } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { cached } from "../../util/values.js";
import { Channels } from "./channels.js";
import { encodeMessage, Misfit } from "./encode.js";
import { exchange } from "./exchange.js";
import { replyOf } from "./reply.js";
import { Wire } from "./wire.js";

/** The server's clock for a deadline may run out just before the pipeline's. */
const DEADLINE_SLACK_MS = 20;

export function createGrpcTransport(options: TransportOptions): Transport {
  const channels = new Channels(options);
  const wires = new WeakMap<Api, Wire>();

  return {
    prepare({ tool, api, args, url }) {
      const { binding } = tool;
      if (binding.protocol !== "grpc") throw new Refusal("misconfigured", `${tool.name} is not a gRPC tool.`);
      const endpoint = channels.endpoint(api, addressOf(api, url, binding));
      const wire = cached(wires, api, () => new Wire(api.protocols?.grpc?.descriptors ?? {}));
      const request = encodeRequest(wire, binding, args);
      const fixed = Object.fromEntries(fixedHeadersOf(api));
      const { method, stream } = binding;

      return async (attempt) => {
        const metadata = metadataOf(fixed, attempt);
        if (!(metadata instanceof Metadata)) return metadata;
        const ms = stream && Math.min(stream.max_ms, streamWindow(attempt.timeoutMs));
        const limits = { messages: stream?.max_messages ?? 1, bytes: options.maxReplyBytes, ms };
        const outgoing = { endpoint, method, request, metadata, isWrite: tool.effect !== "read", limits };
        const deadline = performance.now() + attempt.timeoutMs - DEADLINE_SLACK_MS;
        const received = await exchange(outgoing, attempt);
        const { end } = received;
        const isLate = typeof end !== "string" && end.code === codes.DEADLINE_EXCEEDED && performance.now() >= deadline;
        const asked = { tool, binding, wire, outgoing, secrets: attempt.secrets };
        return replyOf(isLate ? { ...received, end: "signal" } : received, asked);
      };
    },
    close: async () => channels.close(),
  };
}

function addressOf(api: Api, url: string | undefined, { server }: GrpcBinding): URL {
  const address = baseUrlOf(api, url, server);
  if (address.pathname === "/" && address.search === "") return address;
  const advice = `The operator must set ${api.env_prefix}_URL, or base_url in the overrides, to https://HOST:PORT.`;
  throw new Refusal("misconfigured", `The URL of the API "${api.name}" has a path, which gRPC cannot use. ${advice}`);
}

function encodeRequest(wire: Wire, { request, body, renamed = {} }: GrpcBinding, args: Request["args"]): Uint8Array {
  const fields = Object.entries(args).map(([name, value]) => [own(renamed, name) ?? name, value]);
  try {
    return encodeMessage(wire, request, body === undefined ? Object.fromEntries(fields) : own(args, body));
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const [field, ...inside] = body === undefined ? error.path : [body, ...error.path];
    if (typeof field !== "string") throw new Refusal("invalid_arguments", `The arguments ${error.message}`);
    const argument = Object.keys(renamed).find((name) => renamed[name] === field) ?? field;
    throw new Refusal("invalid_arguments", `${formatPath(inside) || "it"} ${error.message}`, argument);
  }
}

function metadataOf(fixed: Attempt["headers"], { headers, secrets }: Attempt): Metadata | Failure {
  const unsent = (message: string) => notApplied("BAD_METADATA", message);
  if (Object.keys(secrets.query).length > 0) return unsent('gRPC has no query. Send the credential as a "header".');
  const cookie = joinPairs(Object.entries(secrets.cookies), "; ");
  const metadata = new Metadata();
  for (const [name, value] of [fixed, headers, secrets.headers, cookie ? { cookie } : {}].flatMap(Object.entries)) {
    try {
      metadata.set(name, /-bin$/i.test(name) ? Buffer.from(value, "base64") : value);
    } catch {
      // The library's own message quotes the value.
      return unsent(`The header "${name}" cannot be gRPC metadata, which takes only printable ASCII.`);
    }
  }
  return metadata;
}
