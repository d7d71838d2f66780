import type { Command } from "./command.js";

export const DOOR_COMMANDS: readonly Command[] = [];
