import { isRecord } from "../../util/json.js";
import { isHeaderText } from "../headers.js";
import { refuse, verbatim } from "./styles.js";

export interface Content {
  bytes: Buffer;
  filename?: string;
  contentType?: string;
}

const UPLOAD_KEYS = new Set(["text", "base64", "filename", "content_type"]);

export function isUpload(value: unknown): boolean {
  if (!isRecord(value)) return typeof value === "string";
  return Object.keys(value).every((key) => UPLOAD_KEYS.has(key)) && ("text" in value || "base64" in value);
}

export function readUpload(value: unknown): Content {
  const { text, base64, filename, content_type } = isRecord(value)
    ? value
    : ({ text: value } as Record<string, unknown>);
  let bytes: Buffer;
  if (typeof text === "string" && base64 === undefined) bytes = Buffer.from(verbatim(text));
  else if (typeof base64 === "string" && text === undefined) bytes = decodeBase64(base64);
  else refuse('must be text, or an object with exactly one of "text" and "base64".');

  const contentType = typeof content_type === "string" ? content_type : undefined;
  if (contentType !== undefined && !(/^[\w.+-]+\/[\w.+-]+ *(?:;|$)/.test(contentType) && isHeaderText(contentType))) {
    refuse('has a content_type that is not a media type such as "image/png".');
  }
  return { bytes, contentType, filename: typeof filename === "string" ? safeFilename(filename) : undefined };
}

/** Node skips whatever is not base64, which would upload a damaged file without a word. */
function decodeBase64(text: string): Buffer {
  const compact = text.replace(/[\r\n]/g, "");
  const bytes = Buffer.from(compact, "base64");
  const digits = compact.replace(/={1,2}$/, "");
  const badPadding = digits.length < compact.length && compact.length % 4 !== 0;
  if (badPadding || digits.length % 4 === 1 || /[^\w+/-]/.test(digits)) {
    refuse('has a "base64" that is not valid base64. Give plain text as "text".');
  }
  return bytes;
}

/** A careless server would store `../../x` outside its folder. */
function safeFilename(filename: string): string {
  const name = verbatim(filename).split(/[/\\]/).at(-1) ?? "";
  if (/^\.{0,2}$|\p{Cc}/u.test(name)) refuse('has a filename that is not a plain name such as "report.pdf".');
  return name;
}
