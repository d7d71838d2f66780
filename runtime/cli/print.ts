import { once } from "node:events";
import { formatJson, plain } from "../util/display.js";
import { clip } from "../util/text.js";

/** Writes to stdout, and waits while its reader is behind. */
export async function print(text: string): Promise<void> {
  if (process.stdout.destroyed || process.stdout.write(`${text}\n`)) return;
  await once(process.stdout, "drain").catch(() => {});
}

export const printJson = (value: unknown): Promise<void> => print(formatJson(value));

/** A JSON array with an item on each line, which is never held whole as text. */
export async function printJsonArray(items: Iterable<unknown> | AsyncIterable<unknown>): Promise<void> {
  let previous: string | undefined;
  await print("[");
  for await (const item of items) {
    if (previous !== undefined) await print(`${previous},`);
    previous = JSON.stringify(item);
  }
  await print(previous === undefined ? "]" : `${previous}\n]`);
}

export type Cell = string | number | undefined;

/** As much of a description or of JSON as a table's last column holds. */
export const briefly = (text = ""): string => clip(text.split("\n", 1)[0] ?? "", 80);

export function formatTable(rows: readonly (readonly Cell[])[]): string {
  const cells = rows.map((row) => row.map((cell) => plain(String(cell ?? "-"))));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return cells
    .map((row) =>
      row
        .map((cell, at) => cell.padEnd(widths[at] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}

export const callerName = ({ tenant_id, user_id }: { tenant_id?: string; user_id?: string }): string =>
  `${tenant_id ? `${tenant_id}/` : ""}${user_id ?? "anonymous"}`;
