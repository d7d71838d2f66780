import { TOOL_MODES } from "../contract/names.js";
import type { Model } from "../integrations/agent/model.js";
import { UsageError } from "../util/command.js";

/** The key has no flag, since other users can see a command's arguments. */
export const MODEL_FLAGS = {
  endpoint: { describe: "The model's base URL. Default: REACH_MODEL_ENDPOINT" },
  model: { describe: "The model's name. Default: REACH_MODEL" },
  tools: { choices: TOOL_MODES, describe: "Default: search above 40 tools" },
  strict: { type: "boolean", describe: "Offer tools in strict form, where they have one" },
  "max-steps": { type: "number", describe: "The most model requests for one message. Default: 10" },
  temperature: { type: "number", describe: "Default: the server's" },
  "model-timeout": { type: "number", describe: "The seconds to wait for each of the model's replies. Default: 120" },
} as const;

interface ModelFlags {
  endpoint?: string;
  model?: string;
  maxSteps?: number;
  temperature?: number;
  modelTimeout?: number;
}

export async function modelOf(flags: ModelFlags): Promise<Model> {
  const { env } = process;
  const { endpoint = env.REACH_MODEL_ENDPOINT, model: name = env.REACH_MODEL, maxSteps = 1 } = flags;
  if (!Number.isInteger(maxSteps) || maxSteps < 1) throw new UsageError("--max-steps must be 1 or more.");
  const { temperature, modelTimeout } = flags;
  if (!((temperature ?? 0) >= 0)) throw new UsageError("--temperature must be 0 or more.");
  if (!((modelTimeout ?? 1) > 0)) throw new UsageError("--model-timeout must be more than 0.");
  const more = { body: { temperature }, timeoutMs: modelTimeout && modelTimeout * 1000 };
  const { modelFromEnv } = await import("../integrations/agent/chat-model.js");
  const model = modelFromEnv({ ...env, REACH_MODEL_ENDPOINT: endpoint, REACH_MODEL: name }, more);
  if (model) return model;
  throw new UsageError("Name a model with --endpoint and --model, or with REACH_MODEL_ENDPOINT and REACH_MODEL.");
}
