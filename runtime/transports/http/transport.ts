import type { HttpBinding } from "../../contract/bindings/http.js";
import { inDoubt } from "../../contract/failures.js";
import type { Api, Tool } from "../../contract/index.js";
import { resolve, typesOf } from "../../contract/schema/schema.js";
import {
  type Answer,
  Refusal,
  type Reply,
  type Secrets,
  type Transport,
  type TransportOptions,
} from "../../contract/transport.js";
import { createHttpClient } from "../../net/client.js";
import { decodeBody, type Expected } from "../../net/decode.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { besideData } from "./beside.js";
import { nextByLink } from "./link.js";
import { compileRequest } from "./request.js";

/** What is worked out at a tool's first call. */
interface Plan {
  api: Api;
  url: string | undefined;
  binding: HttpBinding;
  build: ReturnType<typeof compileRequest>;
  expected: Expected;
}

export function createHttpTransport(options: TransportOptions): Transport {
  const client = createHttpClient(options);
  const plans = new WeakMap<Tool, Plan>();

  function planFor(tool: Tool, api: Api, url: string | undefined): Plan {
    const known = plans.get(tool);
    if (known?.api === api && known.url === url) return known;
    const { binding } = tool;
    if (binding.protocol !== "http") throw new Refusal("misconfigured", `${tool.name} is not an HTTP tool.`);
    const plan = { api, url, binding, build: compileRequest(tool, binding, api, url), expected: expectedOf(tool, api) };
    plans.set(tool, plan);
    return plan;
  }

  return {
    keepsSpelling: true,
    prepare({ tool, api, args, url }) {
      const { binding, build, expected } = planFor(tool, api, url);
      const isWrite = tool.effect !== "read";
      const redirects = isWrite ? "write" : "read";
      const outgoing = { ...build(args), tls: client.loadTls(api), origins: api.origins, redirects, isWrite } as const;

      return async (attempt) => {
        const { secrets } = attempt;
        const keys = keyArguments(binding, secrets);
        const request = keys ? { ...outgoing, ...build({ ...args, ...keys }) } : outgoing;
        const received = await client.send(request, attempt);
        if ("ok" in received) return received;
        const reply = replyOf(received, tool, binding, expected, secrets);
        if (!reply.ok) return reply;
        const sent = { tool, binding, target: outgoing.path, args, secrets };
        const next = nextByLink(reply.data, String(received.headers.link ?? ""), sent);
        const beside = besideData(received, binding, secrets);
        return { ...reply, ...(next !== undefined && { next }), ...(beside && { beside }) };
      };
    },
    close: client.close,
  };
}

/** The secrets that go in the body, as the arguments for those fields. */
function keyArguments({ body }: HttpBinding, { fields }: Secrets): Record<string, string> | undefined {
  if (!fields || !body || body.argument !== undefined) return undefined;
  const argumentFor = new Map(Object.entries(body.renamed ?? {}).map(([argument, name]) => [name, argument]));
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [argumentFor.get(name) ?? name, value]));
}

function expectedOf(tool: Tool, api: Api): Expected {
  const output = resolve(tool.output ?? {}, api.schemas);
  const branches = output.format === undefined && output.anyOf ? output.anyOf : [output];
  const bodies = branches.map((branch) => resolve(branch, api.schemas)).filter(({ type }) => type !== "null");
  if (bodies.length > 0 && bodies.every(({ format }) => format === "binary")) return "file";
  return bodies.length > 0 && bodies.every((body) => typesOf(body).includes("string")) ? "text" : "data";
}

const noting = (answer: Answer, note: string): Answer => ({ ...answer, errors: [...(answer.errors ?? []), note] });

function replyOf(received: Received, tool: Tool, binding: HttpBinding, expected: Expected, secrets: Secrets): Reply {
  const { status } = received;
  const isRead = tool.effect === "read";
  const isAccepted = !received.flaw && binding.accept_status?.includes(status);
  if (status >= 300 && !(status === 304 && isRead) && !isAccepted) return failureOf(received, secrets);

  const { data, events, malformed, flaw } = decodeBody(received, isAccepted ? "data" : expected);
  const answer: Answer = { ok: true, status: String(status), data };
  const fault = flaw?.message ?? malformed;
  if (fault === undefined) return answer;

  // With a `success` rule the verdict is in the body, so the status alone proves nothing.
  if (tool.success && !flaw) return inDoubt(answer.status, fault);
  if (!flaw) return noting(answer, fault);
  if (events && Array.isArray(data) && data.length > 0 && !tool.success) {
    return noting(answer, `${fault} These are the events that came before.`);
  }
  if (isRead || tool.success) return failureOf({ ...received, flaw }, secrets);
  return noting({ ...answer, data: null }, `${fault} The upstream accepted the request, so do not send it again.`);
}
