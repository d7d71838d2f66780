import type { Command } from "./command.js";

export const MODEL_COMMANDS: readonly Command[] = [];
