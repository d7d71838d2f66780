import { didYouMean } from "../../runtime/util/suggest.js";
import type { ApiOverrides, ToolOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import type { Operation, OperationLabel, ReadApi, Skipped } from "../readers/reader.js";
import { matchesGlob } from "../support/glob.js";
import { formatProblem, type Problem } from "../support/problems.js";
import { append, sample } from "../support/util.js";

/** One tool to be: an operation, and its entry under `tools` if it has one. */
export interface Selected {
  operation: Operation;
  overrides: ToolOverrides;
  scope: Scope;
}

interface Selection {
  selected: Selected[];
  skipped: Skipped[];
  excluded: number;
}

const keysOf = ({ operation, operation_id }: OperationLabel): string[] =>
  operation_id ? [operation_id, operation] : [operation];

function matching(labels: readonly OperationLabel[], selectors: readonly string[], scope: Scope): Set<OperationLabel> {
  const tagsOf = (label: OperationLabel): string[] => (label.tags ?? []).map((tag) => `tag:${tag}`);
  return new Set(
    selectors.flatMap((selector, index) => {
      const namesOf = selector.startsWith("tag:") ? tagsOf : keysOf;
      const found = labels.filter((label) => namesOf(label).some((name) => matchesGlob(selector, name)));
      if (found.length > 0) return found;
      const hint = didYouMean(
        selector,
        labels.flatMap((label) => [...keysOf(label), ...tagsOf(label)]),
      );
      scope
        .at(index)
        .stale(`"${selector}" matches no operation.${hint || ' Use an operation id, "GET /path" or "tag:NAME".'}`);
      return [];
    }),
  );
}

/** Decides which operations become tools. Naming one under `tools` includes it; `exclude` beats both. */
export function selectOperations(
  read: ReadApi,
  overrides: ApiOverrides,
  scope: Scope,
  warn: (problem: Problem) => void,
  locked: readonly OperationLabel[] = [],
): Selection {
  const labels = [...read.operations, ...read.skipped];
  const included = overrides.include && matching(labels, overrides.include, scope.at("include"));
  const excluded = matching(labels, overrides.exclude ?? [], scope.at("exclude"));
  const byKey = new Map<string, (Operation | Skipped)[]>();
  for (const label of labels) for (const key of new Set(keysOf(label))) append(byKey, key, label);

  const entries = new Map<OperationLabel, Selected[]>();
  for (const [key, entry] of Object.entries(overrides.tools ?? {})) {
    const at = scope.at("tools", key);
    const [operation, ...others] = byKey.get(key) ?? [];
    if (!operation) {
      const [renamed] = byKey.get(locked.find((tool) => tool.operation_id === key)?.operation ?? "") ?? [];
      const hint = renamed
        ? ` ${renamed.operation} had that id. Use "${keysOf(renamed)[0]}" now.`
        : didYouMean(key, byKey.keys()) || ' Use its id, or the form "GET /path".';
      at.stale(`No operation is called "${key}".${hint}`);
    } else if (others.length > 0) {
      const options = [operation, ...others].map((label) => `"${label.operation}"`);
      at.stale(`Several operations have the id "${key}". Name one of: ${sample(options)}.`);
    } else if (excluded.has(operation)) {
      warn(at.problem(`"${key}" is excluded, so these overrides have no effect.`));
    } else if ("reason" in operation) {
      at.stale(`"${key}" cannot be a tool. ${formatProblem(operation.reason())}`);
    } else if (entries.has(operation)) {
      at.error(
        `${operation.operation} already has overrides under another key. For several tools, use one key and a list.`,
      );
    } else if (Array.isArray(entry)) {
      const unnamed = entry.find((one) => one.name === undefined);
      const tools = entry.flatMap((one, index) => {
        if (one.name !== undefined || one === unnamed) return { operation, overrides: one, scope: at.at(index) };
        return at.at(index).error('Each further tool of an operation needs a "name".') ?? [];
      });
      entries.set(operation, tools);
    } else {
      entries.set(operation, [{ operation, overrides: entry ?? {}, scope: at }]);
    }
  }

  const isWanted = (label: OperationLabel): boolean =>
    !excluded.has(label) && (!included || included.has(label) || entries.has(label));
  return {
    selected: read.operations
      .filter(isWanted)
      .flatMap((operation) => entries.get(operation) ?? { operation, overrides: {}, scope }),
    skipped: read.skipped.filter(isWanted),
    excluded: labels.filter((label) => !isWanted(label)).length,
  };
}
