// A call's arguments as they will be sent, each with a label that a person can read.
import { html } from "hono/html";
import { callerWord } from "../../../contract/argument-rules.js";
import type { ArgumentRule } from "../../../contract/index.js";
import { BYTES_HINT } from "../../../contract/schema/bytes.js";
import { decodeBytes } from "../../../contract/schema/decode-bytes.js";
import { type Place, placeOf } from "../../../contract/schema/place.js";
import type { Entry } from "../../../core/registry.js";
import { MASK } from "../../../core/secrets/mask.js";
import { revealHidden } from "../../../util/display.js";
import { hasMembers, isRecord, own } from "../../../util/json.js";
import { formatPath } from "../../../util/path.js";
import { head } from "../../../util/text.js";
import type { Html } from "./parts.js";
import { brief, labelOf } from "./words.js";

export interface Argument {
  label: string;
  /** In the operation's own names. */
  path: string;
  description?: string;
  text: string;
  remarks: string[];
}

/** How much one page or card may show. It is used up as arguments are shown. */
export class Room {
  isExceeded = false;

  static inList = (): Room => new Room(30, 2000);
  static onPage = (): Room => new Room(1000, 100_000);

  private constructor(
    private rows: number,
    private characters: number,
  ) {}

  /** As much of the text as fits, or undefined once there is no row left. */
  take(text: string): string | undefined {
    const shown = this.rows-- > 0 ? head(text, Math.max(this.characters, 100)) : undefined;
    this.characters -= shown?.length ?? 0;
    this.isExceeded ||= shown !== text;
    return shown;
  }
}

interface Spot {
  path: (string | number)[];
  labels: string[];
  place?: Place;
  rule?: ArgumentRule;
  description?: string;
  isPinned?: boolean;
}

/** Each single value in the arguments. Without the tool, the labels are the bare names. */
export function* argumentsOf(entry: Entry | undefined, args: unknown): Generator<Argument> {
  const root = entry && placeOf(entry.input, entry.api.schemas);

  function within(spot: Spot, key: string | number): Spot {
    const { path, labels, place, rule } = spot;
    if (typeof key === "number") {
      const numbered = [...labels.slice(0, -1), `${labels.at(-1) ?? "Item"} ${key + 1}`];
      return { ...spot, path: [...path, key], labels: numbered, place: place?.child(key), description: undefined };
    }
    const inner = own(rule?.fields, key);
    const name = inner?.name ?? key;
    const holder = inner?.lifted ? root : place;
    const child = inner?.schema && entry ? placeOf(inner.schema, entry.api.schemas) : holder?.child(name);
    // A name that the model made up is shown exactly.
    const label = inner || holder?.fields.has(name) ? labelOf(name) : name;
    return {
      path: [...path, key],
      labels: inner?.lifted ? [label] : [...labels, label],
      place: child,
      rule: inner,
      description: [...(child?.schemas ?? []), ...(child?.facets ?? [])].find((each) => each.description)?.description,
      isPinned: spot.isPinned || inner?.value !== undefined || inner?.from !== undefined,
    };
  }

  function* visit(value: unknown, spot: Spot): Generator<Argument> {
    const members = hasMembers(value) ? Object.entries(value) : [];
    for (const [key, member] of members) yield* visit(member, within(spot, Array.isArray(value) ? Number(key) : key));
    if (members.length > 0 || spot.path.length === 0) return;
    const { text, remark } = textOf(value, spot);
    yield {
      label: spot.labels.join(" › "),
      path: formatPath(spot.path),
      description: spot.description?.replace(BYTES_HINT, "").trim(),
      text: revealHidden(text),
      remarks: [remark, spot.isPinned && "Set by the application"].filter((each) => typeof each === "string"),
    };
  }
  yield* visit(args, { path: [], labels: [], place: root, rule: { fields: entry?.tool.arguments } });
}

function textOf(value: unknown, { place, rule, path, description = "" }: Spot): { text: string; remark?: string } {
  const word = callerWord(rule, value);
  if (word !== value) return { text: String(word), remark: `Sent as ${brief(JSON.stringify(value))}` };
  if (value === "") return { text: "", remark: "An empty text" };
  if (value === null) return { text: "null", remark: "No value" };
  if (typeof value !== "string") return { text: JSON.stringify(value) };
  if (value === MASK) return { text: value, remark: "A secret" };
  const isBytes = place?.isBytes || path.at(-1) === "base64";
  // Many specs ask for base64 only in words, and then the model writes it. That is a guess, so both forms are shown.
  const decoded = isBytes || /base[ -]?64/i.test(description) ? decodeBytes(value) : value;
  if (isRecord(decoded)) return { text: value, remark: isBytes ? "Bytes that are no text, in base64" : undefined };
  if (decoded === value) return { text: value };
  return { text: decoded, remark: isBytes ? "Sent as base64" : `Sent as base64: ${brief(value, 60)}` };
}

export function argumentList(entry: Entry | undefined, args: unknown, room: Room): Html {
  const rows: Html[] = [];
  for (const { label, path, description, text, remarks } of argumentsOf(entry, args)) {
    const shown = room.take(text);
    if (shown === undefined) {
      rows.push(html`<div><dt>More</dt><dd><mark>Further arguments are not shown here.</mark></dd></div>`);
      break;
    }
    rows.push(html`<div>
      <dt title="${brief(path, 200)}">${brief(label, 200)}${description && html`<small>${brief(description, 140)}</small>`}</dt>
      <dd><span class="value">${shown}</span>${shown !== text && html`<mark>Cut here</mark>`}${remarks.map((each) => html`<small>${each}</small>`)}</dd>
    </div>`);
  }
  return rows.length > 0 ? html`<dl class="arguments">${rows}</dl>` : html`<p class="quiet">It has no arguments.</p>`;
}
