import type { GraphqlBinding } from "../../contract/bindings/graphql.js";
import { Refusal, type Request, type Transport, type TransportOptions } from "../../contract/transport.js";
import { baseUrlOf } from "../../net/base-url.js";
import { createHttpClient } from "../../net/client.js";
import { postTo } from "../../net/post.js";
import { isRecord } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { EACH, formatPath, readPath } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { listOf } from "../../util/text.js";
import { replyOf } from "./reply.js";

const HEADERS: [string, string][] = [
  ["accept", "application/graphql-response+json, application/json;q=0.9"],
  ["content-type", "application/json"],
];

export function createGraphqlTransport(options: TransportOptions): Transport {
  const client = createHttpClient(options);
  return {
    prepare({ tool, api, args, url }) {
      const { binding } = tool;
      if (binding.protocol !== "graphql") throw new Refusal("misconfigured", `${tool.name} is not a GraphQL tool.`);
      for (const path of binding.one_of ?? []) checkOneOf(args, path);
      const body = stringifyJson({ query: binding.document, variables: withPageSize(args, binding) });
      const outgoing = postTo(baseUrlOf(api, url), { api, tool }, client, HEADERS, body);

      return async (attempt) => {
        const received = await client.send(outgoing, attempt);
        return "ok" in received ? received : replyOf(received, tool, binding, attempt.secrets);
      };
    },
    close: client.close,
  };
}

/** Without a size, some servers refuse a connection and others return all of it. */
function withPageSize(args: Request["args"], { page_size: size }: GraphqlBinding): Request["args"] {
  if (!size || (args.first ?? args.last ?? null) !== null) return args;
  return size.last && args.before && !args.after ? { ...args, last: size.last } : { ...args, first: size.first };
}

function checkOneOf(args: Request["args"], path: string): void {
  const steps = stepsOf(path);
  const values = [readPath(args, steps)].flat(steps.filter((step) => step === EACH).length);
  for (const keys of values.filter(isRecord).map(Object.keys)) {
    if (keys.length === 1) continue;
    const given = keys.length === 0 ? "none was given" : `it has ${listOf(keys, "and")}`;
    throw new Refusal("invalid_arguments", `${formatPath(steps)} takes exactly one field, but ${given}.`);
  }
}
