// A real model's scores on forty requests, with the demo's tools raw and curated: `node test/bench/model/score.js`.
// It serves SmolLM2 with llama.cpp, which takes 9 GB of memory, unless REACH_MODEL_ENDPOINT and REACH_MODEL name a model.
import { execFile, execFileSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { createJiti } from "jiti";
import { REACH_GEN, scratch } from "../support.js";
import { CONTEXT, REQUESTS, SYSTEM } from "./requests.js";

const REPOSITORY = join(import.meta.dirname, "../../..");
const { REACH_MODEL: model = "HuggingFaceTB/SmolLM2-1.7B-Instruct", REACH_MODEL_ENDPOINT } = process.env;

async function serve() {
  if (REACH_MODEL_ENDPOINT) return { endpoint: REACH_MODEL_ENDPOINT, stop() {} };
  const { SMOLLM2_TEMPLATE, startLlama } = await createJiti(import.meta.url).import("../../servers/support/llama.ts");
  const flags = "--parallel 1 --ctx-size 2560 --predict 120 --cache-ram 0 --no-mmap -fa off -ctk f32 -ctv f32";
  return startLlama(model, ["--chat-template-file", SMOLLM2_TEMPLATE, ...flags.split(" ")]);
}

async function score(form, endpoint) {
  const folder = scratch();
  const [specs, out, file] = ["specs", "generated", "cases.yaml"].map((name) => join(folder, name));
  const filter = (source) => form === "curated" || !source.endsWith("reach.overrides.yaml");
  cpSync(join(REPOSITORY, "specs"), specs, { recursive: true, filter });
  execFileSync(process.execPath, [REACH_GEN, specs, "--out", out], { stdio: "ignore" });
  const cases = REQUESTS.map(([request, { [form]: call }]) => ({
    name: request,
    request,
    expect: call ? [{ tool: call[0], arguments: call[1] }] : [],
  }));
  writeFileSync(file, JSON.stringify({ context: CONTEXT, system: SYSTEM, cases }));
  const flags = "--max-steps 1 --temperature 0 --model-timeout 3600 --save-baseline --format json".split(" ");
  const args = ["eval", file, "--from", out, "--endpoint", endpoint, "--model", model, ...flags];
  const { stdout } = await promisify(execFile)(process.execPath, [join(REPOSITORY, "dist/runtime/bin.js"), ...args]);
  const report = JSON.parse(stdout);
  const misses = report.cases.filter((each) => each.tool_choice < 1 || each.arguments < 1);
  for (const { name, notes } of misses) console.log(`  ${name} ${notes.join(" ")}`);
  const [choice, given] = [report.scores.tool_choice, report.scores.arguments].map((share) => share.toFixed(2));
  console.log(
    `${model}, ${form}: tool choice ${choice}, arguments ${given}, wholly right ${cases.length - misses.length}`,
  );
}

const { endpoint, stop } = await serve();
try {
  for (const form of process.argv[2] ? [process.argv[2]] : ["curated", "raw"]) await score(form, endpoint);
} finally {
  await stop();
}
