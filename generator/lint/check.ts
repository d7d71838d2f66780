import type { LintRule } from "../config/lint-rules.js";
import type { ApiOverrides, ToolOverrides } from "../config/schema.js";
import type { BuiltTool } from "../overrides/links.js";

/** One thing that makes a tool harder or less safe for a model to use. */
export interface Flaw {
  rule: LintRule;
  message: string;
  /** Keys for the tool's entry in the overrides. Text in angle brackets is for the user to write. */
  fix: ToolOverrides;
}

export type Check = (built: BuiltTool, overrides: ApiOverrides) => Flaw[];
