import type { HttpBody } from "../../../runtime/contract/bindings/http.js";
import type { XmlField } from "../../../runtime/contract/bindings/soap.js";
import { own } from "../../../runtime/util/json.js";
import { type Unsited, wireChange } from "../change.js";

export const spelled = ({ key, name = key, ns, xmlns, place }: XmlField): string =>
  `${place ?? "element"} ${[ns, ...Object.values(xmlns ?? {})].map((one) => (one ? `{${one}}` : "")).join("")}${name}`;

/** What the schemas do not show of an XML body: the names, namespaces and kinds of its nodes. */
export function compareXml(before: HttpBody["xml"], after: HttpBody["xml"]): Unsited[] {
  if (!before || !after) return [];
  const written = (field: XmlField): string => spelled(field) + (field.item ? ` of ${written(field.item)}` : "");
  const typeOf = (field: XmlField): string => (field.item ? typeOf(field.item) : field.type);
  const found = wireChange("The XML root", written(before.root), written(after.root));
  const pending = new Map([["", [before.root, after.root] as const]]);
  for (const [from, to] of pending.values()) {
    const heirs = own(after.types, typeOf(to))?.fields ?? [];
    for (const field of own(before.types, typeOf(from))?.fields ?? []) {
      const heir = heirs.find(({ key }) => key === field.key);
      if (!heir) continue;
      found.push(...wireChange(`The XML of "${field.key}"`, written(field), written(heir)));
      pending.set(`${typeOf(field)} ${typeOf(heir)}`, [field, heir]);
    }
  }
  return found;
}
