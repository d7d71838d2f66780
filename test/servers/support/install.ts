import { execFile, execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const run = promisify(execFile);

/** Outside the checkout, so that it outlives a fresh clone and a server that drops root can read it. */
const CACHE = process.env.REACH_TEST_CACHE ?? join(tmpdir(), `reach-test-servers-${userInfo().uid}`);

/** Installs a conda-forge package, such as `gitea=1.25.5`, and gives the folder of its programs. */
export async function installConda(spec: string): Promise<string> {
  const prefix = await installOnce(spec.replace(/[^\w.]+/g, "-"), async (folder) => {
    const args = ["create", "--yes", "--quiet", "--prefix", folder, "--override-channels", "-c", "conda-forge", spec];
    await run("micromamba", args).catch((error) => {
      throw error.code === "ENOENT" ? new Error(`Put micromamba on the PATH: it installs ${spec}.`) : error;
    });
  });
  return join(prefix, "bin");
}

/** What `find` finds. As root, it first installs this Debian package if that is nothing. */
export function installDebian(name: string, find: () => string | undefined): string {
  if (find() === undefined && userInfo().uid === 0) {
    const options = { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
    execFileSync("apt-get", ["update"], options);
    execFileSync("apt-get", ["install", "--yes", "-o", "DPkg::Lock::Timeout=240", name], options);
  }
  const found = find();
  if (found === undefined) throw new Error(`These tests need ${name}: sudo apt-get install ${name}`);
  return found;
}

/**
 * Unpacks a Debian package and those that it lacks, and gives their root folder. Installing a server would also start
 * it, on every interface.
 */
export function unpackDebian(name: string): Promise<string> {
  return installOnce(`debian-${name}`, async (folder) => {
    const [lists, archives] = [join(folder, "lists"), join(folder, "archives")];
    for (const one of [lists, archives]) mkdirSync(join(one, "partial"), { recursive: true });
    const settings = [
      `Dir::State::Lists=${lists}`,
      `Dir::Cache=${folder}`,
      `Dir::Cache::Archives=${archives}`,
      "Debug::NoLocking=1",
    ];
    const apt = (...args: string[]) => run("apt-get", [...settings.flatMap((one) => ["-o", one]), ...args]);
    await apt("update");
    await apt("install", "--download-only", "--reinstall", "--no-install-recommends", "--yes", name);
    for (const file of readdirSync(archives).filter((one) => one.endsWith(".deb")))
      await run("dpkg", ["--extract", join(archives, file), folder]);
  });
}

/** Installs the locked packages of test/servers/packages/NAME, and gives their node_modules folder. */
export async function installNpm(name: string): Promise<string> {
  const source = join(import.meta.dirname, "../packages", name);
  const digest = createHash("sha256")
    .update(readFileSync(join(source, "package-lock.json")))
    .digest("hex");
  const project = await installOnce(`${name}-${digest.slice(0, 12)}`, async (folder) => {
    cpSync(source, folder, { recursive: true });
    await run("npm", ["ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: folder });
  });
  return join(project, "node_modules");
}

/** Installs test/servers/packages/NAME/requirements.txt into a virtual environment, and gives its `python`. */
export async function installPip(name: string): Promise<string> {
  const requirements = join(import.meta.dirname, "../packages", name, "requirements.txt");
  const digest = createHash("sha256").update(readFileSync(requirements)).digest("hex");
  const environment = await installOnce(`${name}-${digest.slice(0, 12)}`, async (folder) => {
    await run("python3", ["-m", "venv", folder]);
    await run(join(folder, "bin/pip"), ["install", "--quiet", "--no-compile", "--requirement", requirements]);
  });
  return join(environment, "bin/python");
}

export async function installOnce(name: string, install: (folder: string) => Promise<void>): Promise<string> {
  mkdirSync(CACHE, { recursive: true });
  if (lstatSync(CACHE).uid !== userInfo().uid) throw new Error(`${CACHE} is another user's. Set REACH_TEST_CACHE.`);
  chmodSync(CACHE, 0o755);
  const folder = join(CACHE, name);
  const done = join(folder, ".installed");
  const lock = `${folder}.lock`;
  while (!existsSync(done)) {
    if (!tryLock(lock)) {
      await sleep(250);
      continue;
    }
    try {
      if (existsSync(done)) break;
      // A conda prefix cannot be moved, so it is built in place, over whatever an interrupted run left.
      rmSync(folder, { recursive: true, force: true });
      await install(folder);
      writeFileSync(done, "");
    } finally {
      rmSync(lock, { force: true });
    }
  }
  return folder;
}

function tryLock(file: string): boolean {
  try {
    writeFileSync(file, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (error.code !== "EEXIST") throw error;
  }
  try {
    // Signal 0 only asks whether the holder is alive.
    process.kill(Number(readFileSync(file, "utf8")) || process.pid, 0);
  } catch (error) {
    if (error.code === "ESRCH") rmSync(file, { force: true });
  }
  return false;
}
