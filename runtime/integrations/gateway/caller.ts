import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Context } from "../../contract/context.js";
import { takeArguments } from "../../contract/validation/intake.js";
import { isRecord, own, setOwn } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { toJson } from "../../util/values.js";
import type { JwtOptions } from "./auth-options.js";
import { checked, HttpRefusal } from "./refusal.js";

const id = z.union([z.string().min(1).max(256), z.int().transform(String)], "must be a text of 1 to 256 characters");
const owners = z.array(z.union([z.string(), z.int()]));

export const contextSchema = z
  .looseObject({
    tenant_id: id,
    user_id: id,
    app_id: id,
    roles: z.array(z.string()),
    session_id: id,
    trace_id: id,
    idempotency_key: id,
    user_message: z.string(),
    own_ids: owners,
    team_ids: owners,
  })
  .partial();

/** What a credential proves. */
export interface Principal {
  context: Context;
  kind: "key" | "jwt";
  trusted: boolean;
  /** Of a JWT: its scopes, and the settings that it was checked by. */
  token?: { scopes: readonly string[]; settings: JwtOptions };
}

/** They tell the occasion, and give no right. */
const OPEN_KEYS = new Set(["session_id", "trace_id", "traceparent", "tracestate", "idempotency_key", "user_message"]);

/** The credential's context, with what the request may add. A claim beyond that is refused, never dropped. */
export function contextFor({ context, trusted }: Principal, ...claims: readonly unknown[]): Context {
  const known = { ...context };
  for (const given of claims) {
    for (const [key, value] of Object.entries(checked(contextSchema, plainCopy(given ?? {}), "The context"))) {
      const fixed = own(known, key);
      if (fixed !== undefined && !isDeepStrictEqual(fixed, value)) {
        throw new HttpRefusal(
          403,
          `context.${clip(key, 80)} is already set, by the credential or a header. Leave it out.`,
        );
      }
      if (fixed === undefined && !trusted && !OPEN_KEYS.has(key)) {
        throw new HttpRefusal(403, `Only a trusted application may set context.${clip(key, 80)}. Leave it out.`);
      }
      setOwn(known, key, value);
    }
  }
  return known;
}

/** Many clients write null for what they leave out. */
function plainCopy(given: unknown): unknown {
  if (!isRecord(given)) return given;
  try {
    return Object.fromEntries(Object.entries(toJson(takeArguments(given))).filter(([, value]) => value !== null));
  } catch {
    throw new HttpRefusal(400, "The context is too large, or nested too deeply.");
  }
}
