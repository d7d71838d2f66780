import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { installDebian } from "./support/install.js";
import { freePort } from "./support/process.js";

const ROOT = "/usr/lib/postgresql";

function findPrograms(): string | undefined {
  const versions = existsSync(ROOT) ? readdirSync(ROOT).sort((a, b) => Number(b) - Number(a)) : [];
  return versions.map((version) => join(ROOT, version, "bin")).find((bin) => existsSync(join(bin, "initdb")));
}

/** A private, empty cluster on loopback, which trusts the user `postgres`. Only a benchmark needs it to sync. */
export async function startPostgres({
  fsync = false,
  standbyOf,
}: {
  fsync?: boolean;
  standbyOf?: { port: number };
} = {}) {
  const settings = ["-c", `fsync=${fsync}`];
  const bin = installDebian("postgresql", findPrograms);
  const data = mkdtempSync(join(tmpdir(), "reach-postgres-"));
  // PostgreSQL refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
  const { uid, gid } = userInfo().uid === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : userInfo();
  chownSync(data, uid, gid);
  const options = { cwd: data, uid, gid, env: { PATH: process.env.PATH } };
  const [program, flags] = standbyOf
    ? ["pg_basebackup", `-h 127.0.0.1 -p ${standbyOf.port} --write-recovery-conf --checkpoint=fast`]
    : ["initdb", "-A trust -E UTF8"];
  execFileSync(join(bin, program), ["-D", data, "-U", "postgres", "--no-sync", ...flags.split(" ")], {
    ...options,
    stdio: "pipe",
  });
  const port = await freePort();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;

  async function query(sql: string, url = urlOf("postgres")) {
    const client = new pg.Client(url);
    await client.connect();
    try {
      return (await client.query(sql)).rows;
    } finally {
      await client.end();
    }
  }

  let halt = async () => {};
  async function resume() {
    const args = ["-D", data, "-p", String(port), "-h", "127.0.0.1", "-k", data, ...settings];
    const server = spawn(join(bin, "postgres"), args, { ...options, stdio: "ignore" });
    const exited = once(server, "exit");
    const kill = () => server.kill("SIGQUIT");
    process.once("exit", kill);
    halt = async () => {
      process.off("exit", kill);
      kill();
      await exited;
    };
    while (!(await query("SELECT 1").catch(() => undefined))) {
      if (server.exitCode !== null) throw new Error("PostgreSQL did not start.");
      await sleep(50);
    }
  }
  await resume();

  function place(name: string, content: string | Buffer): string {
    writeFileSync(join(data, name), content, { mode: 0o600 });
    chownSync(join(data, name), uid, gid);
    return join(data, name);
  }

  const poolers: ChildProcess[] = [];
  let databases = 0;
  return {
    bin,
    port,
    query,
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** The same database through a PgBouncer that has two connections to it, which it lends for one transaction. */
    async behindPgBouncer(url: string) {
      const program = installDebian("pgbouncer", () => ["/usr/sbin/pgbouncer"].find(existsSync));
      const listening = await freePort();
      const config = `[databases]\n* = host=127.0.0.1 port=${port} user=postgres
[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${listening}\nunix_socket_dir =
auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n`;
      poolers.push(spawn(program, [place("pgbouncer.ini", config)], { ...options, stdio: "ignore" }));
      const pooled = url.replace(`:${port}`, `:${listening}`);
      while (!(await query("SELECT 1", pooled).catch(() => undefined))) {
        if (poolers.at(-1)?.exitCode !== null) throw new Error("PgBouncer did not start.");
        await sleep(50);
      }
      return pooled;
    },
    async useCertificate(cert: Buffer, key: Buffer) {
      place("server.crt", cert);
      place("server.key", key);
      await query("ALTER SYSTEM SET ssl = on");
      await query("SELECT pg_reload_conf()");
    },
    /** Ends the server as a crash would. `resume` starts it again on the same data. */
    halt: () => halt(),
    resume,
    async stop() {
      for (const pooler of poolers) pooler.kill("SIGKILL");
      await halt();
      rmSync(data, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
