import type { ApiOverrides } from "../../config/schema.js";
import type { RawParameter } from "../../model/http/document.js";
import { mediaKind } from "../../model/http/media.js";
import { collectFacets } from "../../model/json-schema/facets.js";
import type { Spec } from "../../model/json-schema/spec.js";
import { safeName } from "../../model/naming/argument-names.js";
import { catchFault } from "../../support/faults.js";
import { record, text, texts } from "../../support/source/raw.js";
import { groupBy } from "../../support/util.js";
import type { DeclaredOperation } from "./paths.js";
import { requestBodyOf } from "./request-body.js";

const SECRET_NAME =
  /(api|app|subscription)[-_]?(key|secret)$|^(x-)?(auth|access|secret)[-_]?key$|(access|o?auth|api|security|private|bearer)[-_]?token$|api[-_]?password$|^x-amz-(credential|signature)$/i;
/** These name a credential only where the spec says so. */
const VAGUE_NAME = /^(key|token|secret|auth|(user|license|consumer|developer|client|account)[-_]?(key|secret|token))$/i;
const SECRET_TEXT =
  /^(your |an? |the )?(\w+ )?(api|application|license|access|auth\w*|bearer|secret|bot) (key|token)\b|^your (\w+ )?(key|token)\b|\b(for|to) (authenticat|authori[sz])|\bcredentials?\b/i;
/** This makes a credential of any name, such as `appid`. */
const OWN_KEY_TEXT = /^your (\w+ )?(api|access|auth\w*) (key|token)\b(?! (id|name)\b|'s)/i;
const ABOUT_KEYS = /key|token|revoke|verif|valid|rotate|credential|integration|connect/i;

const mayBeKey = (name: unknown): boolean => SECRET_NAME.test(String(name)) || VAGUE_NAME.test(String(name));

const isOwnKey = (description: unknown): boolean => OWN_KEY_TEXT.test(text(description) ?? "");

function looksSecret({ name, in: place, description }: RawParameter): boolean {
  if (!/^(header|query|cookie|body)$/.test(String(place))) return false;
  if (isOwnKey(description)) return !/^authorization$/i.test(String(name));
  return mayBeKey(name) && (SECRET_NAME.test(String(name)) || SECRET_TEXT.test(text(description) ?? ""));
}

/** Whether a parameter with the name of a key is described as something else, such as a page's `token`. */
export const isNamesake = (parameter: RawParameter): boolean =>
  Boolean(parameter.description) && !looksSecret(parameter);

/** The top-level fields of an operation's body that could be a key, as parameters that are `in: body`. */
export function keyFields(operation: DeclaredOperation, spec: Spec): RawParameter[] {
  const read = (): RawParameter[] => {
    const content = Object.entries(record(requestBodyOf(operation, spec)?.content));
    const [, media] = content.find(([type]) => /^(json|form|multipart)$/.test(mediaKind(type))) ?? [];
    const nodes = collectFacets([spec.follow(media).schema], spec).map(({ node }) => node);
    return nodes.flatMap(({ properties }) =>
      Object.keys(record(properties))
        .filter((name) => mayBeKey(name) || isOwnKey(record(record(properties)[name]).description))
        .map((name) => {
          const field = spec.follow(record(properties)[name]);
          const required = field.required === true || nodes.some((node) => texts(node.required).includes(name));
          return { name, in: "body", required, description: text(field.description) };
        }),
    );
  };
  // The fault is reported when the operation is read.
  return catchFault(read, () => []);
}

/** The parameters and body fields that are the caller's key, though the spec may have no security scheme for them. */
export function keyParameters(
  operations: readonly DeclaredOperation[],
  spec: Spec,
  overrides: ApiOverrides,
  hasSchemes: boolean,
): RawParameter[] {
  const { type, header, query, cookie, body, replaces } = overrides.auth ?? {};
  if (type ?? header ?? query ?? cookie ?? body ?? replaces) return [];
  const uses = operations.flatMap((operation) =>
    [...operation.parameters.filter((one) => one.in !== "body"), ...keyFields(operation, spec)]
      .filter(looksSecret)
      .map((parameter) => ({ operation, parameter })),
  );

  // A key that few operations take may be the thing that they act on, as in `POST /revoke?api_key=`.
  const isCommon = (all: typeof uses): boolean => {
    const takers = new Set(all.map(({ operation }) => operation));
    // Where nothing else signs in, an operation with no body is no evidence against a key in the body.
    const isInBodies = !hasSchemes && all.every(({ parameter }) => parameter.in === "body");
    const others = operations.filter((one) => !takers.has(one) && !(isInBodies && one.method === "GET"));
    const [only] = takers.size === 1 ? takers : [];
    const isSubject =
      only && only.method !== "GET" && (hasSchemes || ABOUT_KEYS.test(`${only.path} ${only.operationId}`));
    return takers.size > others.length && !isSubject;
  };
  const overridden = overriddenNames(overrides);
  const isOverridden = (name: string): boolean =>
    [name, safeName(name)].some((one) => overridden.has(one.toLowerCase()));
  return [...groupBy(uses, ({ parameter }) => String(parameter.name))]
    .filter(([name, all]) => isCommon(all) && !isOverridden(name))
    .flatMap(([, all]) => [...new Map(all.map(({ parameter }) => [parameter.in, parameter])).values()]);
}

/** The parameters that the overrides deal with, in lower case. */
function overriddenNames({ headers, defaults, tools }: ApiOverrides): Set<string> {
  const settings = [defaults, ...Object.values(tools ?? {}).flat()];
  const names = [headers, ...settings.map((one) => one?.params)].flatMap((byName) => Object.keys(byName ?? {}));
  return new Set(names.map((name) => name.toLowerCase()));
}
