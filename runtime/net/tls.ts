import { readFileSync } from "node:fs";
import { createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import type { Api } from "../contract/index.js";
import { Refusal } from "../contract/transport.js";

export interface Tls {
  own: SecureContext;
  /** For other origins: without the client certificate, which is a credential. */
  foreign: SecureContext;
}

/** Reads an API's `tls` files. Its CA is trusted beside the usual ones, which a token endpoint or a download may need. */
export function readTls({ name, tls = {} }: Api): Tls {
  try {
    if ((tls.cert === undefined) !== (tls.key === undefined)) throw new Error("cert and key go together");
    const [extra, cert, key] = [tls.ca, tls.cert, tls.key].map((file) => file && readFileSync(file, "utf8"));
    if (extra !== undefined && !extra.includes("-----BEGIN ")) throw new Error(`${tls.ca} is not a PEM file`);
    const ca = extra === undefined ? undefined : [...rootCertificates, extra];
    const own = createSecureContext({ ca, cert, key });
    return { own, foreign: cert === undefined ? own : createSecureContext({ ca }) };
  } catch (error) {
    throw new Refusal(
      "misconfigured",
      `The tls files of the API "${name}" cannot be used: ${(error as Error).message}.`,
    );
  }
}
