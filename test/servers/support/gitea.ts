import { execFileSync } from "node:child_process";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { installConda } from "./install.js";
import { freePort, startServer } from "./process.js";

const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));

/** An empty Gitea on loopback, with one administrator. Everything that would call out is off. */
export async function startGitea() {
  const bin = await installConda("gitea=1.25.5");
  const home = mkdtempSync(join(tmpdir(), "reach-gitea-"));
  // Gitea refuses to run as root.
  const account =
    userInfo().uid === 0 ? { username: "nobody", uid: idOfNobody("-u"), gid: idOfNobody("-g") } : userInfo();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const config = join(home, "app.ini");
  writeFileSync(
    config,
    `RUN_USER = ${account.username}
WORK_PATH = ${home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${home}/gitea.db
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[log]
LEVEL = Warn
`,
  );
  for (const path of [home, config]) chownSync(path, account.uid, account.gid);

  const env = { HOME: home, USER: account.username, PATH: `${bin}:/usr/bin:/bin` };
  const options = { cwd: home, env, uid: account.uid, gid: account.gid };
  const program = join(bin, "gitea");
  const common = ["--config", config, "--work-path", home];
  const gitea = (line: string) =>
    execFileSync(program, [...common, ...line.split(" ")], { ...options, encoding: "utf8" });
  const user = "reach";
  const password = "test-only-pass";
  gitea("migrate");
  gitea(
    `admin user create --username ${user} --password ${password} --email reach@example.invalid --admin --must-change-password=false`,
  );
  const token = gitea(`admin user generate-access-token --username ${user} --scopes all --raw`).trim();
  const server = await startServer(program, [...common, "web"], { ...options, readyUrl: `${url}/api/healthz` });
  return {
    url,
    user,
    password,
    token,
    async stop() {
      await server.stop();
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
