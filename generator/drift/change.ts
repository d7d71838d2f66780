import type { Tool } from "../../runtime/contract/index.js";
import type { Step } from "../../runtime/util/path.js";
import { clip } from "../../runtime/util/text.js";
import type { RuleId } from "../config/drift-rules.js";
import type { Location } from "../support/problems.js";

/** A tool that a change touches, and the field at which it does. */
export interface Site {
  tool: Tool;
  path?: readonly Step[];
}

/** What was found, before it is judged. Those that differ only in their sites become one finding. */
export interface Change {
  rule: RuleId;
  /** What the sites' paths lead to, such as `argument`. */
  subject?: string;
  /** A sentence, or with a subject, the rest of one. */
  text: string;
  /** Tells apart the same change to different fields. */
  label?: string;
  before?: unknown;
  after?: unknown;
  sites: readonly Site[];
  api?: string;
  at?: Location;
  /** Overrides that mend it. */
  fix?: string;
}

/** A change whose caller knows which tool it is about. */
export type Unsited = Omit<Change, "sites">;

export const about = (tool: Tool, changes: readonly Unsited[]): Change[] =>
  changes.map((change) => ({ ...change, sites: [{ tool }] }));

/** A breaking change to how a tool goes on the wire, if there is one. */
export const wireChange = (what: string, before: string | undefined, after: string | undefined): Unsited[] =>
  before === after
    ? []
    : [{ rule: "wire-changed", text: `${what} changed from ${before} to ${after}.`, before, after }];

/** The step to any value of a map. */
export const ANY_KEY = "*";

export const show = (value: unknown): string => (value === undefined ? "none" : clip(JSON.stringify(value), 200));

export const fromTo = (before: unknown, after: unknown): string => `from ${show(before)} to ${show(after)}`;

/** How one text became another, without the long start and end that they share. */
export function textChange(before: string | undefined, after: string | undefined): string {
  if (!before || !after) return fromTo(before, after);
  const [old, now] = [before.split(" "), after.split(" ")];
  const most = Math.min(old.length, now.length);
  let [start, end] = [0, 0];
  while (start < most && old[start] === now[start]) start++;
  while (start + end < most && old.at(-1 - end) === now.at(-1 - end)) end++;
  const [skipStart, skipEnd] = [start, end].map((shared) => (shared > 8 ? shared - 4 : 0)) as [number, number];
  const excerpt = (words: string[]): string => {
    const middle = words.slice(skipStart, words.length - skipEnd).join(" ");
    return JSON.stringify(`${skipStart ? "… " : ""}${clip(middle, 600)}${skipEnd ? " …" : ""}`);
  };
  return `from ${excerpt(old)} to ${excerpt(now)}`;
}
