import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ServerCredentials } from "@grpc/grpc-js";
import { afterAll, beforeAll, expect, test } from "vitest";
import { kinds } from "../runtime/transports/grpc/harness.js";

// Here rather than among the unit tests, because making a certificate takes openssl.
const folder = mkdtempSync(join(tmpdir(), "reach-grpc-tls-"));
const fileOf = (name) => join(folder, `${name}.pem`);
const filesOf = (name) => ({ ca: fileOf(name), cert: fileOf(name), key: fileOf(`${name}-key`) });

beforeAll(() => {
  for (const [name, subject] of Object.entries({ here: "IP:127.0.0.1", elsewhere: "DNS:other.example" })) {
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=reach -addext subjectAltName=${subject}`;
    execFileSync("openssl", [...request.split(" "), "-out", fileOf(name), "-keyout", fileOf(`${name}-key`)], {
      stdio: "pipe",
    });
  }
});
afterAll(() => rmSync(folder, { recursive: true }));

async function save(name, tls) {
  const [pem, key] = [readFileSync(fileOf(name)), readFileSync(fileOf(`${name}-key`))];
  const server = ServerCredentials.createSsl(pem, [{ cert_chain: pem, private_key: key }], true);
  const { invoke, requests } = await kinds({ tls: server }, { tls });
  return { ...(await invoke("save_thing", { flag: true })), requests };
}

test("a private CA and a client certificate are used", async () => {
  expect((await save("here", filesOf("here"))).data.flag).toBe(true);
});

test.each([
  ["an unknown certificate", "here", undefined],
  ["a certificate for another host", "elsewhere", filesOf("elsewhere")],
])("%s is a lasting failure, with nothing sent", async (_, name, tls) => {
  expect(await save(name, tls)).toMatchObject({ error: { code: "upstream_error", retryable: false }, requests: [] });
});

test("without the client certificate, the call does not arrive", async () => {
  expect(await save("here", { ca: fileOf("here") })).toMatchObject({ ok: false, requests: [] });
});
