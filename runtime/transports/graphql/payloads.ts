import type { Payload } from "../../contract/bindings/graphql.js";
import type { Failure } from "../../contract/transport.js";
import { isRecord, own } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { canonical } from "../../util/values.js";

const MAX_MESSAGE_LENGTH = 1000;
const MAX_LISTED = 20;

function inWords(error: unknown): string {
  if (!isRecord(error)) return String(error);
  const { field, path, message, code, __typename } = error;
  if (typeof message !== "string") return canonical(error);
  const place = [field ?? path ?? []].flat().join(".");
  const label = code ?? __typename;
  return `${place && `${place}: `}${message}${label ? ` (${label})` : ""}`;
}

/** Why a mutation's result is a failure, if it is one. */
function reasonsIn(value: unknown, { errors = [], success, error_types }: Payload): string[] | undefined {
  if (!isRecord(value)) return undefined;
  if (error_types?.includes(String(value.__typename))) return [inWords(value)];
  const listed = errors.flatMap((key) => own(value, key) ?? []).filter(Boolean);
  if (listed.length > 0) return listed.slice(0, MAX_LISTED).map(inWords);
  if (success === undefined || own(value, success) !== false) return undefined;
  return [typeof value.message === "string" && value.message ? value.message : `Its ${success} is false.`];
}

/** A mutation of many items can report errors for some, and count or list the rest. */
function didSome(value: unknown, { errors = [], success }: Payload): boolean {
  return Object.entries(isRecord(value) ? value : {}).some(([key, member]) => {
    if (errors.includes(key)) return false;
    if (Array.isArray(member)) return member.length > 0;
    return key === success ? member === true : /count|affected/i.test(key) && Number(member) > 0;
  });
}

/** The failure that the mutations in `data` report of themselves, if any does. */
export function payloadFailure(
  data: Readonly<Record<string, unknown>>,
  payloads: Readonly<Record<string, Payload>>,
): Pick<Failure, "message" | "applied"> | undefined {
  const results = Object.entries(data).map(([key, value]) => {
    const payload = own(payloads, key) ?? {};
    return { key, reasons: reasonsIn(value, payload), didSome: didSome(value, payload) };
  });
  const reasons = results.flatMap(({ key, reasons = [] }) =>
    reasons.map((reason) => (results.length > 1 ? `${key}: ${reason}` : reason)),
  );
  if (reasons.length === 0) return undefined;
  return {
    message: `The upstream reported a failure: ${clip(reasons.join("; "), MAX_MESSAGE_LENGTH)}`,
    applied: results.every((result) => result.reasons && !result.didSome) ? "no" : "maybe",
  };
}
