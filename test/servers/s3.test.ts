import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { body, parameter, reply, shop, string } from "../generator/specs.js";
import { builtSoundly, opened } from "../helpers/project.js";
import { scratch } from "../runtime/support.js";
import { installConda } from "./support/install.js";
import { freePort, startServer } from "./support/process.js";

const KEYS = { AWS_ACCESS_KEY_ID: "TESTONLYACCESSKEY", AWS_SECRET_ACCESS_KEY: "test-only/secret+key" };

/** SeaweedFS on loopback, which checks every signature. Its telemetry is off. */
async function startS3() {
  const [bin, home] = [await installConda("seaweedfs=4.18"), scratch()];
  const credentials = [{ accessKey: KEYS.AWS_ACCESS_KEY_ID, secretKey: KEYS.AWS_SECRET_ACCESS_KEY }];
  const identities = [{ name: "test", credentials, actions: ["Admin", "Read", "Write", "List"] }];
  writeFileSync(join(home, "s3.json"), JSON.stringify({ identities }));
  const ports = {};
  for (const part of ["master", "volume", "filer", "s3"]) {
    for (const flag of [`${part}.port`, `${part}.port.grpc`]) ports[flag] = await freePort();
  }
  const flags = {
    ...ports,
    dir: home,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    "master.telemetry": false,
    "master.raftHashicorp": true,
    "master.electionTimeout": "1s",
    "master.volumeSizeLimitMB": 16,
    "filer.localSocket": join(home, "filer.sock"),
    s3: true,
    "s3.config": join(home, "s3.json"),
    "s3.localSocket": join(home, "s3.sock"),
    "s3.port.iceberg": 0,
  };
  const args = ["server", ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
  const url = `http://127.0.0.1:${ports["s3.port"]}`;
  onTestFinished((await startServer(join(bin, "weed"), args, { cwd: home, env: { HOME: home }, readyUrl: url })).stop);
  return url;
}

const [bucket, key] = ["bucket", "key"].map((name) => parameter(name, "path", string, { required: true }));
const bytes = { type: "string", format: "binary" };
const OPERATIONS = {
  "PUT /{bucket}": { operationId: "createBucket", parameters: [bucket] },
  "GET /{bucket}": { operationId: "listObjects", parameters: [bucket, parameter("prefix", "query")] },
  "PUT /{bucket}/{key}": {
    operationId: "uploadObject",
    parameters: [bucket, key],
    requestBody: body(bytes, "application/octet-stream"),
  },
  "GET /{bucket}/{key}": {
    operationId: "getObject",
    parameters: [bucket, key],
    responses: reply(bytes, "application/octet-stream"),
  },
};

test("signed tools put and get objects whose keys need escaping", async () => {
  const url = await startS3();
  const { catalog } = await builtSoundly(
    shop(OPERATIONS, {}, "auth: { type: aws_sigv4, service: s3, region: us-east-1 }"),
  );
  const { invoke } = opened(catalog, { url, env: KEYS });
  expect((await invoke("create_bucket", { bucket: "reports" })).error).toBeUndefined();

  for (const key of ["2030/Q1 report+draft (é)&100%?.bin", "问题/a=b;c*'!~#.bin"]) {
    const [object, base64] = [{ bucket: "reports", key }, randomBytes(300).toString("base64")];
    expect((await invoke("upload_object", { ...object, body: { base64 } })).error).toBeUndefined();
    expect((await invoke("get_object", object)).data.base64).toBe(base64);
  }
  const { data } = await invoke("list_objects", { bucket: "reports", prefix: "2030/Q1 report+" });
  expect(JSON.stringify(data)).toMatch(/2030\/Q1 report\+draft \(é\)&(amp;)?100%\?\.bin/);

  const wrong = opened(catalog, { url, env: { ...KEYS, AWS_SECRET_ACCESS_KEY: "another-secret" } });
  expect((await wrong.invoke("list_objects", { bucket: "reports" })).error.message).toContain("SignatureDoesNotMatch");
});
