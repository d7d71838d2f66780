import { generateKeyPairSync } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { startEtcd } from "./etcd.js";
import { installConda } from "./install.js";
import { freePort, startServer } from "./process.js";

const TOKEN = "test-only-token";

/** A Kubernetes API server on loopback, with one administrator. It has no nodes or controllers, so nothing runs in it. */
export async function startKubernetes() {
  const folder = mkdtempSync(join(tmpdir(), "reach-kubernetes-"));
  const [bin, etcd] = await Promise.all([installConda("kubernetes-server=1.34.3"), startEtcd(join(folder, "etcd"))]);
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(folder, "sa.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(join(folder, "tokens.csv"), `${TOKEN},admin,admin,system:masters\n`);
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const ca = join(folder, "certs/apiserver.crt");

  /** Asks the server itself, without Reach. */
  const direct = (path: string, body?: unknown) =>
    new Promise<string>((resolve, reject) => {
      const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
      request(url + path, { method: body ? "POST" : "GET", headers, ca: readFileSync(ca) }, async (response) => {
        const answer = await text(response);
        if (Number(response.statusCode) < 300) resolve(answer);
        else reject(new Error(`${path}: ${response.statusCode} ${answer}`));
      })
        .on("error", reject)
        .end(JSON.stringify(body));
    });

  const flags = `--etcd-servers ${etcd.url} --cert-dir certs --bind-address 127.0.0.1 --advertise-address 127.0.0.1
    --secure-port ${port} --endpoint-reconciler-type none --token-auth-file tokens.csv --authorization-mode RBAC
    --service-account-key-file sa.key --service-account-signing-key-file sa.key
    --service-account-issuer https://localhost --service-cluster-ip-range 10.0.0.0/24`;
  const server = await startServer(join(bin, "kube-apiserver"), flags.split(/\s+/), {
    cwd: folder,
    isReady: async () => existsSync(ca) && (await direct("/readyz")) === "ok",
  });
  return {
    url,
    ca,
    token: TOKEN,
    direct,
    async stop() {
      await server.stop();
      await etcd.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
