import type { Paging } from "./tool.js";

/** The reply shows whether there are more pages, but the argument that leads to them is hidden. */
export const onlyTellsOfMore = ({ param, next, more }: Paging): boolean =>
  param === undefined && next === undefined && more !== undefined;

/** Whether an argument counts items rather than pages. */
export const isOffset = (name: string): boolean => /offset|skip|^start(_?(at|index))?$/i.test(name);

const POSITION =
  /^(?:next|start|starting|search)?(?:page|paging|pagination)?(?:page(?:number|no|index)?|offset|skip|skiptoken|cursor|marker|bookmark|page(?:info|key)|scrollid|lastevaluatedkey|after(?:id)?|before(?:id)?|continue|continuation(?:token)?|start(?:at|index|key)?|(?:max|since|last)id)$|^(?:next|nextpage|page|paging|pagination|start)token$/;

/** Whether a query key says where a page starts, as `$skiptoken` and `page[cursor]` do. */
export const isPositionKey = (key: string): boolean =>
  /^\$?[\w.[\]-]+$/.test(key) && POSITION.test(key.toLowerCase().replace(/[^a-z\d]/g, ""));
