import type { ProtocolData } from "./binding.js";
import type { AuthChoices, Credential } from "./credentials.js";
import type { SchemaTable } from "./schema/schema.js";

export type * from "./credentials.js";

export interface Api {
  name: string;
  /** The API whose spec it shares. */
  spec?: string;
  /** The start of its environment variables: `REACH_SHOP`, as in `REACH_SHOP_URL`. */
  env_prefix: string;
  base_url?: string;
  /** The path of a spec's relative server. It follows a base URL that has no path of its own. */
  base_path?: string;
  /** Where its tools have several protocols: the only one whose address `REACH_NAME_URL` is. */
  url_for?: string;
  /** Every origin that a spec has named and the user has accepted, by generating or in the overrides. */
  origins?: readonly string[];
  headers?: Readonly<Record<string, string>>;
  /** PEM files, relative to the working directory. */
  tls?: { ca?: string; cert?: string; key?: string };
  /** It is sent `traceparent` and `tracestate`. */
  propagate_trace?: boolean;
  credentials?: Readonly<Record<string, Credential>>;
  /** For tools without an `auth` of their own. Default: nothing is sent. */
  auth?: AuthChoices;
  protocols?: ProtocolData;
  schemas: SchemaTable;
}
