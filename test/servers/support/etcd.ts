import { join } from "node:path";
import { installConda } from "./install.js";
import { freePort, startServer } from "./process.js";

/** An empty etcd on loopback, with its data in `folder`. */
export async function startEtcd(folder: string) {
  const bin = await installConda("etcd=3.4.16");
  const url = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const addresses = `--listen-client-urls ${url} --advertise-client-urls ${url} --listen-peer-urls ${peer} --initial-advertise-peer-urls ${peer} --initial-cluster default=${peer}`;
  const { stop } = await startServer(join(bin, "etcd"), ["--data-dir", folder, ...addresses.split(" ")], {
    readyUrl: `${url}/health`,
  });
  return { bin, url, stop };
}
