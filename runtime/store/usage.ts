import type { Usage } from "../contract/audit-record.js";
import { label, labelOrNull } from "./calls.js";
import type { Sql, Statement } from "./database.js";

const count = (tokens: number): number => Math.min(Math.max(Math.round(tokens) || 0, 0), 2 ** 31 - 1);

export const usageStatement = (id: string, at: number, usage: Usage): Statement => ({
  sql: "INSERT INTO reach_usage VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO NOTHING",
  params: [
    id,
    label(usage.trace_id),
    at,
    usage.model ? label(usage.model) : null,
    count(usage.input_tokens),
    count(usage.output_tokens),
    labelOrNull(usage.tenant_id),
  ],
});

export async function usageOf(sql: Sql, trace_id: string): Promise<(Usage & { time: string })[]> {
  const rows = await sql.all<Usage & { at: number }>("SELECT * FROM reach_usage WHERE trace_id = $1 ORDER BY at", [
    label(trace_id),
  ]);
  return rows.map(({ at, tenant_id, model, input_tokens, output_tokens }) => {
    return {
      trace_id,
      tenant_id: tenant_id ?? undefined,
      time: new Date(at).toISOString(),
      model: model ?? undefined,
      input_tokens,
      output_tokens,
    };
  });
}

export async function pruneUsage(sql: Sql, before: number): Promise<void> {
  await sql.run("DELETE FROM reach_usage WHERE at < $1", [before]);
}
