import { groupBy, unique } from "../support/util.js";
import { asSentence } from "./prose.js";

// Some providers have refused longer descriptions, and a model pays for each on every turn.
const MAX_DESCRIPTION = 1024;
const WARNING =
  /\b(warning|caution|important|irreversibl[ey]|permanent(ly)?|cannot be (undone|reversed|recovered)|deprecated)\b/i;

const RIGHTS = String.raw`.{0,80}\b(admin\w*|owners?|access|permissions?|JWT|authentication)\b`;

/** Sentences that sound as if they were for whoever chooses the credential or writes the request by hand. */
const PLUMBING = new RegExp(
  [
    String.raw`\b(tokens?|keys?|apps?)\b.{0,80}\b(needs?|requires?|must (have|use|be granted))\b.{0,120}\bscopes?\b`,
    "` (oauth )?scopes? (is|are|instead|to)\\b",
    String.raw`^(required |oauth ?2? )+scopes?\b`,
    String.raw`(\bmust (be|have|use)|^anyone with)\b${RIGHTS}.{0,100}\b(use|access) this endpoint\.?\s*$`,
    String.raw`^(to use this endpoint, )?(the )?authenticated users? must (be|have)\b${RIGHTS}[^:]*$`,
    String.raw`\b(supports|following|custom)\b.{0,30}\bmedia types\b`,
    "^- `(application|text)/",
  ].join("|"),
  "i",
);

const MAY_HAVE_PLUMBING = /scope|media type|application\/|text\/|s(?:e|s) this endpoint|authenticated users? must/i;

const PIECE = /(?<![^\n])- [^\n]*\n*|(?!$)[^\n]*?(?:[.!?] |[。！？]|\n+|$)/g;

/** A list item or a code block is one piece; other text is a piece for each sentence. */
function piecesOf(text: string): string[] {
  return text.split(/(```[^`]*```\n*)/).flatMap((part, index) => {
    if (index % 2 === 1) return part;
    return part.match(PIECE) ?? [];
  });
}

/** How many operations must have a sentence before it is taken to say nothing of any one of them. */
const MANY = 5;

/** A sentence without the names in its code spans, since each operation may name a scope of its own. */
const templateOf = (piece: string): string => piece.replace(/`[^`]*`/g, "``").trim();

const isPlumbing = (piece: string): boolean =>
  MAY_HAVE_PLUMBING.test(piece) && !WARNING.test(piece) && PLUMBING.test(piece.slice(0, 400));

/** The sentences about credentials and media types that many of an API's descriptions repeat. */
export function boilerplateIn(descriptions: readonly string[]): Set<string> {
  const found = descriptions
    .filter((text) => MAY_HAVE_PLUMBING.test(text))
    .flatMap((text) => unique(piecesOf(text).filter(isPlumbing).map(templateOf)));
  return new Set([...groupBy(found, (one) => one)].flatMap(([one, uses]) => (uses.length >= MANY ? one : [])));
}

/** The text's opening and its warnings, without boilerplate and within the limit. */
function abridge(text: string, boilerplate?: ReadonlySet<string>): string {
  if (text.length <= MAX_DESCRIPTION && !(boilerplate?.size && MAY_HAVE_PLUMBING.test(text))) return text;
  const pieces = piecesOf(text).filter((piece, index) => index === 0 || !boilerplate?.has(templateOf(piece)));
  const rest = pieces.join("");
  if (rest.length <= MAX_DESCRIPTION) return rest.trim();
  const kept = new Set<number>();
  let room = MAX_DESCRIPTION;
  const keep = (piece: string, index: number): boolean => {
    if (kept.has(index)) return true;
    if (piece.length > room) return false;
    room -= piece.length;
    kept.add(index);
    return true;
  };
  if (!keep(pieces[0] ?? "", 0)) return `${text.slice(0, MAX_DESCRIPTION - 1).replace(/[\ud800-\udbff]$/, "")}…`;
  for (const [index, piece] of pieces.entries()) if (WARNING.test(piece)) keep(piece, index);
  pieces.every(keep);
  return pieces
    .filter((_, index) => kept.has(index))
    .join("")
    .trim();
}

/** The words that carry a phrase's meaning, without their endings. */
const stems = (text: string): string[] =>
  (text.toLowerCase().match(/[a-z0-9]+|[^\0-\u00ff]/g) ?? [])
    .filter((word) => !/^(an?|the|for|of)$/.test(word))
    .map((word) => word.replace(/(ing|ies|es|[sey])$/, ""));

/** A tool's description from a summary and a longer text, whose first sentence often says the summary again. */
export function describe(
  summary: string,
  text: string,
  fallback: string,
  boilerplate?: ReadonlySet<string>,
): { description: string; details?: string } {
  const start = text.slice(0, Math.max(200, summary.length * 2));
  const end = start.search(/[.\n]\s/);
  const opening = (end === -1 ? start : start.slice(0, end)).toLowerCase();
  const repeats = text.startsWith(summary) || stems(summary).every((stem) => opening.includes(stem));
  const whole = (text && !repeats ? `${asSentence(summary)} ${text}` : text || summary) || fallback;
  const description = abridge(whole, boilerplate);
  return description === whole ? { description } : { description, details: whole };
}
