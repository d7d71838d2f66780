/** Worst first. */
export const LINT_LEVELS = ["error", "warning", "info"] as const;

/** Each rule's level, and the points of 100 that it costs a tool. */
export const LINT_RULES = {
  "description-missing": { level: "error", cost: 40 },
  "description-vague": { level: "warning", cost: 20 },
  "look-alike": { level: "warning", cost: 15 },
  "parameter-undescribed": { level: "warning", cost: 10 },
  "parameter-free-text": { level: "info", cost: 5 },
  "input-large": { level: "warning", cost: 15 },
  "result-large": { level: "warning", cost: 15 },
  "user-id-unguarded": { level: "error", cost: 30 },
  "bound-on-optional": { level: "error", cost: 30 },
  "key-misspelt": { level: "error", cost: 30 },
  "spec-invalid": { level: "warning", cost: 5 },
  "effect-may-be-read": { level: "info", cost: 0 },
  "effect-from-name": { level: "info", cost: 0 },
  "effect-disputed": { level: "info", cost: 0 },
  "operation-skipped": { level: "warning", cost: 0 },
  "spec-warning": { level: "warning", cost: 0 },
} as const satisfies Record<string, { level: (typeof LINT_LEVELS)[number]; cost: number }>;

export type LintRule = keyof typeof LINT_RULES;
