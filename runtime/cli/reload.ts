import { statSync } from "node:fs";
import type { Catalog } from "../contract/catalog.js";
import type { Log } from "../integrations/gateway/log.js";
import type { Reach } from "../reach.js";
import { messageOf } from "../util/text.js";

/** Polling also works where file events do not: on network mounts, and when a folder or a link to it is swapped. */
const POLL_MS = 500;
/** A lock that was refused may become usable without changing, as when the overrides are put back. */
const POLLS_PER_RETRY = 10;

/** Changes whenever the file is written, replaced or removed. */
export function versionOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(file);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "missing";
  }
}

export interface WatchedLock {
  file: string;
  /** Of the file before the catalog that is being served was read. */
  version: string;
  /** Throws for a lock that may not be served. */
  load(): Catalog | undefined;
}

/** Serves each new version of the lock. One that cannot be used leaves the tools as they are. Gives the function that stops. */
export function reloadOnChange(reach: Reach, { file, version, load }: WatchedLock, log: Log): () => void {
  let fault: string | undefined;
  let polls = 0;
  const timer = setInterval(() => {
    const current = versionOf(file);
    if (current === version && (fault === undefined || ++polls % POLLS_PER_RETRY !== 0)) return;
    version = current;
    try {
      const catalog = load();
      if (catalog === undefined) throw new Error(`There is no ${file}.`);
      reach.reload(catalog);
      fault = undefined;
      log.info({ tools: catalog.tools.length }, "reloaded");
    } catch (error) {
      if (fault !== messageOf(error)) log.error({ fault: messageOf(error) }, "not reloaded: the old tools stay");
      fault = messageOf(error);
    }
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
