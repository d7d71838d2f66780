import type { ResultShape, Tool } from "./tool.js";

/** The shape that a tool's results are given, if any. */
export const shapeOf = (tool: Pick<Tool, "result_shape" | "response_mode">): ResultShape | undefined =>
  tool.response_mode === "full" ? undefined : tool.result_shape;
