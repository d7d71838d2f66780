import type { Catalog, Effect, Schema, SchemaTable, Tool } from "../../runtime/contract/index.js";
import { DEFAULT_MAX_INPUT_BYTES } from "../../runtime/contract/schema/fold.js";
import { directRefs } from "../../runtime/contract/schema/standalone.js";
import { accessTo, approvalOf } from "../../runtime/core/policy/access.js";
import type { Build } from "../build/build.js";
import type { BuiltApi } from "../build/build-api.js";
import { formatProblem, printable } from "../support/problems.js";
import { counted, grouped, memoised, sample } from "../support/util.js";
import { ambiguityNotes } from "./ambiguities.js";

const BYTES_PER_TOKEN = 4.5;
/** Past this, tool definitions crowd out the conversation, and models choose worse. */
const MANY_TOKENS = 20_000;

/** What a model pays to see these tools. It stops counting where an input would be folded. */
function estimateTokens(tools: readonly Tool[], table: SchemaTable): number {
  const sizeOf = (schema: Schema) => {
    const json = JSON.stringify(schema);
    return { bytes: Buffer.byteLength(json), refs: json.includes('"$ref"') ? directRefs(schema) : [] };
  };
  const sizeOfNamed = memoised((name: string) => sizeOf(table[name] ?? {}));
  const bytes = tools.map(({ name, description, input, max_input_bytes: most = DEFAULT_MAX_INPUT_BYTES }) => {
    let { bytes: size, refs } = sizeOf(input);
    const used = new Set(refs);
    for (const next of used) {
      if (size >= most) break;
      size += sizeOfNamed(next).bytes;
      for (const inner of sizeOfNamed(next).refs) used.add(inner);
    }
    return Buffer.byteLength(name + description) + Math.min(size, most);
  });
  return Number((bytes.reduce((sum, size) => sum + size, 0) / BYTES_PER_TOKEN).toPrecision(2));
}

function table(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, column) => (column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0)))
      .join("  "),
  );
}

/** What the operator has yet to say about where an API's tools go. */
function addressNotes({ api, builtTools }: BuiltApi): string[] {
  const { name, base_url, url_for } = api;
  const variable = `${api.env_prefix}_URL`;
  const protocols = new Set(
    builtTools.filter(({ operation }) => !operation.server).map(({ tool }) => tool.binding.protocol),
  );
  const notes: string[] = [];
  if (protocols.delete("sql")) notes.push(`${name} needs a database when it is called: set ${variable}.`);
  protocols.delete("command");
  if (protocols.size > 0 && base_url === undefined && !api.protocols?.mcp)
    notes.push(`${name} has no server address: set base_url in the overrides${url_for ? "" : `, or ${variable}`}.`);
  return notes;
}

/** Such a tool is denied to everyone, which a misspelt permission does without a word. */
function unusableNote({ tools, policy }: Catalog): string[] {
  const everyRole = { roles: Object.keys(policy.roles ?? {}) };
  const names = tools
    .filter((tool) => policy.roles && approvalOf(tool) !== "deny" && !accessTo(tool, policy, everyRole).allowed)
    .map((tool) => tool.name);
  return names.length === 0 ? [] : [`No role may use ${sample(names, 5)}. Check "permissions" and "resource_policy".`];
}

/** Tools per API and effect, their cost, and what was left out. */
export function summarise({ apis, catalog, unread }: Build): string[] {
  let totalTokens = 0;
  const rows = apis.map(({ api, builtTools, skipped, excluded }) => {
    const tools = builtTools.map(({ tool }) => tool);
    const withEffect = (effect: Effect): number => tools.filter((tool) => tool.effect === effect).length;
    const tokens = estimateTokens(tools, api.schemas);
    totalTokens += tokens;
    const counts = [
      tools.length,
      withEffect("read"),
      withEffect("write"),
      withEffect("destructive"),
      skipped.length,
      excluded,
    ];
    return [printable(api.name), ...counts.map(grouped), `~${grouped(tokens)}`];
  });
  const lines = table([["API", "tools", "read", "write", "destructive", "skipped", "excluded", "tokens"], ...rows]);

  for (const { api, skipped } of apis.filter((one) => one.skipped.length > 0)) {
    lines.push("", printable(`Skipped ${counted(skipped.length, "operation")} of ${api.name}:`));
    for (const { operation, reason } of skipped) {
      lines.push(
        `  ${printable(operation)}: ${reason.at.line === undefined ? printable(reason.message) : formatProblem(reason)}`,
      );
    }
  }
  if (unread.length > 0) {
    lines.push(
      "",
      `Did not read ${counted(unread.length, "file")}:`,
      ...unread.map((one) => `  ${formatProblem(one)}`),
    );
  }
  const notes = [...apis.flatMap(addressNotes), ...apis.flatMap(ambiguityNotes), ...unusableNote(catalog)].map(
    printable,
  );
  if (totalTokens > MANY_TOKENS)
    notes.push('That is many tokens to show a model at once. Narrow the tools with "include" in the overrides.');
  return notes.length > 0 ? [...lines, "", ...notes] : lines;
}
