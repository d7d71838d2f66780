export const textFlag = (describe: string) => ({ type: "string", requiresArg: true, describe }) as const;

export const numberFlag = (describe: string) => ({ type: "number", requiresArg: true, describe }) as const;

export const REPORT_FLAGS = {
  format: { choices: ["text", "json"], default: "text" },
  reveal: { type: "boolean", describe: "Show sensitive values" },
} as const;
