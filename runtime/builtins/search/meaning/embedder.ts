import { Worker } from "node:worker_threads";
import type { EmbedFunction, EmbedSettings } from "../../../contract/embed.js";
import type { Variables } from "../../../contract/transport.js";
import { packageFile } from "../../../util/package.js";
import { modelEndpoint } from "../../model-endpoint.js";

export interface Embedder {
  run: EmbedFunction;
  close(): Promise<unknown>;
}

export type LocalReply = { id: number; vectors: Float32Array[] } | { id: number; error: string };

export function embedderOf(settings: EmbedSettings, env: Variables): Embedder {
  const { run, endpoint } = settings;
  if (run) return { run, close: async () => {} };
  return endpoint === undefined ? localEmbedder(settings) : remoteEmbedder({ ...settings, endpoint }, env);
}

function remoteEmbedder(settings: EmbedSettings & { endpoint: string }, env: Variables): Embedder {
  const route = { path: "/embeddings", list: "data", noun: "list of embeddings" };
  const { post, close } = modelEndpoint({ ...settings, env, retryDelayMs: 100 }, route);
  return {
    close,
    async run(input, { signal }) {
      const body = JSON.stringify({ model: settings.model, input });
      const { data } = (await post(body, signal)) as { data: { index?: number; embedding: number[] }[] };
      return data.toSorted((a, b) => (a.index ?? 0) - (b.index ?? 0)).map(({ embedding }) => embedding);
    },
  };
}

/** In a thread of its own, since loading and running a model would stall every other call. */
function localEmbedder({ model, pooling = "mean", dtype = "fp32" }: EmbedSettings): Embedder {
  const waiting = new Map<number, (reply: LocalReply) => void>();
  let worker: Worker | undefined;
  let count = 0;
  function start(): Worker {
    const file = packageFile("dist/runtime/builtins/search/meaning/worker.js");
    const started = new Worker(file, { workerData: { model, pooling, dtype }, execArgv: [] });
    let error = "Its thread ended.";
    started
      .on("message", (reply: LocalReply) => waiting.get(reply.id)?.(reply))
      .on("error", (fault) => (error = fault.message))
      .on("exit", () => {
        worker = undefined;
        for (const [id, answer] of waiting) answer({ id, error });
      });
    return started;
  }
  return {
    async run(texts) {
      const id = count++;
      worker ??= start();
      worker.ref();
      worker.postMessage({ id, texts });
      const reply = await new Promise<LocalReply>((answer) => waiting.set(id, answer));
      waiting.delete(id);
      if (waiting.size === 0) worker?.unref();
      if ("error" in reply) throw new Error(`${model} failed. ${reply.error}`);
      return reply.vectors;
    },
    async close() {
      const ending = worker;
      if (ending === undefined) return;
      // Ending a thread in the middle of native code can end the process, so it ends itself.
      ending.ref();
      ending.postMessage("close");
      await new Promise((resolve) => ending.once("exit", resolve));
    },
  };
}
