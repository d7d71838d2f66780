export type { ReviewHook } from "../providers/dispatcher.js";
export { type ChatModelOptions, chatModel, modelFromEnv } from "./chat-model.js";
export type { AssistantMessage, Message, Model, ModelRequest } from "./model.js";
export { type AgentEvent, type AgentOptions, type AgentResult, runAgent } from "./run.js";
export { summarizeWith } from "./summarize.js";
