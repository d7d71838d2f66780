import { existsSync, readFileSync } from "node:fs";
import tls, { createSecureContext, type SecureContext } from "node:tls";
import type { Api } from "../contract/index.js";
import { Refusal } from "../contract/transport.js";

export interface Tls {
  own: SecureContext;
  /** For other origins and for proxies: without the client certificate, which is a credential. */
  foreign: SecureContext;
}

/** What Node trusts when it is given no `ca`, which would replace all of it. */
function usualAuthorities(): readonly string[] {
  // From Node 22.15, which can also be told to trust the system's authorities.
  const { getCACertificates } = tls as { getCACertificates?(): string[] };
  if (getCACertificates) return getCACertificates();
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  return [...tls.rootCertificates, ...(extra && existsSync(extra) ? [readFileSync(extra, "utf8")] : [])];
}

/** Reads an API's `tls` files. Its CA is trusted beside the usual ones, which a token endpoint or a download may need. */
export function readTls({ name, tls: files = {} }: Api): Tls {
  try {
    if ((files.cert === undefined) !== (files.key === undefined)) throw new Error("cert and key go together");
    const [extra, cert, key] = [files.ca, files.cert, files.key].map((file) => file && readFileSync(file, "utf8"));
    if (extra !== undefined && !extra.includes("-----BEGIN ")) throw new Error(`${files.ca} is not a PEM file`);
    const ca = extra === undefined ? undefined : [...usualAuthorities(), extra];
    const own = createSecureContext({ ca, cert, key });
    return { own, foreign: cert === undefined ? own : createSecureContext({ ca }) };
  } catch (error) {
    throw new Refusal(
      "misconfigured",
      `The tls files of the API "${name}" cannot be used: ${(error as Error).message}.`,
    );
  }
}
