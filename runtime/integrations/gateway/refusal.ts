import type { z } from "zod";
import { formatPath } from "../../util/path.js";
import { clip } from "../../util/text.js";

const CODES = {
  400: "bad_request",
  401: "unauthorized",
  403: "forbidden",
  404: "not_found",
  413: "too_large",
  500: "internal_error",
  503: "unavailable",
} as const;

/** Thrown to turn a request away before it becomes a call. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: keyof typeof CODES,
    message: string,
    /** A token with these scopes would be let through. */
    readonly scopes?: readonly string[],
  ) {
    super(message);
  }

  get body() {
    return { ok: false, error: { code: CODES[this.status], message: this.message, retryable: this.status === 503 } };
  }
}

/** Each fault with its place. No value is quoted, since it may be a secret. */
export const faultsOf = ({ issues }: z.ZodError): string =>
  issues
    .slice(0, 5)
    .map(({ path, message }) => {
      const place = formatPath(path);
      return clip(place ? `${place}: ${message}` : message, 200);
    })
    .join("; ");

export function checked<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new HttpRefusal(400, `${what} is not valid. ${faultsOf(parsed.error)}`);
}
