import type { SqlBinding } from "../../../runtime/contract/bindings/sql.js";
import { possibleTypes } from "../../../runtime/contract/schema/place.js";
import { type Scanned, scanSql } from "../../../runtime/transports/sql/scan.js";
import { own } from "../../../runtime/util/json.js";
import { weigh } from "../../model/effects/evidence.js";
import { buildInput } from "../../model/http/input.js";
import { defined, unlessEmpty } from "../../support/util.js";
import { type Bound, type Declared, namedFields, slotsOf } from "./declared.js";
import type { Declaration } from "./schema.js";

export function bindSql({ query, max_rows }: Declaration<"sql">, declared: Declared): Bound {
  // Which database it is for is known only at run time, so it has to suit one of them.
  const postgres = scanSql(query, "postgres");
  const sqlite = scanSql(query, "sqlite");
  const fields = declared.body.flat?.fields ?? {};
  const fits = ({ names, fault }: Scanned): boolean =>
    !fault && names.length === Object.keys(fields).length && names.every((name) => own(fields, name));
  const { names, members, fault } = fits(sqlite) ? sqlite : postgres;
  if (fault) declared.fail(fault, "query");
  const flat = namedFields(declared, names, "query");
  const list = members?.find((name) => possibleTypes(own(fields, name) ?? {}, declared.table).includes("array"));
  if (list !== undefined) {
    declared.fail(
      `IN would take the list :${list} for one value. For SQLite, write IN (SELECT value FROM json_each(:${list})). ` +
        `For PostgreSQL, write = ANY(:${list}), or <> ALL(:${list}) for NOT IN.`,
      "query",
    );
  }
  const { input, choices } = buildInput([], declared.body);
  const slots = unlessEmpty(slotsOf(flat, declared.table));
  const binding = defined<SqlBinding>({ protocol: "sql", query: query.trim(), slots, max_rows });
  return { operation: query.trim().replace(/\s+/g, " "), tool: { ...weigh(), input, choices, binding } };
}
