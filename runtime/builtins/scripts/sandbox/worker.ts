// The thread in which scripts run, one at a time, each in a new VM.
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { parentPort } from "node:worker_threads";
import { Machine } from "./machine.js";
import type { Progress, ToSandbox } from "./messages.js";

// Only the browser's declarations have it.
declare const WebAssembly: { compile(bytes: Uint8Array): Promise<object> };

const wasm = await WebAssembly.compile(
  await readFile(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")),
);
let machine: Machine | undefined;

async function answer(message: ToSandbox): Promise<Progress | undefined> {
  if (message.type === "deliver") return machine?.deliver(message.seq, message.json, message.now);
  machine?.dispose();
  machine = undefined;
  if (message.type === "end") return undefined;
  machine = await Machine.create(wasm, message);
  return machine.start(message.js, message.now);
}

parentPort?.on("message", async (message: ToSandbox) => parentPort?.postMessage(await answer(message)));
parentPort?.postMessage("ready");
