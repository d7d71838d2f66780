import { basename } from "node:path";
import { attempt } from "../../support/problems.js";
import type { FindApis } from "../reader.js";
import { WSDL } from "./namespaces.js";

/** Each WSDL is an API, except one without a service that another imports. */
export const findSoapApis: FindApis = (workspace) => {
  const textOf = (file: string): string => attempt([], () => workspace.text(file)) ?? "";
  const isWsdl = (file: string): boolean =>
    /\.wsdl$/i.test(file) ||
    (/\.xml$/i.test(file) && textOf(file).includes(WSDL) && /[<:]definitions\s/.test(textOf(file)));
  const files = workspace.files.filter(isWsdl);
  const importsOf = (file: string): string[] => textOf(file).match(/[<:]import\s[^<>]*>/g) ?? [];
  const isImported = (file: string): boolean => {
    const namespace = /\stargetNamespace\s*=\s*["']([^"']+)/.exec(textOf(file))?.[1];
    const names = (tag: string): boolean =>
      /\slocation\s*=/.test(tag) && (tag.includes(basename(file)) || (!!namespace && tag.includes(`"${namespace}"`)));
    return files.some((other) => other !== file && importsOf(other).some(names));
  };
  return files
    .filter((file) => /[<:]service\s/.test(textOf(file)) || !isImported(file))
    .map((path) => ({
      path,
      read: async (context) => (await import("./read.js")).readSoap(path, workspace, context),
    }));
};
