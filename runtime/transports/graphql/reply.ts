import type { GraphqlBinding } from "../../contract/bindings/graphql.js";
import { inDoubt } from "../../contract/failures.js";
import type { Tool } from "../../contract/index.js";
import type { Failure, Reply, Secrets } from "../../contract/transport.js";
import { decodeBody } from "../../net/decode.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { isRecord, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { scrubError } from "../../util/scrub.js";
import { stepsOf } from "../../util/steps.js";
import { errorLines, isRefusal, isThrottled, isUnauthenticated, type ReportedError, readErrors } from "./errors.js";
import { payloadFailure } from "./payloads.js";

const NOT_GRAPHQL =
  "The reply is not a GraphQL response. The operator should check that the URL is the endpoint's own.";

export function replyOf(received: Received, tool: Tool, binding: GraphqlBinding, secrets: Secrets): Reply {
  const { field, aliases, payloads, nested_pages = [] } = binding;
  const status = String(received.status);
  if (received.flaw) return failureOf(received, secrets);
  const { data: decoded, flaw } = decodeBody(received);
  if (flaw) return failureOf({ ...received, flaw }, secrets);
  const body = isRecord(decoded) ? decoded : {};
  const errors = readErrors(scrubError(body.errors, secrets));
  const data = isRecord(body.data) ? body.data : undefined;

  const hasResult = Object.values(data ?? {}).some((value) => value !== null);
  // Some servers return a value beside the error with which a mutation itself failed.
  const writeFailed = tool.effect !== "read" && errors.some(({ path }) => path?.length === 1);
  if (!data || (!hasResult && (errors.length > 0 || received.status >= 300)) || writeFailed) {
    const failure = failureFrom(errors, received, field, secrets);
    return hasResult && Object.keys(data ?? {}).length > 1 ? { ...failure, applied: "maybe" } : failure;
  }
  if (field !== undefined && !Object.hasOwn(data, field)) return failureFrom(errors, received, field, secrets);

  const named = aliases ? (withoutAliases(data, aliases) as typeof data) : data;
  // Scrubbing can change a field that decides, so the verdict is on the reply itself, and only its words are scrubbed.
  const reported = payloads && payloadFailure(named, payloads) && payloadFailure(scrubError(named, secrets), payloads);
  if (reported) return { ok: false, status, ...reported, transient: false };
  const result = field === undefined ? named : named[field];
  const cut = nested_pages.filter((path) => holdsTrue(readPath(result, stepsOf(`${path}.pageInfo.hasNextPage`))));
  const notes = [...errorLines(errors, field), ...cut.map((path) => `${path} has more items than are shown.`)];
  return { ok: true, status, data: result, ...(notes.length > 0 && { errors: notes }) };
}

const holdsTrue = (value: unknown): boolean => (Array.isArray(value) ? value.some(holdsTrue) : value === true);

function withoutAliases(value: unknown, aliases: Readonly<Record<string, string>>): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutAliases(item, aliases));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [own(aliases, key) ?? key, withoutAliases(member, aliases)]),
  );
}

function failureFrom(
  errors: ReportedError[],
  received: Received,
  field: string | undefined,
  secrets: Secrets,
): Failure {
  const isHttpError = received.status >= 300;
  const status = String(received.status);
  const { details: _, ...byStatus }: Failure = isHttpError
    ? failureOf(received, secrets)
    : inDoubt(status, NOT_GRAPHQL);
  if (errors.length === 0) return byStatus;

  const hasRun = errors.some(({ path = [] }) => path.length > 1);
  // An error with a path comes from a resolver, whatever status the server then chose.
  const isRefused = byStatus.applied === "no" && errors.every(({ path }) => !path);
  const mustWait = !hasRun && errors.some(isThrottled);
  const lead = isHttpError ? `HTTP ${status}` : "The upstream reported an error";
  return {
    ...byStatus,
    message: `${lead}: ${errorLines(errors, field).join("; ")}`,
    applied: isRefused || (received.status < 500 && errors.every(isRefusal)) ? "no" : "maybe",
    transient: byStatus.transient || mustWait,
    ...(mustWait && { kind: "throttled" }),
    ...(errors.some(isUnauthenticated) && { unauthenticated: true }),
  };
}
