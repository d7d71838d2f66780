import type { ApiOverrides } from "../../config/schema.js";
import type { RawParameter } from "../../model/http/document.js";
import { safeName } from "../../model/naming/argument-names.js";
import { text } from "../../support/source/raw.js";
import { append } from "../../support/util.js";
import type { DeclaredOperation } from "./paths.js";

const SECRET_NAME =
  /(api|app|subscription)[-_]?(key|secret)$|(access|o?auth|api|security)[-_]?token$|^x-amz-(credential|signature)$/i;
const SECRET_TEXT = /^(your |an? |the )?(unique )?(api|application|license) key\b/i;

function looksSecret({ name, in: place, description }: RawParameter): boolean {
  if (place !== "header" && place !== "query") return false;
  return SECRET_NAME.test(String(name)) || (name === "key" && SECRET_TEXT.test(text(description) ?? ""));
}

/** The parameters that are the caller's key, though the spec may have no security scheme for them. */
export function keyParameters(operations: readonly DeclaredOperation[], overrides: ApiOverrides): RawParameter[] {
  const { type, header, query, cookie, replaces } = overrides.auth ?? {};
  if (type ?? header ?? query ?? cookie ?? replaces) return [];
  const uses = new Map<string, RawParameter[]>();
  for (const { parameters } of operations)
    for (const one of parameters) if (looksSecret(one)) append(uses, `${one.in} ${one.name}`, one);

  // A key that few operations take may be the thing that they act on, as in `POST /revoke?api_key=`.
  const isCommon = ({ length }: readonly RawParameter[]): boolean =>
    length > operations.length / 2 && (length > 1 || operations[0]?.method === "GET");
  const overridden = overriddenNames(overrides);
  const isOverridden = (name: string): boolean =>
    [name, safeName(name)].some((one) => overridden.has(one.toLowerCase()));
  return [...uses.values()]
    .filter(isCommon)
    .flatMap((all) => all.slice(0, 1))
    .filter(({ name }) => !isOverridden(String(name)));
}

/** The parameters that the overrides deal with, in lower case. */
function overriddenNames({ headers, defaults, tools }: ApiOverrides): Set<string> {
  const settings = [defaults, ...Object.values(tools ?? {}).flat()];
  const names = [headers, ...settings.map((one) => one?.params)].flatMap((byName) => Object.keys(byName ?? {}));
  return new Set(names.map((name) => name.toLowerCase()));
}
