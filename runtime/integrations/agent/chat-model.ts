import { NO_SECRETS } from "../../auth/secrets.js";
import type { Failure, Secrets, Variables } from "../../contract/transport.js";
import { createHttpClient } from "../../net/client.js";
import { decodeBody } from "../../net/decode.js";
import { failureOf } from "../../net/failure.js";
import { isRecord } from "../../util/json.js";
import { stringifyJson } from "../../util/lossless.js";
import { scrub } from "../../util/scrub.js";
import { pause, withDeadline } from "../../util/signals.js";
import type { Model } from "./model.js";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_RESPONSE_BYTES = 16 * 2 ** 20;
const MAX_RETRY_AFTER_MS = 30_000;
const ATTEMPTS = 3;

export interface ChatModelOptions {
  /** The endpoint's base URL, such as `http://127.0.0.1:11434/v1`. There is no default. */
  endpoint: string;
  model: string;
  /** Sent as a bearer token. */
  apiKey?: string;
  /** Their values are kept out of errors, as the key is. */
  headers?: Readonly<Record<string, string>>;
  /** More fields for each request, such as `temperature`. */
  body?: Readonly<Record<string, unknown>>;
  /** For each attempt. Default two minutes. */
  timeoutMs?: number;
  /** The first pause between attempts. Default one second. */
  retryDelayMs?: number;
  /** Where the proxy settings are read. Default `process.env`. */
  env?: Variables;
}

/** A model behind any endpoint that speaks OpenAI's Chat Completions. It follows no redirect. */
export function chatModel(options: ChatModelOptions): Model {
  const { model, timeoutMs = DEFAULT_TIMEOUT_MS, retryDelayMs = 1000 } = options;
  const url = completionsUrl(options.endpoint);
  if (!model) throw new TypeError("The model needs a name.");
  const key = options.apiKey?.trim();
  const secrets: Secrets = {
    ...NO_SECRETS,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...options.headers },
    values: [key ?? [], Object.values(options.headers ?? {})].flat(),
  };
  const client = createHttpClient({ maxReplyBytes: MAX_RESPONSE_BYTES, env: options.env });

  async function attempt(body: string, signal: AbortSignal): Promise<{ ok: true; response: unknown } | Failure> {
    const headers = new Map([["content-type", "application/json"]]);
    const hop = { method: "POST", origin: url.origin, path: url.pathname + url.search, headers, body };
    const reply = await client.send({ ...hop, redirects: "none" }, { signal, secrets, headers: {} });
    if ("ok" in reply) return reply;
    const { data } = decodeBody(reply);
    const isSound = reply.status < 300 && !reply.flaw && isRecord(data) && Array.isArray(data.choices);
    if (isSound) return { ok: true, response: scrub(data, { values: key ? [key] : [] }) };
    const failure = failureOf(reply, secrets);
    if (reply.status >= 300 || reply.flaw) return failure;
    return { ...failure, message: `Its reply is no chat completion. ${failure.message}` };
  }

  return async ({ messages, tools, signal }) => {
    const body = stringifyJson({ ...options.body, model, messages, ...(tools.length > 0 && { tools }), stream: false });
    for (let made = 1; ; made++) {
      const reply = await withDeadline(timeoutMs, signal, (over) => attempt(body, over));
      signal?.throwIfAborted();
      if (reply.ok) return reply.response;
      const { kind, transient, retryAfterMs = 0 } = reply;
      const message = kind === "timeout" ? `It did not answer within ${timeoutMs} ms.` : reply.message;
      if (kind === "timeout" || !transient || made === ATTEMPTS || retryAfterMs > MAX_RETRY_AFTER_MS) {
        throw new Error(`The model at ${url.origin} failed. ${message}`);
      }
      await pause(Math.max(retryAfterMs, retryDelayMs * 3 ** (made - 1)), signal);
    }
  };
}

/** Messages never quote the URL: it may hold a key. */
function completionsUrl(endpoint: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new TypeError("The model's endpoint must be an http:// or https:// URL, with no user name or password.");
  }
  url.pathname = `${url.pathname.replace(/\/$/, "").replace(/\/chat\/completions$/, "")}/chat/completions`;
  return url;
}

/** The model that `REACH_MODEL_ENDPOINT`, `REACH_MODEL` and `REACH_MODEL_API_KEY` name. Undefined if they name none. */
export function modelFromEnv(env: Variables = process.env): Model | undefined {
  const [endpoint, model] = [env.REACH_MODEL_ENDPOINT?.trim(), env.REACH_MODEL?.trim()];
  if (!endpoint && !model) return undefined;
  if (!endpoint) throw new TypeError("Set REACH_MODEL_ENDPOINT to the model's base URL. There is no default.");
  if (!model) throw new TypeError("Set REACH_MODEL to the model's name.");
  return chatModel({ endpoint, model, apiKey: env.REACH_MODEL_API_KEY, env });
}
