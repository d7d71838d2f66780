// Runs a local embedding model for embedder.ts.
import { homedir } from "node:os";
import { join } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../../util/text.js";
import type { LocalReply } from "./embedder.js";

const PEER = "@huggingface/transformers";

/** The part of the optional peer that is used. */
interface Transformers {
  env: { remoteHost: string };
  pipeline(
    task: "feature-extraction",
    model: string,
    options: object,
  ): Promise<(texts: string[], options: object) => Promise<{ tolist(): number[][] }>>;
}

const { model, pooling, dtype } = workerData as { model: string; pooling: string; dtype: string };

const { env, pipeline } = (await import(PEER).catch((error: NodeJS.ErrnoException) => {
  const isMissing = error.code === "ERR_MODULE_NOT_FOUND" && error.message.includes(`'${PEER}'`);
  throw isMissing ? new Error(`A local model needs a package: npm install ${PEER}`) : error;
})) as Transformers;
const { HF_ENDPOINT, HF_HOME } = process.env;
if (HF_ENDPOINT) env.remoteHost = HF_ENDPOINT;
// The library's own default is inside node_modules, which the next install empties.
const cache_dir = join(HF_HOME || join(homedir(), ".cache/huggingface"), "transformers.js");

let isComputing = false;
let isClosing = false;
let extract: ReturnType<Transformers["pipeline"]> | undefined;

async function answer(id: number, texts: string[]): Promise<LocalReply> {
  try {
    extract ??= pipeline("feature-extraction", model, { dtype, cache_dir });
    const run = await extract;
    isComputing = true;
    return { id, vectors: (await run(texts, { pooling })).tolist().map((vector) => Float32Array.from(vector)) };
  } catch (error) {
    extract = undefined;
    return { id, error: messageOf(error) };
  } finally {
    isComputing = false;
    if (isClosing) process.exit();
  }
}

let queue = Promise.resolve();
parentPort?.on("message", (message: "close" | { id: number; texts: string[] }) => {
  if (message === "close") isClosing = isComputing || process.exit();
  else queue = queue.then(async () => parentPort?.postMessage(await answer(message.id, message.texts)));
});
