import { isRecord } from "../../runtime/json.js";
import { didYouMean } from "../../runtime/suggest.js";
import { orBadInput, SpecFault } from "../faults.js";
import { BadInput, keepProblems, type Problem } from "../problems.js";
import type { Operation, OperationLabel, ReadApi, ReadContext, Skipped } from "../reader.js";
import type { Document } from "../source/document.js";
import { type Raw, record, text, texts } from "../source/raw.js";
import type { Workspace } from "../source/workspace.js";
import { compareText, defined, memoised, unlessEmpty } from "../util.js";
import { type DeclaredOperation, operationOf, readReply, readRequest } from "./operation.js";
import { readParameter } from "./parameters.js";
import { SchemaTableBuilder } from "./schema/table.js";
import { Security } from "./security.js";
import { Servers } from "./servers.js";
import { Spec } from "./spec.js";
import { upgradeParameter } from "./swagger2.js";
import { readWords } from "./wording.js";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];
const PATH_ITEM_KEY = /^(summary|description|servers|parameters|additionalOperations|x-.*)$/;

/** Runs a step for one operation. If the spec is at fault there, the others go on. */
type Guard = <T>(label: OperationLabel, step: () => T) => T | undefined;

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
  const security = new Security(
    spec,
    declared.map(({ raw }) => raw),
    context.envPrefix,
  );
  const servers = new Servers(spec, context);
  const parameter = memoised((raw: Raw) =>
    readParameter(spec.version === "2.0" ? upgradeParameter(raw) : raw, spec, schemas),
  );
  const reading = { spec, schemas, security, servers, parameter, lockedTool: context.lockedTool };
  // Step by step for all, as in readWords.
  const read = readWords(declared)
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
  };
}

function declaredOperations(spec: Spec, guard: Guard, context: ReadContext): DeclaredOperation[] {
  const { root } = spec;
  if (!isRecord(root.paths) && !(root.paths === undefined && root.webhooks)) {
    throw spec.fault(
      'The spec needs "paths": a map from each path to its operations. Is the file complete?',
      root,
      "paths",
    );
  }
  const paths = spec.follow(root.paths);
  return Object.keys(paths)
    .filter((path) => !path.startsWith("x-"))
    .sort(compareText)
    .flatMap((path) => {
      const pathItem = guard({ operation: `* ${path}` }, () => {
        if (isRecord(paths[path] ?? {})) return spec.follow(paths[path]);
        throw spec.fault("A path must be a map from methods to operations.", paths, path);
      });
      if (!pathItem) return [];
      const entries = Object.entries(pathItem).filter(([key]) => {
        if (METHODS.includes(key.toLowerCase())) return true;
        if (!PATH_ITEM_KEY.test(key)) {
          context.warn({
            at: spec.locate(pathItem, key),
            message: `"${key}" is not a method, so it is ignored.${didYouMean(key, METHODS)}`,
          });
        }
        return false;
      });
      return [
        ...entries.map(([key, value]) => [key.toUpperCase(), value, key] as const),
        ...Object.entries(record(pathItem.additionalOperations)),
      ]
        .sort(([a], [b]) => compareText(a, b))
        .flatMap(([method, value, key = "additionalOperations"]) => {
          const operation = `${method} ${path}`;
          const raw = guard({ operation }, () => {
            if (isRecord(value) && /^[\w-]+$/.test(method)) return spec.follow(value);
            throw spec.fault("An operation must be a map, under the name of an HTTP method.", pathItem, key);
          });
          if (!raw) return [];
          const operationId = text(raw.operationId) || undefined;
          const label = defined({ operation, operation_id: operationId, tags: unlessEmpty(texts(raw.tags)) });
          return [{ method, path, operationId, label, pathItem, raw }];
        });
    });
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
