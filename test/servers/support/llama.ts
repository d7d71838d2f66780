import { execFile } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { installConda, installOnce, installPip } from "./install.js";
import { freePort, startServer } from "./process.js";

const run = promisify(execFile);

export const SMOLLM2_TEMPLATE = join(import.meta.dirname, "smollm2.jinja");
export const MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/** Downloads a model from Hugging Face by name, and gives its GGUF file. */
async function installModel(name: string): Promise<string> {
  const folder = await installOnce(name.replaceAll("/", "-"), async (into) => {
    const source = join(into, "source");
    mkdirSync(source, { recursive: true });
    const hub = process.env.HF_ENDPOINT ?? "https://huggingface.co";
    const downloads = ["config.json", "tokenizer.json", "model.safetensors"].map((file) =>
      run("curl", ["-fsSL", "--retry", "2", "-o", join(source, file), `${hub}/${name}/resolve/main/${file}`]),
    );
    const [python] = await Promise.all([installPip("gguf"), ...downloads]);
    await run(python, [join(import.meta.dirname, "to-gguf.py"), source, join(into, "model.gguf")]);
    rmSync(source, { recursive: true });
  });
  return join(folder, "model.gguf");
}

/** Serves a model with llama.cpp on loopback, on one thread. */
export async function startLlama(model: string, flags: string[]) {
  const [bin, file, port] = await Promise.all([installConda("llama.cpp=9222=cpu*"), installModel(model), freePort()]);
  const origin = `http://127.0.0.1:${port}`;
  const args = ["--model", file, "--host", "127.0.0.1", "--port", `${port}`, "--threads", "1", "--no-warmup", ...flags];
  const server = await startServer(join(bin, "llama-server"), args, {
    env: { ...process.env, MKL_NUM_THREADS: "1", OMP_NUM_THREADS: "1" },
    isReady: async () => (await fetch(`${origin}/health`)).ok,
  });
  return { ...server, endpoint: `${origin}/v1` };
}
