import type { Approval, Effect, Tool } from "./contract/index.js";

const DEFAULT_APPROVAL: Readonly<Record<Effect, Approval>> = { read: "none", write: "confirm", destructive: "deny" };

export const approvalOf = (tool: Tool): Approval => tool.approval ?? DEFAULT_APPROVAL[tool.effect];
