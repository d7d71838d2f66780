import { randomUUID } from "node:crypto";
import { mapMembers } from "../../util/values.js";

// The SDK reads and writes plain JSON, so integers beyond 2^53 pass through it as text.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

export const markBigints = (value: unknown): unknown =>
  typeof value === "bigint" ? `${MARK}${value}` : mapMembers(value, markBigints);

export const withBareBigints = (json: string): string => json.replace(MARKED, "$1");
