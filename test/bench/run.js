// `npm run bench` runs every benchmark, and `npm run bench -- NAME…` the ones named.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const all = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(".js") && !/^(run|support|report-memory|effects)\.js$/.test(file))
  .map((file) => file.slice(0, -3));
const named = process.argv.slice(2);

for (const name of named.length > 0 ? named : all) {
  if (!all.includes(name)) throw new Error(`There is no benchmark "${name}". Choose from: ${all.join(", ")}.`);
  console.log(`\n== ${name}`);
  const { status } = spawnSync(process.execPath, ["--expose-gc", join(import.meta.dirname, `${name}.js`)], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
