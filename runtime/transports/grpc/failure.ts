import { status as codes, type StatusObject } from "@grpc/grpc-js";
import { boundedDetails, excerptOf } from "../../contract/failures.js";
import type { Failure, Secrets } from "../../contract/transport.js";
import { isRecord } from "../../util/json.js";
import { scrubError } from "../../util/scrub.js";
import { decodeMessage } from "./decode.js";
import { STATUS } from "./standard.js";
import type { Wire } from "./wire.js";

/** With these a server turns a request down. Any other code can also come after the work was done. */
const REFUSALS: ReadonlySet<codes> = new Set([
  codes.INVALID_ARGUMENT,
  codes.NOT_FOUND,
  codes.ALREADY_EXISTS,
  codes.PERMISSION_DENIED,
  codes.FAILED_PRECONDITION,
  codes.ABORTED,
  codes.OUT_OF_RANGE,
  codes.UNIMPLEMENTED,
  codes.UNAUTHENTICATED,
]);

/** Faults of a name or a certificate, which waiting does not mend. */
const LASTING = /ENOTFOUND|certificate|\bSSL\b/i;

type Detail = Record<string, unknown>;

function detailsOf({ metadata }: StatusObject, wire: Wire, secrets: Secrets): Detail[] {
  const [bytes] = metadata.get("grpc-status-details-bin");
  if (!(bytes instanceof Uint8Array)) return [];
  try {
    const { details } = decodeMessage(wire, STATUS, bytes, secrets) as { details: Detail[] };
    // Bytes of an unknown type tell a model nothing.
    return details.map((one) => (isRecord(one.value) && "base64" in one.value ? { "@type": one["@type"] } : one));
  } catch {
    return [];
  }
}

/** `title: must not be empty`, for each violation that the details list. */
function violationsIn(details: readonly Detail[]): string[] {
  const violations = details.flatMap((detail) => detail.fieldViolations ?? detail.violations ?? []).filter(isRecord);
  return violations.map(({ field, subject, description }) =>
    [field ?? subject, description].filter(Boolean).join(": "),
  );
}

interface Circumstances {
  wire: Wire;
  secrets: Secrets;
  origin: string;
  sent: boolean;
  /** A message came before the status. */
  answered: boolean;
}

/** A status other than OK, as a Failure. */
export function failureOf(end: StatusObject, { wire, secrets, origin, sent, answered }: Circumstances): Failure {
  const { code } = end;
  const name = codes[code] ?? `status ${code}`;
  const details = scrubError(detailsOf(end, wire, secrets), secrets);
  const said = [scrubError(end.details, secrets), ...violationsIn(details)].filter(Boolean).join("; ");
  const account = excerptOf(said);
  if (!sent) {
    const message = `Could not connect to ${origin} (${account}).`;
    return { ok: false, status: name, message, applied: "no", transient: !LASTING.test(account) };
  }

  const detail = (type: string) => details.find((one) => String(one["@type"]).endsWith(`/google.rpc.${type}`));
  const retryAfterMs = Math.ceil(Number.parseFloat(String(detail("RetryInfo")?.retryDelay)) * 1000);
  // Without such details, RESOURCE_EXHAUSTED may mean that the reply was too large.
  const isThrottled = code === codes.RESOURCE_EXHAUSTED && Boolean(detail("RetryInfo") ?? detail("QuotaFailure"));
  // The library itself says UNIMPLEMENTED of a reply that it cannot decompress.
  const isRefused = REFUSALS.has(code) && !(code === codes.UNIMPLEMENTED && /compress/i.test(said));
  const failure: Failure = {
    ok: false,
    status: name,
    message: account ? `gRPC ${name}: ${account}` : `gRPC ${name}.`,
    applied: (isRefused || isThrottled) && !answered ? "no" : "maybe",
    transient: code === codes.UNAVAILABLE || isThrottled,
  };
  if (isThrottled) failure.kind = "throttled";
  if (details.length > 0) failure.details = boundedDetails(details);
  if (retryAfterMs >= 0) failure.retryAfterMs = retryAfterMs;
  if (code === codes.UNAUTHENTICATED) failure.unauthenticated = true;
  return failure;
}
