import { type EndpointOptions, modelEndpoint } from "../../builtins/model-endpoint.js";
import type { Variables } from "../../contract/transport.js";
import { stringifyJson } from "../../util/lossless.js";
import type { Model } from "./model.js";

export interface ChatModelOptions extends EndpointOptions {
  model: string;
  /** More fields for each request, such as `temperature`. */
  body?: Readonly<Record<string, unknown>>;
}

/** A model behind any endpoint that speaks OpenAI's Chat Completions. It follows no redirect. */
export function chatModel(options: ChatModelOptions): Model {
  const { model, body } = options;
  const { post } = modelEndpoint(options, { path: "/chat/completions", list: "choices", noun: "chat completion" });
  if (!model) throw new TypeError("The model needs a name.");
  return async ({ messages, tools, signal }) =>
    post(stringifyJson({ ...body, model, messages, ...(tools.length > 0 && { tools }), stream: false }), signal);
}

/** The model that `REACH_MODEL_ENDPOINT`, `REACH_MODEL` and `REACH_MODEL_API_KEY` name. Undefined if they name none. */
export function modelFromEnv(env: Variables = process.env, more: Partial<ChatModelOptions> = {}): Model | undefined {
  const [endpoint, model] = [env.REACH_MODEL_ENDPOINT?.trim(), env.REACH_MODEL?.trim()];
  if (!endpoint && !model) return undefined;
  if (!endpoint) throw new TypeError("Set REACH_MODEL_ENDPOINT to the model's base URL. There is no default.");
  if (!model) throw new TypeError("Set REACH_MODEL to the model's name.");
  return chatModel({ endpoint, model, apiKey: env.REACH_MODEL_API_KEY, env, ...more });
}
