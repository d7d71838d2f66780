import type { CallResult } from "../../contract/result.js";

// A stored result has two views where its reply held secrets.

export function forModel(result: CallResult): CallResult {
  if (!result.ok || result.masked_data === undefined) return result;
  const { masked_data, ...rest } = result;
  return { ...rest, data: masked_data };
}

export function forCode(result: CallResult): CallResult {
  if (!result.ok || result.masked_data === undefined) return result;
  const { masked_data: _, ...whole } = result;
  return whole;
}
