export type Param = string | number | Uint8Array | null;

/** Runs SQL that both databases understand, with parameters written `$1`. */
export interface Sql {
  all<Row>(sql: string, params?: readonly Param[]): Promise<Row[]>;
  /** Gives the number of rows that changed. */
  run(sql: string, params?: readonly Param[]): Promise<number>;
  /** The store's clock in milliseconds, which all replicas share. */
  now(): Promise<number>;
}

export interface TransactionOptions {
  /** Transactions with the same lock run one at a time, across all processes. */
  lock?: string;
  /** The commit survives a power cut, not only the death of the process. */
  durable?: boolean;
}

/** A statement that nothing is waiting for. */
export interface Entry {
  sql: string;
  params(): readonly Param[];
  /** What `lookUp` finds it by. */
  key: string | null;
  bytes: number;
}

export interface Database extends Sql {
  /** All that the dialects do not share: the column type for bytes, and a query with a row if the table `$1` exists. */
  readonly dialect: { bytes: string; findTable: string };
  /** `work` may await nothing but `tx`. */
  transaction<T>(options: TransactionOptions, work: (tx: Sql) => Promise<T>): Promise<T>;
  /** As `run`, but in a burst it may be committed a moment later, with others. This process sees it at once. */
  append(entry: Entry): Promise<void>;
  /** As `all`, for a query that can see only the entries with this key, and so need not wait for the rest. */
  lookUp<Row>(key: string, sql: string, params: readonly Param[]): Promise<Row[]>;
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

/** `$1, $2, $3` */
export const placeholders = (count: number): string =>
  Array.from({ length: count }, (_, at) => `$${at + 1}`).join(", ");
