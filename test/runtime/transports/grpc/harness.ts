import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { onTestFinished } from "vitest";
import { builtSoundly, opened, repository } from "../../../helpers/project.js";

export const KINDS = readFileSync(repository("test/fixtures/proto/kinds.proto"), "utf8");

export const hex = (text) => Buffer.from(text.replace(/\s/g, ""), "hex");

/** A length-delimited field with a number below 16 and fewer than 128 bytes. */
export function field(number, ...parts) {
  const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(number << 3) | 2, bytes.length]), bytes]);
}

export const reply = (bytes) => (call) => {
  call.write(bytes);
  call.end();
};

const same = (bytes) => bytes;

/**
 * Builds specs, and serves each of their methods on loopback. The server deals in bytes, so no encoder is tested
 * against itself. By default it sends each request back.
 */
export async function served(specs, { handler = (call) => reply(call.request)(call), tls, ...options } = {}) {
  const result = await builtSoundly(specs);
  const server = new Server();
  const requests = [];
  const record = (call) => {
    requests.push({ bytes: call.request, metadata: call.metadata.getMap(), deadline: call.getDeadline() });
    handler(call);
  };
  for (const { binding } of result.catalog.tools)
    server.register(`/${binding.method}`, record, same, same, "serverStream");
  const port = await promisify(server.bindAsync).call(server, "127.0.0.1:0", tls ?? ServerCredentials.createInsecure());
  const url = `${tls ? "https" : "http"}://127.0.0.1:${port}`;
  onTestFinished(() => server.forceShutdown());
  return { ...result, ...opened(result.catalog, { url, ...options }), server, port, requests };
}

/** The sample API, with one attempt for each call. */
export const kinds = (options = {}, overrides = {}) =>
  served(
    {
      "kinds.proto": KINDS,
      "reach.overrides.yaml": { apis: { kinds: { defaults: { retry: false }, ...overrides } } },
    },
    options,
  );
