import { lineFinder } from "../../../runtime/util/files/positions.js";
import type { Location } from "../../support/problems.js";

// What can be told of a .proto file without its parser, which is slow to load and keeps no positions.

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g;
const blank = (text: string): string => text.replace(/[^\n]/g, " ");

/** The text with spaces for its comments, so that positions stay. */
export const withoutComments = (text: string): string =>
  text.replace(STRING_OR_COMMENT, (found) => (found.startsWith("/") ? blank(found) : found));

export interface Outline {
  package: string;
  imports: string[];
  hasService: boolean;
}

export function outlineOf(text: string): Outline {
  const code = withoutComments(text);
  return {
    package: /\bpackage\s+([\w.]+)/.exec(code)?.[1] ?? "",
    imports: [...code.matchAll(/\bimport\s*(?:public\s*)?["']([^"'\n]+)["']/g)].map(([, name = ""]) => name),
    // Look for methods too, so that a service whose first line is mistyped still gets a syntax error.
    hasService: /\bservice\s+\w+\s*\{|\brpc\s+\w+\s*\(/.test(code),
  };
}

/** Where the last of the patterns matches, when each is sought after the one before it. */
export function locateIn(file: string, text: string, patterns: readonly RegExp[]): Location {
  const code = withoutComments(text);
  let offset = 0;
  for (const pattern of patterns) {
    const search = new RegExp(pattern, "g");
    search.lastIndex = offset + Number(offset > 0);
    offset = search.exec(code)?.index ?? offset;
  }
  return { file, ...lineFinder(text)(offset) };
}

/** A pattern that matches just this text. */
export const literally = (text: string): string => text.replace(/[^\w]/g, (sign) => `\\${sign}`);
