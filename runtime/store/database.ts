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

export interface Database extends Sql {
  /** All that the dialects do not share: the column type for bytes, and a query with a row if the table `$1` exists. */
  readonly dialect: { bytes: string; findTable: string };
  /** `work` may await nothing but `tx`. */
  transaction<T>(options: TransactionOptions, work: (tx: Sql) => Promise<T>): Promise<T>;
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
