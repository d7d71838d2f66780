import type { CallResult } from "../../contract/result.js";
import { clip } from "../../util/text.js";
import { canonical } from "../../util/values.js";
import type { ScriptRequest } from "./sandbox/messages.js";

const MAX_NOTES = 10;
const MAX_NOTE_LENGTH = 300;

/** What the calls' results said beside their data. A script sees only the data, so its caller is told the rest. */
export class Notes {
  readonly #notes = new Set<string>();
  /** The tool of each next page that the script has not asked for, by that call. */
  readonly #unread = new Map<string, string>();
  readonly #made = new Set<string>();

  add({ tool, args, paged }: ScriptRequest, result: CallResult, isWrite: boolean): void {
    if (!result.ok) {
      if (isWrite) this.#note(tool, `A call failed (${result.error.code}). ${result.error.message}`);
      return;
    }
    const { errors = [], unfinished, fallback, status, next_page } = result;
    for (const error of errors) this.#note(tool, error);
    if (unfinished) this.#note(tool, unfinished);
    if (fallback) this.#note(tool, `Its data is a stand-in. ${fallback.reason}`);
    if (status) this.#note(tool, `Its reply had the status ${status}.`);
    if (paged) return;
    this.#made.add(canonical([tool, JSON.parse(args)]));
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
    const notes = [...paging, ...this.#notes];
    const more = notes.length - MAX_NOTES;
    return more > 0 ? [...notes.slice(0, MAX_NOTES), `There are ${more} more notes.`] : notes;
  }
}
