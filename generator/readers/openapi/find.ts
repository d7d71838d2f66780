import { basename, dirname } from "node:path";
import { attempt } from "../../support/problems.js";
import { likelyCause } from "../../support/source/causes.js";
import type { Document } from "../../support/source/document.js";
import { DATA_FILE, isReachFile } from "../../support/source/kinds.js";
import { record, text } from "../../support/source/raw.js";
import type { Workspace } from "../../support/source/workspace.js";
import { isEmpty } from "../../support/util.js";
import type { FindApis } from "../reader.js";
import { applyOverlays } from "./overlay.js";
import { readOpenApi } from "./read.js";

const ROOT_KEY = /\b(openapi|swagger|overlay)["']?\s*:/;

export const findOpenApis: FindApis = (workspace, problems) => {
  const specs: Document[] = [];
  const overlays: Document[] = [];
  for (const file of workspace.files) {
    if (!DATA_FILE.test(file) || isReachFile(file)) continue;
    // A broken file at the top may be a spec that was cut short. One further down is read if a spec refers to it.
    const mayBeRoot = (): boolean => dirname(file) === workspace.root || ROOT_KEY.test(workspace.text(file));
    const document = attempt(problems, () => (mayBeRoot() ? workspace.document(file) : undefined));
    if (!document) continue;
    const { openapi, swagger, overlay, info, paths } = record(document.value);
    if (text(openapi ?? swagger) !== undefined) {
      if (!isLibrary(document, workspace)) specs.push(document);
    } else if (text(overlay) !== undefined) overlays.push(document);
    else if (typeof (document.value ?? "") === "string" && !/^\s*#/.test(document.text)) {
      // What a failed download leaves. Passing over it would remove its API's tools without a word.
      const cause = likelyCause(document.text, 0) ?? "Fetch it again, or remove it.";
      problems.push({ at: document.locate([]), message: `This holds no spec. ${cause}` });
    } else if (info && paths) {
      problems.push({
        at: document.locate([]),
        message: 'This spec has no version. Add a line such as "openapi: 3.1.0".',
      });
    }
  }
  applyOverlays(overlays, specs, workspace, problems);
  return specs.map((document) => ({
    path: document.file,
    read: async (context) => readOpenApi(document, workspace, context),
  }));
};

/** A document that has no operations, and only holds components for other files. */
function isLibrary({ file, value }: Document, workspace: Workspace): boolean {
  const { paths, webhooks } = record(value);
  if (!isEmpty(record(paths)) || webhooks) return false;
  const mentions = (other: string): boolean =>
    attempt([], () => workspace.text(other).includes(`${basename(file)}#`)) === true;
  return workspace.files.some((other) => other !== file && DATA_FILE.test(other) && mentions(other));
}
