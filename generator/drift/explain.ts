import type { Catalog, Schema, SchemaTable } from "../../runtime/contract/index.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { own } from "../../runtime/util/json.js";
import type { Build } from "../build/build.js";
import type { BuiltTool } from "../overrides/links.js";
import type { Change, Site } from "./change.js";
import { type Member, pairTools } from "./pairing.js";

/** Whether the upstream still offers a field that the tool, by its own default selection, no longer asks for. */
function isStillOffered({ tool, path = [] }: Site, built: BuiltTool | undefined, old: Member | undefined): boolean {
  const [whole, name] = [built?.operation.tool.output, path.at(-1)];
  if (!built || !old || !whole || whole === tool.output || tool.result_shape || typeof name !== "string") return false;
  const objectsIn = (schema: Schema, table: SchemaTable) =>
    placeOf(schema, table)
      .at(path.slice(0, -1))
      .facets.flatMap(({ properties }) => (properties ? [properties] : []));
  // In a union, look only at the members that used to have the field.
  const members = objectsIn(old[0].output ?? {}, old[1].schemas)
    .filter((fields) => Object.hasOwn(fields, name))
    .flatMap((fields) => own(fields, "__typename")?.enum ?? [])
    .map((member) => own(built.table, String(member))?.properties ?? {});
  const objects = members.length > 0 ? members : objectsIn(whole, built.table);
  return objects.length > 0 && objects.every((fields) => Object.hasOwn(fields, name));
}

/** Adds to removals what the build knows of them, and the catalog does not. */
export function explain(changes: readonly Change[], before: Catalog, { apis, catalog }: Build): Change[] {
  const earlier = pairTools(before, catalog);
  const builtTools = new Map(apis.flatMap((api) => api.builtTools.map((one) => [one.tool, one])));
  const skipped = new Map(
    apis.flatMap(({ api, skipped }) => skipped.map(({ operation, reason }) => [`${api.name} ${operation}`, reason])),
  );
  return changes.map((change) => {
    const { rule, sites, text } = change;
    if (
      rule === "result-field-removed" &&
      sites.some((site) => isStillOffered(site, builtTools.get(site.tool), earlier.get(site.tool)))
    ) {
      return { ...change, rule: "field-deselected", text: "is no longer selected by default, perhaps as deprecated" };
    }
    const reason = rule === "tool-removed" && skipped.get(`${sites[0]?.tool.api} ${sites[0]?.tool.operation}`);
    return reason ? { ...change, text: `${text} ${reason.message}`, at: reason.at } : change;
  });
}
