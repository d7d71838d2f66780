import { chat } from "./chat.js";
import type { Command } from "./command.js";

export const MODEL_COMMANDS: readonly Command[] = [chat];
