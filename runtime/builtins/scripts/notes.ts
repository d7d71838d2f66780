import type { CallResult } from "../../contract/result.js";
import type { Entry } from "../../core/registry.js";
import type { Fields } from "../../util/json.js";
import { clip } from "../../util/text.js";
import { canonical } from "../../util/values.js";
import { looksFull, positionArgumentOf } from "./paging.js";
import type { ScriptRequest } from "./sandbox/messages.js";

const MAX_NOTES = 10;
const MAX_NOTE_LENGTH = 300;

/** What the calls' results said beside their data. A script sees only the data, so its caller is told the rest. */
export class Notes {
  readonly #notes = new Set<string>();
  /** The tool of each next page that the script has not asked for, by that call. */
  readonly #unread = new Map<string, string>();
  readonly #made = new Set<string>();
  /** The tools that have led to a next page, and so would again. */
  readonly #leading = new Set<string>();
  /** Those that gave a full page and nothing that leads on, each with the argument that might. */
  readonly #unsure = new Map<string, string>();

  add({ tool, args, paged }: ScriptRequest, result: CallResult, entry: Entry | undefined): void {
    if (!result.ok) {
      if (entry && entry.tool.effect !== "read")
        this.#note(tool, `A call failed (${result.error.code}). ${result.error.message}`);
      return;
    }
    const { errors = [], unfinished, fallback, status, next_page } = result;
    for (const error of errors) this.#note(tool, error);
    if (unfinished) this.#note(tool, unfinished);
    if (fallback) this.#note(tool, `Its data is a stand-in. ${fallback.reason}`);
    if (status) this.#note(tool, `Its reply had the status ${status}.`);
    const given = JSON.parse(args) as Fields;
    if (next_page) this.#leading.add(tool);
    else if (entry && !entry.tool.paging) {
      const position = positionArgumentOf(entry);
      // A script that gives the position goes through the pages itself.
      if (position && (paged || given[position] === undefined) && looksFull(entry, given, result.data))
        this.#unsure.set(tool, position);
    }
    if (paged) return;
    this.#made.add(canonical([tool, given]));
    if (next_page) this.#unread.set(canonical([tool, next_page]), tool);
  }

  #note(tool: string, text: string): void {
    this.#notes.add(clip(`${tool}: ${text}`, MAX_NOTE_LENGTH));
  }

  list(): string[] {
    const unread = [...this.#unread].filter(([call]) => !this.#made.has(call)).map(([, tool]) => tool);
    const paging = [...new Set(unread)].map(
      (tool) => `${tool}: The script read one page, and there may be more. pages(tools.${tool}, args) gives all.`,
    );
    const unsure = [...this.#unsure]
      .filter(([tool]) => !this.#leading.has(tool))
      .map(
        ([tool, position]) =>
          `${tool}: A page looked full, and its reply does not say if more follow, so pages() cannot tell. To be sure of all, give ${position} yourself until a page is empty.`,
      );
    const notes = [...paging, ...unsure, ...this.#notes];
    const more = notes.length - MAX_NOTES;
    return more > 0 ? [...notes.slice(0, MAX_NOTES), `There are ${more} more notes.`] : notes;
  }
}
