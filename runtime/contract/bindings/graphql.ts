/** Where a mutation's own result says that it failed. */
export interface Payload {
  /** Fields that are empty or null unless it failed. */
  errors?: readonly string[];
  /** A field that is false if it failed. */
  success?: string;
  /** The members of a union that stand for a failure. */
  error_types?: readonly string[];
}

/** A GraphQL operation. The operation's arguments are its variables. */
export interface GraphqlBinding {
  protocol: "graphql";
  document: string;
  /** The root field whose value is the result. Without it, the result is the whole of `data`. */
  field?: string;
  /** Sent when the caller gives no size: `last` when paging backward, and otherwise `first`. */
  page_size?: { first: number; last?: number };
  /** Paths of the `@oneOf` inputs that overrides put together, and that no schema has therefore checked. */
  one_of?: readonly string[];
  /** The field behind each alias that only keeps two fragments from clashing. */
  aliases?: Readonly<Record<string, string>>;
  /** Paths of the connections inside the result, of which only the first page is fetched. */
  nested_pages?: readonly string[];
  /** By root field. */
  payloads?: Readonly<Record<string, Payload>>;
}
