import type { XmlField, XmlTypes } from "./soap.js";

export type ParameterLocation = "path" | "query" | "header" | "cookie" | "querystring";

/** OpenAPI's styles, and `tabDelimited` for Swagger's `tsv`. */
export type ParameterStyle =
  | "simple"
  | "label"
  | "matrix"
  | "form"
  | "cookie"
  | "spaceDelimited"
  | "pipeDelimited"
  | "tabDelimited"
  | "deepObject";

/** How a value becomes text. An absent key has OpenAPI's default for its place. */
export interface Encoding {
  style?: ParameterStyle;
  explode?: boolean;
  allow_reserved?: true;
  /** Serialise the whole value as this media type instead of by style. */
  content_type?: string;
}

export interface HttpParameter extends Encoding {
  in: ParameterLocation;
  /** The name on the wire, where it is not the argument's. */
  name?: string;
  /** In a path: the value is several segments, so its slashes stay. */
  slashes?: true;
  /** In a path: the value stands between single quotes, so each of its own is doubled. */
  quoted?: true;
  /** As the `querystring`: only keys that say where a page starts. It carries those of a next link that no argument has. */
  position?: true;
}

export interface HttpBody {
  /** A concrete media type: JSON, a form, multipart, text, or anything else as raw bytes. */
  content_type: string;
  /** Send the body even when no argument fills it. */
  required?: true;
  /** The argument that is the whole body. Without it, each argument that is no parameter is a field of the body. */
  argument?: string;
  /** The wire names of fields that differ from their argument's. */
  renamed?: Readonly<Record<string, string>>;
  /** The argument that holds further fields of an open body. They may not repeat a name in `declared`. */
  extra?: { argument: string; declared: readonly string[] };
  /** Form and multipart fields that need more than the default, by wire name. A `file` is an Upload or a list of them. */
  encoding?: Readonly<Record<string, Encoding & { file?: true }>>;
  /** How the fields of an XML body are written. */
  xml?: { root: XmlField; types: XmlTypes };
}

export interface HttpBinding {
  protocol: "http";
  method: string;
  /** Begins with a slash, names parameters by their wire name as `{id}`, and may end in a fixed `?query`. */
  path: string;
  /** This operation's own base URL, absolute or relative to the API's. `REACH_NAME_URL` replaces an absolute one. */
  server?: string;
  /** By argument name. */
  parameters?: Readonly<Record<string, HttpParameter>>;
  body?: HttpBody;
  /** The Accept header, where the operation does not answer with `application/json`. */
  accept?: string;
  /** Statuses that are no failure here: their reply is data. */
  accept_status?: readonly number[];
  /** The reply's headers that a result carries, in lower case. Default: `RESULT_HEADERS`. */
  result_headers?: readonly string[];
}

/** They say where the thing that a call made, or the work that it began, can be found. */
export const RESULT_HEADERS: readonly string[] = ["location", "operation-location"];
