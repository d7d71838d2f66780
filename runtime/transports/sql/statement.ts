import type { Answer, Attempt, Reply } from "../../contract/transport.js";
import { TooManyValues, ValueBudget } from "../../net/values.js";
import { setOwn } from "../../util/json.js";
import { jsonBytes } from "../../util/values.js";

/** One statement, ready to run in a transaction of its own. */
export interface Statement {
  text: string;
  /** JSON, bigints and Buffers. */
  values: readonly unknown[];
  readOnly: boolean;
  maxRows: number;
  maxBytes: number;
}

export interface Engine {
  /** It never rejects. */
  run(statement: Statement, attempt: Pick<Attempt, "signal" | "timeoutMs" | "mayBegin">): Promise<Reply>;
  close(): Promise<void>;
}

/** Gathers a statement's rows up to its limits. */
export class Rows {
  readonly #rows: (readonly unknown[])[] = [];
  readonly #budget = new ValueBudget();
  #room: number;
  #isCut = false;

  constructor(private readonly statement: Statement) {
    this.#room = statement.maxBytes;
  }

  /** Builds a part of the next row, within the limit on values. Past it, that row and all later ones are left out. */
  build(make: (budget: ValueBudget) => unknown): unknown {
    try {
      return this.#isCut ? null : make(this.#budget);
    } catch (error) {
      if (!(error instanceof TooManyValues)) throw error;
      this.#isCut = true;
      return null;
    }
  }

  /** False once no more are kept. */
  add(row: readonly unknown[]): boolean {
    this.#isCut ||= this.#rows.length === this.statement.maxRows;
    this.build((budget) => budget.spend(1 + row.length));
    if (!this.#isCut) this.#room -= jsonBytes(row);
    this.#isCut ||= this.#room < 0;
    if (!this.#isCut) this.#rows.push(row);
    return !this.#isCut;
  }

  /** The rows, or for a statement that has no columns, how many it changed. */
  answer(columns: readonly string[], changed: number): Answer {
    if (columns.length === 0) return { ok: true, status: "OK", data: { changed } };
    const keys = distinct(columns);
    const data = this.#rows.map((row) => {
      const record: Record<string, unknown> = {};
      for (const [index, key] of keys.entries()) setOwn(record, key, row[index]);
      return record;
    });
    if (!this.#isCut) return { ok: true, status: "OK", data };
    const advice = this.statement.readOnly ? "Ask for less to see the others." : "The whole write was applied.";
    return { ok: true, status: "OK", data, errors: [`These are only the first ${data.length} rows. ${advice}`] };
  }
}

/** A join may give two columns one name. */
function distinct(columns: readonly string[]): string[] {
  const taken = new Set(columns);
  return columns.map((name, index) => {
    if (columns.indexOf(name) === index) return name;
    let number = 2;
    while (taken.has(`${name}_${number}`)) number++;
    taken.add(`${name}_${number}`);
    return `${name}_${number}`;
  });
}
