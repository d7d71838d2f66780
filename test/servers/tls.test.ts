import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serve } from "../helpers/upstream.js";
import { answering, refusalOf, send } from "../runtime/transports/http/harness.js";

// Here rather than among the unit tests, because making a certificate takes openssl.
const folder = mkdtempSync(join(tmpdir(), "reach-tls-"));
const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
const mutual = { api: { tls: { ca: cert, cert, key } } };

beforeAll(() => {
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=reach -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", cert, "-keyout", key], { stdio: "pipe" });
});
afterAll(() => rmSync(folder, { recursive: true }));

function serveTls(handler = (_, response) => ({ authorized: response.socket.authorized })) {
  const pem = readFileSync(cert);
  return serve(handler, { ca: pem, cert: pem, key: readFileSync(key), requestCert: true, rejectUnauthorized: false });
}

test("an unknown certificate is a lasting failure, with nothing sent", async () => {
  const reply = await send((await serveTls()).url, { method: "POST" });
  expect(reply).toMatchObject({ status: "DEPTH_ZERO_SELF_SIGNED_CERT", applied: "no", transient: false });
});

test("the client certificate goes to the API, and to no other origin", async () => {
  const upstream = await serveTls();
  expect((await send(upstream.url, {}, {}, mutual)).data).toEqual({ authorized: true });
  const redirecting = await serveTls(answering(302, { location: upstream.url }));
  expect((await send(redirecting.url, {}, {}, mutual)).data).toEqual({ authorized: false });
});

test("a redirect does not leave HTTPS", async () => {
  const plain = await serve();
  const upstream = await serveTls(answering(302, { location: plain.url }));
  expect((await send(upstream.url, {}, {}, mutual)).message).toMatch(/leaves HTTPS/);
  expect(plain.requests).toEqual([]);
});

test.each([
  [{ ca: join(folder, "missing.pem") }, /ENOENT.*missing\.pem/],
  [{ ca: import.meta.filename.replace("tls.test.ts", "packages/prism/package.json") }, /not a PEM file/],
  [{ cert }, /cert and key go together/],
])("unusable files %# are named", (tls, message) => {
  expect(refusalOf({}, {}, { tls })).toMatchObject({ code: "misconfigured", message: expect.stringMatching(message) });
});
