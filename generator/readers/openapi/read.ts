import type { RawParameter } from "../../model/http/document.js";
import { Spec } from "../../model/json-schema/spec.js";
import { SchemaTableBuilder } from "../../model/json-schema/table.js";
import { orBadInput, SpecFault } from "../../support/faults.js";
import { BadInput, keepProblems, type Problem } from "../../support/problems.js";
import type { Document } from "../../support/source/document.js";
import { record } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import { compareText, defined, memoised } from "../../support/util.js";
import type { Operation, ReadApi, ReadContext, Skipped } from "../reader.js";
import { traitsOf } from "./conventions.js";
import { misspeltKeys } from "./misspelt.js";
import { operationOf, readReply, readRequest } from "./operation.js";
import { readParameter } from "./parameters.js";
import { declaredOperations, type Guard } from "./paths.js";
import { Security } from "./security.js";
import { Servers } from "./servers.js";
import { upgradeParameter } from "./swagger2.js";
import { wordingOf } from "./wording.js";

export function readOpenApi(document: Document, workspace: Workspace, context: ReadContext): ReadApi {
  const spec = new Spec(document, workspace);
  return orBadInput(() => readSpec(spec, context));
}

function readSpec(spec: Spec, context: ReadContext): ReadApi {
  const skipped: Skipped[] = [];
  const brokenFiles: Problem[] = [];
  const guard: Guard = (label, step) => {
    try {
      return step();
    } catch (error) {
      if (!(error instanceof SpecFault)) return keepProblems(brokenFiles, error);
      skipped.push({ ...label, reason: () => error.problem(), faulty: true });
    }
  };

  const declared = declaredOperations(spec, guard, context);
  const schemas = new SchemaTableBuilder(spec);
  const security = new Security(spec, declared, context);
  const servers = new Servers(spec, context);
  const parameter = memoised((raw: RawParameter) =>
    readParameter(spec.version === "2.0" ? upgradeParameter(raw) : raw, spec, schemas),
  );
  const reading = {
    spec,
    schemas,
    security,
    servers,
    parameter,
    traits: traitsOf(spec, declared),
    lockedTool: context.lockedTool,
  };
  const word = wordingOf(declared, parameter, schemas.table);
  const read = declared
    .flatMap((one) => guard(one.label, () => word(one)) ?? [])
    .flatMap((worded) => guard(worded.declared.label, () => readRequest(worded, reading)) ?? [])
    .flatMap((request, index) => {
      context.progress(index, declared.length);
      return guard(request.worded.declared.label, () => ({ request, reply: readReply(request, reading) })) ?? [];
    })
    .map(({ request, reply }) => operationOf(request, reply, reading));
  if (brokenFiles.length > 0) throw new BadInput(...brokenFiles);
  servers.checkVariables();

  const faultIn = schemas.finish();
  const isSound = ({ tool, operation, operation_id, tags }: Operation): boolean | undefined =>
    guard({ operation, operation_id, tags }, () => {
      const fault = faultIn([tool.input, tool.output ?? {}]);
      if (fault) throw fault;
      return true;
    });
  return {
    api: defined({
      base_url: servers.baseUrl?.url,
      base_path: servers.basePath,
      credentials: security.credentials,
      auth: security.auth,
      schemas: schemas.table,
    }),
    operations: read.filter(isSound),
    skipped: [...skipped, ...webhooks(spec)],
    baseUrl: servers.baseUrl,
    tokenUrls: security.tokenUrls,
    mainCredential: security.main,
    misspelt: (chosen) =>
      misspeltKeys(
        spec,
        declared.filter(({ label }) => chosen.has(label.operation)),
      ),
    validate: async () => (await import("./validation/validate.js")).validate(spec),
  };
}

function webhooks(spec: Spec): Skipped[] {
  const message = "A webhook is a call from the API to you.";
  return Object.keys(record(spec.root.webhooks))
    .sort(compareText)
    .map((name) => ({
      operation: `webhook ${name}`,
      reason: () => ({ at: { file: spec.document.file }, message }),
      faulty: false,
    }));
}
