export { type AnthropicResults, type AnthropicTool, anthropic } from "./anthropic.js";
export type { ReviewHook } from "./dispatcher.js";
export { type GeminiDeclaration, type GeminiResults, gemini } from "./gemini.js";
export {
  type ChatTool,
  type ChatToolMessage,
  openai,
  openaiResponses,
  type ResponsesOutput,
  type ResponsesTool,
} from "./openai.js";
export { withoutPlaceholders } from "./placeholders.js";
export { type AnsweredCall, type Defined, defineTools, type Provider, type ToolCall } from "./provider.js";
export type { ToolService } from "./service.js";
export { createToolkit, type Toolkit, type ToolkitOptions } from "./toolkit.js";
