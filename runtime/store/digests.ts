import type { Caller } from "../contract/caller.js";
import type { Cipher } from "./cipher.js";

// Stored rows are found by these digests, so none may ever change. A tenant or a session is added at the end, which
// leaves the digests of a caller without them as they were in version 1.

export const callerDigest = (cipher: Cipher, { tenant, app, user, session }: Caller): string =>
  cipher.digest("caller", app, user, ...((tenant ?? session) ? [tenant, session] : []));

/** It leaves the session out, as `keyDigest` does, so that a key still fits its write in another session. */
export const callDigest = (cipher: Cipher, { tenant, app, user }: Caller, tool: string, args: unknown): string =>
  cipher.digest("call", app, user, tool, args, ...(tenant ? [tenant] : []));

export const keyDigest = (cipher: Cipher, { tenant, app, user }: Caller, key: string): string =>
  cipher.digest("key", app, user, key, ...(tenant ? [tenant] : []));
