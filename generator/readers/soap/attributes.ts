import type { XmlField } from "../../../runtime/contract/bindings/soap.js";
import { XML } from "../../../runtime/contract/bindings/soap.js";
import type { Definitions } from "./definitions.js";
import { addField, deeper, dropFields, type Within } from "./fields.js";
import { checkedName, namespaceOf } from "./names.js";
import type { Part } from "./part.js";
import { simpleTypeIn, withValues } from "./simple.js";

/** Adds the attributes that a type or a group declares. One that is declared again replaces the inherited one. */
export function addAttributes(holder: Part, within: Within, definitions: Definitions): void {
  for (const use of holder.children("attribute", "attributeGroup")) {
    const inner = deeper(use, within);
    if (use.kind === "attributeGroup") {
      addAttributes(definitions.find(use.kind, use, "ref"), inner, definitions);
      continue;
    }
    const reference = use.reference("ref");
    const declaration = reference && reference.ns !== XML ? definitions.find("attribute", use, "ref") : use;
    const name = reference?.ns === XML ? checkedName(use, reference.name) : checkedName(declaration);
    const ns = reference?.ns === XML ? XML : namespaceOf(declaration);
    dropFields(within, (wire) => wire.place === "attribute" && (wire.name ?? wire.key) === name && wire.ns === ns);
    if (use.get("use") === "prohibited") continue;
    const simple = withValues(simpleTypeIn(declaration, "type", definitions), use, declaration);
    const wire: XmlField = { key: name, ns, place: "attribute", type: simple.scalar };
    const description = use.documentation || declaration.documentation;
    addField({ wire, simple, description, min: Number(use.get("use") === "required"), max: 1 }, within);
  }
}
