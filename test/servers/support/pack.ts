import { execFile } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { repository } from "../../helpers/project.js";

/** Without the variables of the `npm run` that started this, as in a user's own shell, and with no tool phoning home. */
export const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_(package|lifecycle|config_local)|NODE_ENV$)/.test(name)),
  ),
  DO_NOT_TRACK: "1",
  DENO_NO_UPDATE_CHECK: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_SEND_ERROR_REPORTS: "false",
};

/** Runs a command as a user would, and gives what it printed. */
export async function run(cwd, command, args, more = {}) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env: { ...USER_ENV, ...more } }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** Packs the present build into this folder, and gives the tarball. Packing in place would rebuild it under other suites. */
export async function pack(folder: string): Promise<string> {
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(repository("package.json"), "utf8"));
  const copy = join(folder, "package");
  for (const path of manifest.files) cpSync(repository(path), join(copy, path), { recursive: true });
  writeFileSync(join(copy, "package.json"), JSON.stringify(manifest));
  return join(folder, (await run(copy, "npm", ["pack", "--silent", "--pack-destination", folder])).trim());
}

export const npmInstall = (cwd, packages, env = {}) =>
  run(cwd, "npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", ...packages], env);
