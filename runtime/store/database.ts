import type { Caller } from "../contract/caller.js";

export type Param = string | number | Uint8Array | null;

/** SQL that both databases understand. Parameters are written `$1`, and `$now` is the store's clock in milliseconds. */
export interface Statement {
  sql: string;
  params: readonly Param[];
}

/** Statements run in the order in which they are issued. Those issued without awaiting each other share a round trip. */
export interface Sql {
  all<Row>(sql: string, params?: readonly Param[]): Promise<Row[]>;
  /** Gives the number of rows that changed. */
  run(sql: string, params?: readonly Param[]): Promise<number>;
  /** `$now`, which all replicas share. */
  now(): Promise<number>;
}

export interface Transaction extends Sql {
  /** Adds a statement that travels with the next one that is awaited, or with the COMMIT. If it fails, so does all. */
  queue(sql: string, params?: readonly Param[]): void;
}

export interface WaitOptions {
  /** Ends every wait with a StoreError. */
  signal?: AbortSignal;
  /** On whose behalf. Where connections are short, one caller's many calls do not go before another's. */
  caller?: Caller;
}

export interface TransactionOptions extends WaitOptions {
  /** Transactions that share a lock run one at a time, across all processes. */
  locks?: readonly string[];
  /** No other transaction runs at the same time. */
  exclusive?: boolean;
  /** The commit survives a power cut, not only the death of the process. */
  durable?: boolean;
  /** Its statements may take minutes, as when a large table gets an index. */
  slow?: boolean;
}

export interface Database extends Sql {
  /** `bytes` is the column type for them, and `findTable` a query with a row if the table `$1` exists. */
  readonly dialect: { name: "sqlite" | "postgres"; bytes: string; findTable: string };
  /**
   * `work` may await nothing but `tx`. After a StoreError the transaction may have been committed, or may still be:
   * the reply to a COMMIT can be lost.
   */
  transaction<T>(options: TransactionOptions, work: (tx: Transaction) => Promise<T> | T): Promise<T>;
  /** Lends one connection, without a transaction: each statement stands alone. `work` may await nothing but `sql`. */
  read<T>(work: (sql: Sql) => Promise<T>, options?: WaitOptions): Promise<T>;
  /** Wipes what was deleted or overwritten from the files, where Reach has them in its hands. */
  scrub(): Promise<void>;
  close(): Promise<void>;
}

/** The store cannot be used. The message says why. */
export class StoreError extends Error {
  constructor(
    message: string,
    /** Waiting will not help: the key is wrong, or the store is from a newer release. */
    readonly permanent = false,
  ) {
    super(message);
  }
}

/** The store is up, and will not take this statement. */
export class StatementError extends StoreError {}

export const tooLate = (): StoreError => new StoreError("The store did not answer in time.");

/** `$1, $2, $3` */
export const placeholders = (count: number): string =>
  Array.from({ length: count }, (_, at) => `$${at + 1}`).join(", ");
