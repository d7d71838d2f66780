import { own } from "../../../runtime/json.js";
import type { SoapBinding, XmlField, XmlType } from "../../../runtime/soap/binding.js";
import type { Change } from "../change.js";
import { compareKeys } from "../settings.js";
import type { BoundPair } from "./index.js";

const spelled = ({ key, name = key, ns, place }: XmlField): string =>
  `${place ?? "element"} ${ns ? `{${ns}}` : ""}${name}`;

/** What the schemas do not show of a request: the names, namespaces and order of its elements. */
export function compareSoap([before, after]: BoundPair<SoapBinding>): Change[] {
  const [old, now] = [before.binding, after.binding];
  const ruleFor = (key: string) =>
    /^(version|action|wrapped)$/.test(key) ? "wire-changed" : key === "server" ? "wire-adjusted" : undefined;
  const found = compareKeys(old, now, { ruleFor });
  const changed = (what: string, from: string, to: string): void => {
    if (from !== to)
      found.push({ rule: "wire-changed", text: `${what} changed from ${from} to ${to}.`, before: from, after: to });
  };

  const pending = new Map<string, [string, XmlType, XmlType]>([
    ["header", ["the header", { fields: old.headers ?? [] }, { fields: now.headers ?? [] }]],
    ["body", ["the body", { fields: old.body }, { fields: now.body }]],
  ]);
  const follow = (from: string, to: string): void => {
    const [was, is] = [own(before.api.xml_types, from), own(after.api.xml_types, to)];
    if (was && is) pending.set(`${from} ${to}`, [to, was, is]);
  };
  const [[oldWrapper], [wrapper]] = [old.body, now.body];
  if (old.wrapped && now.wrapped && oldWrapper && wrapper && oldWrapper.key !== wrapper.key) {
    changed("The request", spelled(oldWrapper), spelled(wrapper));
    follow(oldWrapper.type, wrapper.type);
  }
  for (const [name, was, is] of pending.values()) {
    const kept = new Map(is.fields.map((field) => [field.key, field]));
    const shared = new Set(was.fields.map(({ key }) => key).filter((key) => kept.has(key)));
    const order = ({ fields }: XmlType): string =>
      fields.flatMap(({ key, place }) => (shared.has(key) && place !== "attribute" ? key : [])).join(", ");
    if (was.fields.every(({ key, place }) => !kept.has(key) || kept.get(key)?.place === place))
      changed(`The order in ${name}`, order(was), order(is));
    for (const field of was.fields) {
      const heir = kept.get(field.key);
      if (!heir) continue;
      changed(`In ${name}, "${field.key}"`, spelled(field), spelled(heir));
      follow(field.type, heir.type);
    }
    for (const [tag, variant] of Object.entries(was.variants ?? {})) {
      const heir = own(is.variants, tag);
      if (!heir) continue;
      changed(`The namespace of ${tag}`, variant.ns ?? "none", heir.ns ?? "none");
      follow(variant.type, heir.type);
    }
  }
  return found.map((change) => ({ ...change, sites: [{ tool: after.tool }] }));
}
