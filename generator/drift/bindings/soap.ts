import type { SoapBinding, XmlType } from "../../../runtime/contract/bindings/soap.js";
import { own } from "../../../runtime/util/json.js";
import { about, type Change, fromTo, type Unsited, wireChange } from "../change.js";
import { compareKeys } from "../keys.js";
import type { Bound, BoundPair } from "./index.js";
import { spelled } from "./xml.js";

const typeOf = ({ api }: Bound, name: string): XmlType | undefined => own(api.protocols?.soap?.xml_types, name);

const endpointOf = ({ binding, api }: Bound<SoapBinding>): string | undefined => binding.server ?? api.base_url;

/** An endpoint's path is all the route that a SOAP operation has. */
function compareEndpoints([before, after]: BoundPair<SoapBinding>): Unsited[] {
  const [old, now] = [endpointOf(before), endpointOf(after)];
  if (old === now) return [];
  const pathOf = (url: string): string => new URL(url).pathname + new URL(url).search;
  const rule = old && now && pathOf(old) !== pathOf(now) ? "wire-changed" : "wire-adjusted";
  return [{ rule, text: `The endpoint changed ${fromTo(old, now)}.`, before: old, after: now }];
}

/** What the schemas do not show of a request: the names, namespaces and order of its elements. */
function compareElements([before, after]: BoundPair<SoapBinding>): Unsited[] {
  const [old, now] = [before.binding, after.binding];
  const found: Unsited[] = [];
  const changed = (what: string, from: string, to: string): void => void found.push(...wireChange(what, from, to));

  const pending = new Map<string, [string, XmlType, XmlType]>([
    ["header", ["the header", { fields: old.headers ?? [] }, { fields: now.headers ?? [] }]],
    ["body", ["the body", { fields: old.body }, { fields: now.body }]],
  ]);
  const follow = (from: string, to: string): void => {
    const [was, is] = [typeOf(before, from), typeOf(after, to)];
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
  return found;
}

export function compareSoap(pair: BoundPair<SoapBinding>): Change[] {
  const [before, after] = pair;
  const ruleFor = (key: string) => (/^(version|action|wrapped)$/.test(key) ? "wire-changed" : undefined);
  return about(after.tool, [
    ...compareKeys(before.binding, after.binding, { ruleFor }),
    ...compareEndpoints(pair),
    ...compareElements(pair),
  ]);
}
