import { DOWNLOAD_SCHEMA } from "../../../runtime/contract/schema/bytes.js";
import type { Schema } from "../../../runtime/contract/schema/schema.js";
import type { RawMediaType, RawOperation, RawResponse } from "../../model/http/document.js";
import { byPreference, holdsBytes, isStream, isWildcard, mediaKind } from "../../model/http/media.js";
import type { Spec } from "../../model/json-schema/spec.js";
import type { SchemaTableBuilder } from "../../model/json-schema/table.js";
import { record } from "../../support/source/raw.js";
import { compareText, distinct, unique } from "../../support/util.js";
import { upgradeResponse } from "./swagger2.js";

export interface Result {
  output?: Schema;
  accept?: string;
  /** The headers that its successes declare, in lower case. */
  headers: string[];
}

const NOTHING: Schema = { type: "null" };
const TEXT: Schema = { type: "string" };

/** What a successful call returns, and the media types to ask for. The `accepted` statuses count as successes. */
export function readResponses(
  operation: RawOperation,
  hint: string,
  spec: Spec,
  schemas: SchemaTableBuilder,
  accepted: readonly number[] = [],
): Result {
  const responses = spec.follow(operation.responses);
  const successes = Object.keys(responses)
    .filter((status) => /^2(\d\d|xx)$/i.test(status))
    .sort(compareText);
  const outputs: Schema[] = [];
  const offered: string[] = [];
  const headers: string[] = [];
  let isEmptySometimes = false;
  let isUndescribed = false;
  const keyOf = (status: number): string =>
    Object.keys(responses).find((key) => key === String(status)) ??
    Object.keys(responses).find((key) => key.toLowerCase() === `${Math.floor(status / 100)}xx`) ??
    "default";

  for (const status of unique([...(successes.length > 0 ? successes : ["default"]), ...accepted.map(keyOf)])) {
    const response: RawResponse = spec.follow(responses[status]);
    headers.push(...Object.keys(record(response.headers)).map((name) => name.toLowerCase()));
    const content = record((spec.version === "2.0" ? upgradeResponse(response, operation, spec) : response).content);
    const types = byPreference(Object.keys(content).filter((type) => type.includes("/")));
    const [type] = types;
    if (type === undefined || status === "204") {
      isEmptySometimes = true;
      isUndescribed ||= accepted.some((one) => keyOf(one) === status);
      continue;
    }
    const media: RawMediaType = spec.follow(content[type]);
    const convert = (node: unknown): Schema => schemas.convert([node ?? {}], "response", hint);
    const kind = mediaKind(type);
    offered.push(...(kind === "json" ? [type] : types));
    if (isStream(type)) {
      // Before `itemSchema`, specs gave the schema of one line, or of them all as a list.
      const declared = convert(media.itemSchema ?? (kind === "json" ? media.schema : undefined));
      const isWhole = media.itemSchema === undefined && schemas.resolve(declared).type === "array";
      outputs.push(isWhole ? declared : { type: "array", items: declared });
    } else if (kind === "json" || isWildcard(type)) {
      const schema = convert(media.schema);
      outputs.push(holdsBytes(type, schemas.resolve(schema)) ? DOWNLOAD_SCHEMA : schema);
    } else {
      outputs.push(kind === "text" ? TEXT : DOWNLOAD_SCHEMA);
    }
  }

  // A 200 without content is mostly a reply that nobody described.
  const neverHasBody = successes.length > 0 && successes.every((status) => /^20[45]$/.test(status));
  if (isEmptySometimes && (outputs.length > 0 || neverHasBody)) outputs.push(NOTHING);
  if (isUndescribed && outputs.length > 0) outputs.push({ type: "object" });
  const forms = distinct(outputs);
  return { output: forms.length > 1 ? { anyOf: forms } : forms[0], accept: acceptOf(offered), headers };
}

/** Undefined where the transport's own `application/json` will do. */
function acceptOf(offered: readonly string[]): string | undefined {
  const accept = byPreference(unique(offered)).join(", ");
  if (accept === "" || accept === "application/json") return undefined;
  return accept === "*/*" ? "application/json, */*;q=0.8" : accept;
}
