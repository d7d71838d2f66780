import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratch } from "./support.js";

export const dist = (path) => fileURLToPath(new URL(`../../dist/${path}`, import.meta.url));

/** A project folder with this catalog as its lock, and a way to run `reach` in it. */
export function project(catalog, env = {}) {
  const cwd = scratch();
  mkdirSync(join(cwd, "generated"));
  writeFileSync(join(cwd, "generated/reach.lock.json"), JSON.stringify({ format_version: 1, files: {}, ...catalog }));
  const reach = (...args) =>
    new Promise((resolve) => {
      execFile(process.execPath, [dist("runtime/bin.js"), ...args], { cwd, env }, (error, stdout, stderr) =>
        resolve({ status: error?.code ?? 0, stdout, stderr, json: () => JSON.parse(stdout) }),
      );
    });
  return { cwd, reach };
}
