import { chat } from "./chat.js";
import type { Command } from "./command.js";
import { evaluate } from "./eval.js";
import { replay } from "./replay.js";

export const MODEL_COMMANDS: readonly Command[] = [chat, replay, evaluate];
