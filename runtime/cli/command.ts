import { commandsWith, type Values } from "../util/command.js";

export const DEFAULT_FROM = "generated";

const GLOBAL_FLAGS = {
  from: { default: DEFAULT_FROM, describe: "The folder that reach-gen wrote" },
  context: { describe: "Who calls, as JSON. Default: you, with no roles" },
  config: { describe: "Options for createReach. Default: reach.config.ts" },
} as const;

export type GlobalFlags = Values<typeof GLOBAL_FLAGS>;

export const defineCommand = commandsWith(GLOBAL_FLAGS);

export const REPORT_FLAGS = {
  tenant: { describe: "Only this tenant" },
  format: { choices: ["text", "json"], default: "text" },
  reveal: { type: "boolean", describe: "Show sensitive values" },
} as const;
