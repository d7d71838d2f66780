import { basename, dirname, join, sep } from "node:path";
import { isFile, isInside, type Workspace } from "../../support/source/workspace.js";
import { groupBy } from "../../support/util.js";

/** Finds the file that an import means, with no import roots given. */
export class Imports {
  readonly #byName: Map<string, string[]>;

  constructor(
    private readonly workspace: Workspace,
    files: readonly string[],
  ) {
    this.#byName = groupBy(files, (file) => basename(file));
  }

  /** The nearest root wins: each folder above the importer is tried, and then the folders below it. */
  resolve(name: string, importer: string): string | undefined {
    const { workspace } = this;
    const steps = name.split("/");
    const isUsable = (file: string): boolean => file !== importer && isFile(file) && workspace.contains(file);
    const matching = (this.#byName.get(steps.at(-1) ?? "") ?? [])
      .filter((file) => file.endsWith(sep + steps.join(sep)))
      .sort((a, b) => a.length - b.length);
    const above: string[] = [];
    for (let folder = dirname(importer); isInside(workspace.root, folder); folder = dirname(folder)) {
      above.push(folder);
      if (folder === workspace.root) break;
    }
    // Within an API's own folder, a root above the importer beats one that lies off to the side.
    const inApi = above.length > 1 ? above.slice(0, -1) : above;
    const apiFolder = inApi.at(-1) ?? workspace.root;
    const exact = [
      ...inApi.map((folder) => join(folder, name)),
      ...matching.filter((file) => isInside(apiFolder, file)),
      join(workspace.root, name),
      ...matching,
    ].find(isUsable);
    if (exact || steps[0] === "google") return exact;
    // The root lies above what was copied here, as in `github.com/acme/shop/api/order.proto`.
    const shortened = steps
      .slice(1)
      .flatMap((_, start) => above.map((folder) => join(folder, ...steps.slice(start + 1))));
    return shortened.find(isUsable);
  }
}
