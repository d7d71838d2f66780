import type { Binding } from "../../runtime/contract/binding.js";
import { essenceOf } from "../../runtime/net/headers.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import { listOf } from "../../runtime/util/text.js";
import type { Scope } from "../config/scope.js";
import type { Operation } from "../readers/reader.js";
import { orBadInput } from "../support/faults.js";
import { defined, unique } from "../support/util.js";
import type { ToolSettings } from "./tool.js";

function offeredType({ operation, requestTypes }: Operation, wanted: string, scope: Scope): string | undefined {
  const offered = requestTypes?.offered ?? [];
  const found =
    offered.find((type) => type === wanted) ?? offered.find((type) => essenceOf(type) === essenceOf(wanted));
  if (found !== undefined) return found;
  if (offered.length === 0) return scope.stale(`${operation} has no request types to choose from.`);
  return scope.stale(
    `${operation} does not take ${wanted}.${didYouMean(wanted, offered) || ` It takes ${listOf(offered, "or")}.`}`,
  );
}

/** The operation with the request type and the statuses that a tool's overrides choose. Throws BadInput. */
export function chosenVariant(operation: Operation, settings: ToolSettings): Operation {
  const media_type = settings.ifFits("media_type", (wanted, scope) => offeredType(operation, wanted, scope));
  const { accept_status } = settings.values;
  if (media_type === undefined && accept_status === undefined) return operation;
  return orBadInput(() => operation.variant?.({ media_type, accept_status }) ?? operation);
}

/** The binding with the keys that say which replies are data, and what of them a result carries. */
export function withReplyKeys({ operation, tool: { binding } }: Operation, settings: ToolSettings): Binding {
  const forHttp = <T>(value: T, scope: Scope): T | undefined =>
    binding.protocol === "http" ? value : scope.stale(`This key is for HTTP tools, and ${operation} is not one.`);
  const statuses = settings.ifFits("accept_status", forHttp);
  const headers = settings.ifFits("result_headers", forHttp);
  if (binding.protocol !== "http" || !(statuses ?? headers)) return binding;
  return {
    ...binding,
    ...defined({
      accept_status: statuses && unique(statuses),
      result_headers: headers && unique(headers.map((name) => name.toLowerCase())),
    }),
  };
}
