import { driftReport } from "../../../generator/drift/report.js";
import { built } from "../../helpers/project.js";
import { body, object, reply, shop } from "../specs.js";

/** The drift from one specs folder to another, as if the first had been generated. */
export async function drift(before, after) {
  const old = await built(before);
  const now = await built(after, { locked: old.catalog });
  const faults = [...old.build.problems, ...now.build.problems.filter((problem) => !problem.drift)];
  if (faults.length > 0) throw new Error(faults.map(({ message }) => message).join("\n"));
  const report = driftReport(old.catalog, now.build);
  return {
    ...report,
    lines: report.findings.map(({ level, rule, message }) => `${level} ${rule}: ${message}`),
    rules: report.findings.map(({ rule }) => rule),
    worst: report.findings[0]?.level ?? "none",
    tools: report.findings.map(({ places }) => places.map(({ tool }) => tool)),
  };
}

/** A specs folder whose one tool sends, or returns, a field `x` of this schema. */
export const sending = (x, schemas?) =>
  shop({ "POST /things": { operationId: "createThing", requestBody: body(object({ x })) } }, { schemas });
export const returning = (x, schemas?) =>
  shop({ "GET /things": { operationId: "getThing", responses: reply(object({ x })) } }, { schemas });
