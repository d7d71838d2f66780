import { isRecord } from "../../runtime/json.js";
import { loadYaml, SPEC_YAML } from "./yaml.js";

export type KeyPath = readonly PropertyKey[];

interface Node {
  offset: number;
  value?: unknown;
  children: Node[];
}

export function lineAndColumn(text: string, offset: number): { line: number; column: number } {
  let line = 1;
  let start = 0;
  for (let end = text.indexOf("\n"); end !== -1 && end < offset; end = text.indexOf("\n", start)) {
    line++;
    start = end + 1;
  }
  return { line, column: offset - start + 1 };
}

/** Finds keys in JSON or YAML text. It parses the text again, so it is only built once there is something to report. */
export class Positions {
  readonly #root: Node = { offset: 0, children: [] };
  /** Where each map and list was written, so that a path can go through an alias. */
  readonly #written = new Map<unknown, Node>();

  constructor(private readonly text: string) {
    const open = [this.#root];
    try {
      loadYaml(text, {
        schema: SPEC_YAML,
        json: true,
        listener: (event, state) => {
          if (event === "open") return void open.push({ offset: state.position, children: [] });
          const node = open.pop() as Node;
          node.value = state.result;
          if (typeof node.value === "object" && !this.#written.has(node.value)) this.#written.set(node.value, node);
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
    const children = this.#written.get(parent)?.children ?? [];
    if (Array.isArray(parent)) return children[Number(key)];
    if (!isRecord(parent)) return undefined;
    const keyNode = (name: PropertyKey): number =>
      children.findIndex((child, index) => index % 2 === 0 && child.value?.toString?.() === String(name));
    const own = children[keyNode(key)];
    if (own || keyNode("<<") === -1) return own;
    const merged = [children[keyNode("<<") + 1]?.value].flat();
    return merged.map((source) => this.#find(source, key)).find(Boolean);
  }
}
