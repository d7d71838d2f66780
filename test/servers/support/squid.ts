import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unpackDebian } from "./install.js";
import { freePort, startServer } from "./process.js";

/** Debian's Squid on loopback. It asks for a password, and reaches only `host`, which it alone takes for 127.0.0.1. */
export async function startSquid(host: string, user: string, password: string) {
  const root = await unpackDebian("squid");
  const unpacked = (path: string) => (existsSync(join(root, path)) ? join(root, path) : `/${path}`);
  const folder = mkdtempSync(join(tmpdir(), "reach-squid-"));
  // Started by root, Squid goes on as another user.
  chmodSync(folder, 0o777);
  const port = await freePort();
  const hash = execFileSync("openssl", ["passwd", "-apr1", password], { encoding: "utf8" });
  writeFileSync(join(folder, "users"), `${user}:${hash}`);
  writeFileSync(join(folder, "hosts"), `127.0.0.1 ${host}\n`);
  writeFileSync(join(folder, "mime.conf"), "");
  const settings = `
    http_port 127.0.0.1:${port}
    udp_incoming_address 127.0.0.1
    visible_hostname proxy.test
    hosts_file ${folder}/hosts
    dns_nameservers 127.0.0.1
    auth_param basic program ${root}/usr/lib/squid/basic_ncsa_auth ${folder}/users
    acl upstream dstdomain -n ${host}
    acl known proxy_auth REQUIRED
    http_access deny !upstream
    http_access allow known
    http_access deny all
    cache deny all
    cache_effective_user nobody
    pinger_enable off
    pid_filename none
    netdb_filename none
    access_log stdio:${folder}/access.log
    cache_log ${folder}/cache.log
    mime_table ${folder}/mime.conf
    icon_directory ${folder}
    error_directory ${unpacked("usr/share/squid-langpack/templates")}
    err_page_stylesheet none
    unlinkd_program ${root}/usr/lib/squid/unlinkd
    logfile_daemon ${root}/usr/lib/squid/log_file_daemon`;
  writeFileSync(join(folder, "squid.conf"), settings.replace(/^ +/gm, ""));
  const libraries = readdirSync(join(root, "usr/lib")).map((name) => join(root, "usr/lib", name));
  const server = await startServer(
    join(root, "usr/sbin/squid"),
    ["-N", "-n", `reach${port}`, "-f", join(folder, "squid.conf")],
    {
      readyUrl: `http://127.0.0.1:${port}/`,
      env: { LD_LIBRARY_PATH: libraries.join(":") },
    },
  );
  return {
    urlWith: (secret: string) => `http://${user}:${encodeURIComponent(secret)}@127.0.0.1:${port}`,
    log: () => readFileSync(join(folder, "access.log"), "utf8"),
    async stop() {
      await server.stop();
      rmSync(folder, { recursive: true });
      for (const name of readdirSync("/dev/shm").filter((one) => one.startsWith(`reach${port}-`)))
        rmSync(`/dev/shm/${name}`);
    },
  };
}
