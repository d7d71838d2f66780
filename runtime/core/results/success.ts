import type { Tool } from "../../contract/index.js";
import type { Answer, Reply } from "../../contract/transport.js";
import { isRecord } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { stepsOf } from "../../util/steps.js";
import { clip } from "../../util/text.js";
import { canonical } from "../../util/values.js";

const REASON_KEYS = ["error", "message", "msg", "errors", "reason"];

/** Turns an answer that reports a failure in its data into that failure. */
export function judgeAnswer(tool: Tool, answer: Answer): Reply {
  const { data, status } = answer;
  const { success } = tool;
  const fields = isRecord(data) ? data : {};
  const verdict = success && readPath(data, stepsOf(success.path));
  const failed = success
    ? canonical(verdict) !== canonical(success.equals === undefined ? true : success.equals)
    : tool.effect !== "read" && (fields.ok === false || fields.success === false);
  if (!failed) return answer;

  const reason = success?.message
    ? readPath(data, stepsOf(success.message))
    : REASON_KEYS.map((key) => fields[key]).find(Boolean);
  // With neither verdict nor reason, or with a verdict lost to an error, nothing says that the request was refused.
  const isSilent = success !== undefined && (verdict === undefined || (verdict === null && !!answer.errors)) && !reason;
  const found = success
    ? `Its ${success.path} is ${verdict === undefined ? "missing" : canonical(verdict)}.`
    : "It gave no reason.";
  const text = reason
    ? typeof reason === "string"
      ? reason
      : canonical(reason)
    : (answer.errors?.join("; ") ?? found);
  return {
    ok: false,
    status,
    message: `The upstream ${isSilent ? "did not report success" : "reported a failure"}: ${clip(text, 1000)}`,
    applied: isSilent ? "maybe" : "no",
    transient: false,
  };
}
