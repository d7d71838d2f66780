import { isUtf8 } from "node:buffer";
import type { CommandBinding } from "../../contract/bindings/command.js";
import {
  type Failure,
  NOT_BEGUN,
  Refusal,
  type Reply,
  refuseKeyHeader,
  TOO_LATE,
  type Transport,
  type TransportOptions,
} from "../../contract/transport.js";
import { decodeBody } from "../../net/decode.js";
import { type Surroundings, surroundingsOf, whyNotStarted } from "../../net/process/group.js";
import { scrub, scrubError } from "../../util/scrub.js";
import { clip } from "../../util/text.js";
import { fillArgv } from "./argv.js";
import { type Ended, runProgram } from "./run.js";

const DEFAULT_MAX_OUTPUT_BYTES = 2 ** 20;

export function createCommandTransport({ maxReplyBytes }: TransportOptions): Transport {
  return {
    keepsSpelling: true,
    prepare({ tool, args, env = process.env }) {
      const { binding } = tool;
      if (binding.protocol !== "command") throw new Refusal("misconfigured", `${tool.name} is not a command.`);
      refuseKeyHeader(tool);
      const argv = fillArgv(binding, args);
      const surroundings = surroundingsOf(binding, env);
      const maxBytes = Math.min(binding.max_output_bytes ?? DEFAULT_MAX_OUTPUT_BYTES, maxReplyBytes);

      return async ({ signal, mayBegin }) => {
        if (signal.aborted) return NOT_BEGUN;
        if (mayBegin?.() === false) return TOO_LATE;
        return runProgram(argv, surroundings, maxBytes, signal).then(
          (ended) => replyOf(ended, binding, tool.effect === "read", maxBytes, surroundings),
          (error: NodeJS.ErrnoException): Failure => ({
            ok: false,
            status: error.code ?? "ERROR",
            message: whyNotStarted(String(argv[0]), error),
            applied: "no",
            transient: error.code === "EAGAIN",
          }),
        );
      };
    },
    close: async () => {},
  };
}

function replyOf(
  ended: Ended,
  binding: CommandBinding,
  isRead: boolean,
  maxBytes: number,
  { secrets }: Surroundings,
): Reply {
  const { code, signal, stopped } = ended;
  // A program that has started may have done any part of its work, however it ended.
  const fail = (status: string, what: string): Failure => {
    const said = scrubError(String(ended.stderr).trim() || String(ended.stdout).trim(), secrets);
    const message = said ? `The command ${what}: ${clip(said, 1000)}` : `The command ${what}.`;
    return { ok: false, status, message, applied: "maybe", transient: false };
  };
  if (stopped === "ABORTED")
    return { ...fail(stopped, "was stopped before it finished"), transient: true, kind: "timeout" };
  const tooMuch = `wrote more than ${maxBytes} bytes, and was stopped`;
  if (stopped && (!isRead || binding.json)) return fail(stopped, tooMuch);
  if (!stopped && code === null) return fail(String(signal), `was ended by ${signal}`);
  const status = stopped ?? `EXIT_${code}`;
  if (!stopped && !(binding.ok_exit_codes ?? [0]).includes(code ?? -1)) return fail(status, `exited with ${code}`);

  // Bytes that are no text are given as base64, in which a secret would not be recognised.
  const holdsSecret = (text: string): boolean =>
    scrub(text, secrets) !== text || secrets.values.some((secret) => text.includes(secret));
  const isText = isUtf8(ended.stdout) || holdsSecret(String(ended.stdout));
  if (binding.json) {
    const headers = { "content-type": "application/json" };
    const body = isText ? Buffer.from(String(ended.stdout)) : ended.stdout;
    const { data, malformed, flaw } = decodeBody({ status: 200, headers, body });
    if (flaw) return { ok: false, ...flaw, applied: "maybe" };
    return { ok: true, status, data: scrub(data, secrets), errors: malformed ? [malformed] : undefined };
  }
  // A cut may fall inside a character or a secret, so the end goes too: as much as a secret takes in JSON escapes.
  const longest = Math.max(1, ...secrets.values.map((secret) => secret.replace(/[^A-Za-z0-9]/g, "\\u0000").length));
  const textOf = (bytes: Buffer): string => scrub(String(bytes), secrets).slice(0, stopped ? -longest : undefined);
  const stdout = stopped || isText ? textOf(ended.stdout) : { base64: ended.stdout.toString("base64") };
  const data = { stdout, stderr: textOf(ended.stderr), exit_code: stopped ? null : code };
  return { ok: true, status, data, errors: stopped && [`The command ${tooMuch}. Ask for less.`] };
}
