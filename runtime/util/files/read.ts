import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import type { z } from "zod";
import { formatPath } from "../path.js";
import { messageOf } from "../text.js";

/** The text of an operator's file. Every error names the file. */
export function readText(file: string, maxMiB: number): string {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (stats === undefined || stats.isDirectory()) throw new Error(`There is no file ${file}.`);
  if (stats.size > maxMiB * 2 ** 20) throw new Error(`${file} is larger than ${maxMiB} MiB.`);
  const bytes = readFileSync(file);
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const text = new TextDecoder().decode(bytes);
  if (text.trim() === "") throw new Error(`${file} is empty.`);
  if (/^\s*```/.test(text)) throw new Error(`${file} begins with a Markdown code fence. Remove it.`);
  return text;
}

/** A JSON file that Reach wrote. `what` says which kind, for the error. */
export function readJson<T>(file: string, schema: z.ZodType<T>, what: string): T {
  const text = readText(file, 256);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may be sensitive.
    const position = /position (\d+)/.exec(messageOf(error))?.[1];
    const line = position ? `:${text.slice(0, Number(position)).split("\n").length}` : "";
    throw new Error(`${file}${line}: This is not valid JSON. It should be ${what}.`);
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [{ path, message }] = parsed.error.issues as [z.core.$ZodIssue];
  throw new Error(`${file}: This is not ${what}. ${formatPath(path) || "The whole"}: ${message}`);
}
