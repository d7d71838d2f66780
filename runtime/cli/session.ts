import { userInfo } from "node:os";
import { join } from "node:path";
import { embedSettingsOf } from "../builtins/search/meaning/settings.js";
import { faultInContext } from "../contract/caller.js";
import { type Catalog, LOCK_FILE } from "../contract/catalog.js";
import type { Context } from "../contract/context.js";
import type { EmbedOption } from "../contract/embed.js";
import { readLock } from "../contract/lock.js";
import { checkFresh } from "../contract/sources.js";
import { asOperator } from "../core/operator/actor.js";
import type { ReachOptions } from "../core/options.js";
import type { Log } from "../integrations/gateway/log.js";
import { createReach, type Reach } from "../reach.js";
import { storeOf } from "../store/location.js";
import { UsageError } from "../util/command.js";
import { isRecord } from "../util/json.js";
import { parseJson } from "../util/lossless.js";
import { messageOf } from "../util/text.js";
import type { GlobalFlags } from "./command.js";
import { CONFIG_FILES, loadConfig } from "./config.js";
import { graceLeft } from "./grace.js";
import { findInProject, projectOf, withProjectFiles } from "./project.js";
import { reloadOnChange, versionOf } from "./reload.js";

interface SessionOptions {
  needsTools?: boolean;
  /** A search waits until every tool is embedded, unless the config says how long. */
  waitsForVectors?: boolean;
  /** For a command that serves: it takes up each new lock, and says so here. */
  reloadLog?: Log;
}

/** Runs a command's work with the Reach and the caller that the flags name. */
export async function withReach<T>(
  flags: GlobalFlags,
  work: (reach: Reach, context: Context, options: ReachOptions) => Promise<T>,
  { needsTools = true, waitsForVectors, reloadLog }: SessionOptions = {},
): Promise<T> {
  const context = contextOf(flags.context);
  // From another folder, the project's rules and its record of writes must still hold.
  const config = flags.config ?? findInProject(CONFIG_FILES, flags.from);
  const options = config === undefined ? {} : await loadConfig(config);
  const store = storeOf(options, projectOf(flags.from));
  const embedding = embedSettingsOf({ ...options, store }, projectOf(flags.from));
  const embed: EmbedOption = embedding !== undefined && { ...(waitsForVectors && { waitMs: Infinity }), ...embedding };
  const file = join(flags.from, LOCK_FILE);
  const version = versionOf(file);
  const load = () => {
    const loaded = options.catalog ?? loadCatalog(flags.from, needsTools && !options.tools?.length);
    // A stale lock must not keep an operator from the audit, or from a write in doubt.
    if (loaded && needsTools) checkFresh(loaded, [flags.from, process.cwd()]);
    const apis = loaded?.apis.map((api) => withProjectFiles(api, flags.from)) ?? [];
    return loaded && { ...loaded, apis, sources: undefined };
  };
  const catalog = load();
  const reach = createReach({ ...options, catalog, store, embed });
  const stopReloading = options.catalog
    ? undefined
    : reloadLog && reloadOnChange(reach, { file, version, load }, reloadLog);
  const close = () => {
    stopReloading?.();
    return reach.close({ graceMs: graceLeft() });
  };
  const result = await (async () => work(reach, context, { ...options, catalog, store, embed }))().catch(
    async (error: unknown) => {
      await close();
      throw error;
    },
  );
  const { lost_records } = await close();
  if (lost_records > 0) throw new Error(`The store was down, so the audit lacks records: ${lost_records}.`);
  return result;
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

function contextOf(text: string | undefined): Context {
  if (text === undefined) return { user_id: systemUser() };
  let context: unknown;
  try {
    context = parseJson(text, "string");
  } catch (error) {
    throw new UsageError(`--context is not valid JSON: ${messageOf(error)}`);
  }
  if (!isRecord(context)) throw new UsageError(`--context must be a JSON object, such as '{"user_id":"u_1"}'.`);
  const fault = faultInContext(context);
  if (fault) throw new UsageError(fault.replace("The host's context", "--context"));
  // Other keys are the host's own, and this one costs only rights.
  if ("role" in context && !("roles" in context)) console.error('--context has "role". Did you mean "roles"?');
  return context;
}

/** Whoever runs the command holds the store, and so is an operator. `--context` names who they act for. */
export const operatorFor = (context: Context): Context => asOperator(systemUser(), context);

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid:${process.getuid?.()}`;
  }
}

/** An empty list looks like a fault, when it is only the caller who has no role. */
export function noteHiddenTools(reach: Reach, context: Context): void {
  const hidden = reach.list(context).length > 0 ? 0 : reach.list(context, { all: true }).length;
  if (hidden === 0) return;
  console.error(
    `This caller may use none of the ${hidden} tools. Name its roles with --context '{"user_id":"…","roles":["…"]}'.`,
  );
}
