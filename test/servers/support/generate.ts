import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { LOCK_FILE } from "../../../runtime/contract/catalog.js";
import { readLock } from "../../../runtime/contract/lock.js";

const REACH_GEN = join(import.meta.dirname, "../../../dist/generator/bin.js");

/** Runs the built `reach-gen` on a folder of specs, and gives the catalog that it wrote. */
export async function generateCatalog(specs: string) {
  const out = mkdtempSync(join(tmpdir(), "reach-generated-"));
  try {
    await promisify(execFile)(process.execPath, [REACH_GEN, specs, "--out", out]);
    return readLock(join(out, LOCK_FILE));
  } finally {
    rmSync(out, { recursive: true });
  }
}
