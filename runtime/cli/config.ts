import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { ReachOptions } from "../core/options.js";
import { UsageError } from "../util/command.js";
import { isRecord } from "../util/json.js";
import { didYouMean } from "../util/suggest.js";
import { messageOf } from "../util/text.js";

export const CONFIG_FILES = ["reach.config.ts", "reach.config.mts", "reach.config.js", "reach.config.mjs"];

const OPTIONS = Object.keys({
  catalog: true,
  tools: true,
  confirm: true,
  onApproval: true,
  consoleUrl: true,
  authorize: true,
  allowTool: true,
  credentials: true,
  connectUrl: true,
  summarize: true,
  embed: true,
  scripts: true,
  transport: true,
  urls: true,
  env: true,
  maxReplyBytes: true,
  store: true,
  key: true,
  newKey: true,
  storePoolSize: true,
  approvalTtlMs: true,
  leaseMs: true,
  onError: true,
} satisfies Record<keyof ReachOptions, true>);

export async function loadConfig(file: string): Promise<ReachOptions> {
  if (!existsSync(file)) throw new UsageError(`There is no ${file}.`);
  const { createJiti } = await import("jiti");
  // The config gets this very runtime, even where Reach is not installed beside it.
  const runtime = await import("../index.js");
  const jiti = createJiti(fileURLToPath(import.meta.url), {
    fsCache: false,
    interopDefault: false,
    virtualModules: { "reach-gen/runtime": runtime },
  });
  const loaded = await jiti.import<{ default?: unknown }>(resolve(file)).catch((error: unknown) => {
    throw new UsageError(`${file} cannot be loaded: ${messageOf(error)}`);
  });
  if (!isRecord(loaded.default)) throw new UsageError(`${file} must export the options of createReach as its default.`);
  // Nothing checks this file's types, and a misspelt `authorize` would let every call through.
  const unknown = Object.keys(loaded.default).find((key) => !OPTIONS.includes(key));
  if (unknown) throw new UsageError(`${file}: "${unknown}" is not an option.${didYouMean(unknown, OPTIONS)}`);
  return loaded.default;
}
