import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const REACH_GEN = join(import.meta.dirname, "../../dist/generator/bin.js");

/** A path in the peers' node_modules, which are installed on first use. */
export function peer(path) {
  const cwd = join(import.meta.dirname, "peers");
  if (!existsSync(join(cwd, "node_modules/.package-lock.json")))
    execFileSync("npm", ["ci", "--ignore-scripts"], { cwd });
  return join(cwd, "node_modules", path);
}

export const githubSpec = () => peer("@octokit/openapi/generated/api.github.com.json");

/** A folder that goes when the benchmark ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "reach-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function runOnce(args) {
  const reporter = pathToFileURL(join(import.meta.dirname, "report-memory.js")).href;
  const started = performance.now();
  const { status, output } = spawnSync(process.execPath, ["--import", reporter, ...args], {
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });
  if (status !== 0) throw new Error(`${args.join(" ")} failed:\n${output[2]}`);
  return { seconds: (performance.now() - started) / 1000, mib: Number(output[3]) / 1024 };
}

/**
 * Runs Node processes in turn, so that a busy moment costs each alike, and gives each one's median time and peak memory.
 * `commands` maps a label to a function from an empty folder to the arguments.
 */
export function compareProcesses(commands, rounds) {
  const root = scratch();
  const runs = Object.fromEntries(Object.keys(commands).map((label) => [label, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [label, argsFor] of Object.entries(commands)) {
      const out = mkdtempSync(join(root, "out-"));
      runs[label].push(runOnce(argsFor(out)));
      rmSync(out, { recursive: true });
    }
  }
  return Object.entries(runs).map(([label, all]) => ({
    label,
    seconds: median(all.map((one) => one.seconds)),
    mib: median(all.map((one) => one.mib)),
  }));
}

/** Prints two results and the first's ratio to the second. */
export function printPair(title, [first, second]) {
  const show = ({ label, seconds, mib }) => `${label} ${seconds.toFixed(2)} s, ${mib.toFixed(0)} MiB`;
  console.log(`${title}: ${show(first)}; ${show(second)}; time ratio ${(first.seconds / second.seconds).toFixed(2)}`);
}
