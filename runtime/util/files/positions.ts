import { loadYaml } from "./yaml.js";

export type KeyPath = readonly PropertyKey[];

interface Node {
  offset: number;
  value?: unknown;
  children: Node[];
  /** In a map, the index of each key among the children. Its value comes next. */
  keys?: Map<string, number>;
}

/** Gives a function from an offset in the text to its line and column, both from 1. */
export function lineFinder(text: string): (offset: number) => { line: number; column: number } {
  const starts = [0];
  for (let end = text.indexOf("\n"); end !== -1; end = text.indexOf("\n", end + 1)) starts.push(end + 1);
  return (offset) => {
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  };
}

/** Finds keys in JSON or YAML text. It parses the text again, so it is only built once there is something to report. */
export class Positions {
  readonly #root: Node = { offset: 0, children: [] };
  /** Where each map and list was written, so that a path can go through an alias. */
  readonly #written = new Map<unknown, Node>();

  constructor(private readonly text: string) {
    const open = [this.#root];
    try {
      loadYaml(text, "spelled", {
        json: true,
        listener: (event, state) => {
          if (event === "open") return void open.push({ offset: state.position, children: [] });
          const node = open.pop() as Node;
          node.value = state.result;
          if (node.value && typeof node.value === "object" && !this.#written.has(node.value))
            this.#written.set(node.value, node);
          open.at(-1)?.children.push(node);
        },
      });
    } catch {
      // JSON that YAML cannot read is located at its start.
    }
  }

  /** The offset of the path's last key or list item, or of the nearest one above it that the text has. */
  offsetOf(path: KeyPath): number {
    let value = this.#root.children[0]?.value;
    let offset = 0;
    for (const key of path) {
      const found = this.#find(value, key);
      if (!found) break;
      offset = found.offset;
      value = (value as Record<PropertyKey, unknown>)[key];
    }
    const blank = /(?:\s+|#.*)*/y;
    blank.lastIndex = offset;
    return offset + (blank.exec(this.text)?.[0].length ?? 0);
  }

  #find(parent: unknown, key: PropertyKey): Node | undefined {
    const node = this.#written.get(parent);
    if (!node || Array.isArray(parent)) return node?.children[Number(key)];
    node.keys ??= new Map(
      node.children.flatMap((child, index) =>
        index % 2 === 0 && typeof child.value !== "object" ? [[String(child.value), index]] : [],
      ),
    );
    const [own, merge] = [node.keys.get(String(key)), node.keys.get("<<")];
    if (own !== undefined || merge === undefined) return node.children[own ?? -1];
    const merged = [node.children[merge + 1]?.value].flat();
    return merged.map((source) => this.#find(source, key)).find(Boolean);
  }
}
