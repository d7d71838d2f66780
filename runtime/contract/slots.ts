import { own } from "../util/json.js";
import type { Slots } from "./index.js";
import type { Request } from "./transport.js";

/** What fills a named place in a query or a command line. Null where there is nothing. */
export function slotValue(slots: Slots | undefined, args: Request["args"], name: string): unknown {
  const given = own(args, name);
  return given === undefined ? (own(slots, name)?.default ?? null) : given;
}
