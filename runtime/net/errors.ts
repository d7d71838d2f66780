import type { Failure } from "../contract/transport.js";
import { ProxyError } from "./proxy.js";

/** Why an exchange ended early. */
export type Flaw = Pick<Failure, "status" | "message" | "transient" | "kind">;

/** A fault of a name or a certificate, which waiting does not mend. */
export const isLasting = (code: string): boolean =>
  /ENOTFOUND|CERT|SSL|TLS|SIGNATURE|INVALID|NOT_SUPPORTED|DESTROYED|OVERFLOW|^HPE_/.test(code);

/** `lead` says what was being done. */
export function flawOf(error: Error, lead: string): Flaw {
  if (error instanceof ProxyError) return { status: error.code, message: error.message, transient: error.transient };
  const { code } = error as NodeJS.ErrnoException;
  const status = typeof code === "string" ? code : error.name;
  const reason = error.message.split("\n", 1)[0] || status;
  return { status, message: `${lead} (${reason}).`, transient: !isLasting(status) };
}

export const notConnected = (error: Error, origin: string): Failure => ({
  ok: false,
  ...flawOf(error, `Could not connect to ${origin}`),
  applied: "no",
});
