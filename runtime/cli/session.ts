import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Context } from "../context.js";
import { type Catalog, LOCK_FILE } from "../contract/catalog.js";
import { isRecord } from "../json.js";
import { readLock } from "../lock.js";
import { parseJson } from "../lossless.js";
import type { ReachOptions } from "../options.js";
import { createReach, type Reach } from "../reach.js";
import { messageOf } from "../text.js";
import { type GlobalFlags, UsageError } from "./command.js";

const CONFIG_FILES = ["reach.config.ts", "reach.config.mts", "reach.config.js", "reach.config.mjs"];

/** Runs a command's work with the Reach and the caller that the flags name. */
export async function withReach<T>(
  flags: GlobalFlags,
  work: (reach: Reach, context: Context, options: ReachOptions) => Promise<T>,
  { needsTools = true } = {},
): Promise<T> {
  const context = contextOf(flags.context);
  const options = await loadConfig(flags.config);
  const catalog = options.catalog ?? loadCatalog(flags.from, needsTools && !options.tools?.length);
  const reach = createReach({ ...options, catalog });
  try {
    return await work(reach, context, { ...options, catalog });
  } finally {
    await reach.close();
  }
}

function loadCatalog(folder: string, required: boolean): Catalog | undefined {
  const file = join(folder, LOCK_FILE);
  let lock: Catalog | undefined;
  try {
    lock = readLock(file);
  } catch (error) {
    throw new UsageError(`${file}: ${messageOf(error)}`);
  }
  if (lock || !required) return lock;
  throw new UsageError(`There is no ${file}. Run reach-gen first, or name its output folder with --from.`);
}

async function loadConfig(named: string | undefined): Promise<ReachOptions> {
  const file = named ?? CONFIG_FILES.find((name) => existsSync(name));
  if (file === undefined) return {};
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
  return loaded.default;
}

function contextOf(text: string | undefined): Context {
  if (text === undefined) return { user_id: systemUser() };
  let context: unknown;
  try {
    context = parseJson(text, "string");
  } catch (error) {
    throw new UsageError(`--context is not valid JSON: ${messageOf(error)}`);
  }
  if (!isRecord(context)) throw new UsageError(`--context must be a JSON object, such as '{"user_id":"u_1"}'.`);
  return context;
}

export function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid:${process.getuid?.()}`;
  }
}

/** An empty list looks like a fault, when it is only the caller who has no role. */
export function noteHiddenTools(reach: Reach, context: Context): void {
  const hidden = reach.list(context, { all: true }).length;
  if (hidden === 0 || reach.list(context).length > 0) return;
  console.error(
    `This caller may use none of the ${hidden} tools. Name its roles with --context '{"user_id":"…","roles":["…"]}'.`,
  );
}
