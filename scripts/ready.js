// Brings a checkout to the point where it runs: dependencies installed and dist/ built.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const npm = (command) => execSync(`npm ${command}`, { stdio: ["ignore", process.stderr, process.stderr] });

if (modified("node_modules/.package-lock.json") < modified("package-lock.json")) {
  npm("install --include=dev --ignore-scripts --no-audit --no-fund");
}
npm("run --silent build");
