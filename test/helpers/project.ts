import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { build } from "../../generator/build/build.js";
import { formatProblems } from "../../generator/support/problems.js";
import { createReach, standaloneSchema } from "../../runtime/index.js";
import { scratch } from "../runtime/support.js";
import { startUpstream } from "./upstream.js";

export const repository = (path = "") => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const lockOf = (catalog) => ({ format_version: 2, files: {}, ...catalog });

/** Runs a Node script to its end. */
export function runNode(script, args, options = {}): Promise<{ status: number; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    execFile(process.execPath, [script, ...args], { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      resolve({ status: error ? Number(error.code ?? -1) : 0, stdout: String(stdout), stderr: String(stderr) }),
    );
  });
}

/** A user's project in a temporary folder, with Reach installed. A file that is not text or bytes is written as JSON. */
export function project(files = {}) {
  const cwd = scratch();
  const write = (more) => {
    for (const [path, content] of Object.entries(more)) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      const isRaw = typeof content === "string" || content instanceof Uint8Array;
      writeFileSync(join(cwd, path), isRaw ? content : JSON.stringify(content, null, 2));
    }
  };
  write({ "package.json": { type: "module" }, ...files });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(repository(), join(cwd, "node_modules/reach-gen"), "junction");

  const read = (path) => readFileSync(join(cwd, path), "utf8");
  const command =
    (script) =>
    (...args) => {
      const env = typeof args.at(-1) === "object" ? args.pop() : {};
      return runNode(repository(script), args, { cwd, env: { PATH: process.env.PATH, ...env } });
    };
  return {
    cwd,
    write,
    read,
    /** Each takes the command's arguments, and then an optional map of environment variables. */
    reachGen: command("dist/generator/bin.js"),
    reach: command("dist/runtime/bin.js"),
    lock: (out = "generated") => JSON.parse(read(`${out}/reach.lock.json`)),
    /** The text of every file in a folder, by path. */
    snapshot: (folder = "generated") =>
      Object.fromEntries(
        readdirSync(join(cwd, folder), { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile())
          .map((entry) => join(entry.parentPath, entry.name).slice(cwd.length + 1))
          .map((path) => [path, read(path)]),
      ),
  };
}

/** Builds a specs folder in this process. Messages are as printed, with paths relative to the folder. */
export async function built(specs, options = {}) {
  const { cwd } = project(
    Object.fromEntries(Object.entries(specs).map(([path, content]) => [`specs/${path}`, content])),
  );
  const result = await build({ specs: join(cwd, "specs"), ...options });
  const lines = (problems) => formatProblems(problems).map((line) => line.replaceAll(/\S*\/specs\//g, ""));
  // As the runtime gets it: through the lock.
  const catalog = JSON.parse(JSON.stringify(result.catalog));
  const tool = (name) => {
    const found = catalog.tools.find((one) => one.name === name);
    if (found) return found;
    throw new Error(
      `No tool ${name} among: ${catalog.tools.map((one) => one.name)}\n${lines(result.problems).join("\n")}`,
    );
  };
  const standalone = (name, key) =>
    standaloneSchema(tool(name)[key], catalog.apis.find((api) => api.name === tool(name).api).schemas);
  return {
    build: result,
    catalog,
    tool,
    names: catalog.tools.map((one) => one.name),
    input: (name) => standalone(name, "input"),
    output: (name) => standalone(name, "output"),
    errors: lines(result.problems),
    warnings: lines(result.warnings),
    skipped: result.apis.flatMap((api) =>
      api.skipped.map(({ operation, reason }) => `${operation}: ${lines([reason])[0]}`),
    ),
  };
}

/** As `built`, for specs that must have no error. */
export async function builtSoundly(specs) {
  const result = await built(specs);
  if (result.errors.length > 0) throw new Error(result.errors.join("\n"));
  return result;
}

/** A Reach that ends with the test, and confirms every write. With `url`, every API is there. */
export function opened(catalog, { url, ...options } = {}) {
  const urls = url && Object.fromEntries(catalog.apis.map((api) => [api.name, url]));
  const reach = createReach({ catalog, urls, env: {}, store: ":memory:", confirm: () => true, ...options });
  onTestFinished(() => reach.close());
  const invoke = (tool_name, args = {}, context = {}) => reach.invoke({ tool_name, arguments: args, context });
  return { reach, invoke };
}

/** Builds a specs folder, and puts a loopback upstream behind its HTTP tools. Writes are confirmed. */
export async function connected(specs, { handler, ...options } = {}) {
  const result = await builtSoundly(specs);
  const upstream = await startUpstream(handler);
  const { reach, invoke } = opened(result.catalog, { url: upstream.url, ...options });
  // Hooks run last to first, so the Reach never waits for a request that the upstream holds.
  onTestFinished(upstream.close);
  /** Makes a call that must succeed, and gives the request that it sent. */
  const sent = async (...call) => {
    const outcome = await invoke(...call);
    if (!outcome.ok) throw new Error(`${outcome.error.code}: ${outcome.error.message}`);
    const request = upstream.requests.at(-1);
    return { ...request, text: request.body.toString(), json: () => JSON.parse(request.body.toString()) };
  };
  return { ...result, reach, upstream, requests: upstream.requests, invoke, sent };
}

/** Type-checks files of a project under `strict`, and gives the compiler's complaints. */
export async function typeErrors({ cwd, write }, include = ["generated"]) {
  const compilerOptions = {
    strict: true,
    noUnusedLocals: true,
    verbatimModuleSyntax: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2022",
    types: [],
  };
  write({ "tsconfig.json": { compilerOptions, include } });
  const { status, stdout, stderr } = await runNode(repository("node_modules/typescript/bin/tsc"), ["-p", "."], { cwd });
  return status === 0 ? [] : `${stdout}${stderr}`.trim().split("\n");
}
