import { type ChildProcess, spawn } from "node:child_process";
import type { Program } from "../../contract/bindings/program.js";
import { Refusal, type Variables } from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { proxySecrets, proxyVariables } from "../proxy.js";

/** All that a program inherits unasked, beside the proxy settings. */
const INHERITED = [
  "PATH",
  "HOME",
  "LANG",
  "LC_ALL",
  "TZ",
  "TMPDIR",
  "SYSTEMROOT",
  "TEMP",
  "USERPROFILE",
  "NODE_EXTRA_CA_CERTS",
];

export interface Surroundings {
  cwd?: string;
  env: Record<string, string>;
  /** The values of its `secret_env`, and the proxy's password. */
  secrets: { values: string[] };
}

/** Throws a Refusal. */
export function surroundingsOf({ cwd, env, secret_env = [] }: Program, variables: Variables): Surroundings {
  const inherited = INHERITED.flatMap((name) => {
    const value = variables[name] ?? process.env[name];
    return value === undefined ? [] : [[name, value]];
  });
  const secrets = secret_env.map((name) => {
    const value = own(variables, name);
    if (value) return [name, value] as const;
    throw new Refusal("misconfigured", `The operator must set ${name}, which this tool's program needs.`);
  });
  const proxy = proxyVariables(variables);
  return {
    cwd,
    env: { ...Object.fromEntries(inherited), ...proxy, ...env, ...Object.fromEntries(secrets) },
    secrets: { values: [...secrets.map(([, value]) => value), ...proxySecrets(proxy)] },
  };
}

const running = new Set<ChildProcess>();

function killAll(): void {
  for (const child of running) killGroup(child);
}

/** Starts a program, with no shell, as the head of a process group. The group ends with it, or with this process. */
export function startGroup(argv: readonly string[], { cwd, env }: Surroundings, stdin: "pipe" | "ignore") {
  const [program = "", ...args] = argv;
  const detached = process.platform !== "win32";
  const child = spawn(program, args, { cwd, env, detached, stdio: [stdin, "pipe", "pipe"], windowsHide: true });
  if (child.pid === undefined) return child;
  if (running.size === 0) process.once("exit", killAll);
  running.add(child);
  return child.once("exit", () => {
    killGroup(child);
    running.delete(child);
    if (running.size === 0) process.off("exit", killAll);
  });
}

export function killGroup(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL"): void {
  // Once the group has ended, its id may be another's.
  if (child.pid === undefined || !running.has(child)) return;
  try {
    process.kill(-child.pid, signal);
  } catch {
    child.kill(signal);
  }
}

/** Time for a program to remove its lock files. */
const GRACE_MS = 500;

export function stopGroup(child: ChildProcess): void {
  killGroup(child, "SIGTERM");
  setTimeout(() => killGroup(child), GRACE_MS).unref();
}

export function whyNotStarted(program: string, error: NodeJS.ErrnoException): string {
  const cause = error.code === "ENOENT" ? "it, or its cwd, does not exist" : (error.code ?? error.message);
  return `The program ${program} could not be started: ${cause}.`;
}
