// Recall at 5 on the everyday requests: by words, with a local English model, and with a multilingual one at an endpoint.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createJiti } from "jiti";
import { importSource } from "../../scripts/import-source.js";
import { REACH_GEN, scratch } from "./support.js";

const jiti = createJiti(import.meta.url);
const { recallAt5, withEveryTool } = await jiti.import("../corpus/everyday.ts");
const { MULTILINGUAL, startLlama } = await jiti.import("../servers/support/llama.ts");
const { ENGLISH, installWithTransformers } = await jiti.import("../servers/support/transformers.ts");
const { readLock } = await importSource("runtime/contract/lock.ts");

const project = scratch();
const { createReach } = await import(pathToFileURL(join(await installWithTransformers(project), "runtime/index.js")));
function catalogOf(folder) {
  const [specs, out] = [join(import.meta.dirname, "../../../shared/corpus", folder), join(project, folder)];
  if (!existsSync(out)) execFileSync(process.execPath, [REACH_GEN, specs, "--out", out], { stdio: "ignore" });
  return withEveryTool({ ...readLock(join(out, "reach.lock.json")), sources: undefined });
}

async function measure(title, settings, languages) {
  const embed = settings && { ...settings, waitMs: Infinity, cache: join(project, "vectors") };
  const faults = [];
  const options = { embed, store: ":memory:", onError: (error) => faults.push(error) };
  const open = (folder) => createReach({ ...options, catalog: catalogOf(folder) });
  const recall = await recallAt5(open, languages);
  if (faults.length > 0) throw faults[0];
  console.log(
    `${title}: ${Object.entries(recall)
      .map(([half, share]) => `${half} ${share.toFixed(2)}`)
      .join(", ")}`,
  );
}

await measure("Words alone", false, ["en", "zh"]);
await measure(ENGLISH, { model: ENGLISH });
const { endpoint, stop } = await startLlama(MULTILINGUAL, ["--embedding", "--parallel", "32", "--ctx-size", "8192"]);
await measure(MULTILINGUAL, { model: MULTILINGUAL, endpoint }, ["en", "zh"]).finally(stop);
