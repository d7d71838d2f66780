import { resolve } from "node:path";
import { Project, ts } from "ts-morph";
import type { Step } from "../../runtime/util/path.js";
import { clip, messageOf } from "../../runtime/util/text.js";
import type { Finding, Place, Usage } from "../report/finding.js";
import { BadInput } from "../support/problems.js";
import { isInside, readText } from "../support/source/workspace.js";
import { append, compareText, unique } from "../support/util.js";
import { ANY_KEY } from "./change.js";

/** A call breaks by leaving these out, so the lines to look at are those that use the tool. */
const ABOUT_ABSENCE = /^input-(required-field-added|became-required|default-changed|field-moved)$/;

function loadProgram(tsconfig: string): ts.Program {
  const file = resolve(tsconfig);
  // Read only so that a missing file gets our message, which is clearer than the compiler's.
  readText(file);
  try {
    return new Project({ tsConfigFilePath: file }).getProgram().compilerObject;
  } catch (error) {
    throw new BadInput({ at: { file }, message: `This cannot be read as a tsconfig: ${messageOf(error)}` });
  }
}

/** The user's code, indexed by the declarations in the generated modules that it refers to. */
class Uses {
  readonly #checker: ts.TypeChecker;
  readonly #tools = new Map<string, ts.VariableDeclaration>();
  readonly #byDeclaration = new Map<ts.Node, ts.Node[]>();
  readonly #byText = new Map<string, ts.Node[]>();

  constructor(program: ts.Program, out: string, fields: ReadonlySet<Step>) {
    this.#checker = program.getTypeChecker();
    const files = program.getSourceFiles().filter((file) => !file.isDeclarationFile);
    const isGenerated = (file: ts.SourceFile): boolean => isInside(out, resolve(file.fileName));
    for (const file of files.filter(isGenerated)) this.#findTools(file);
    for (const file of files.filter((one) => !isGenerated(one) && !one.fileName.includes("/node_modules/"))) {
      const pending: ts.Node[] = [file];
      for (const node of pending) {
        if (ts.isImportDeclaration(node)) continue;
        if (ts.isStringLiteralLike(node)) append(this.#byText, node.text, node);
        if (ts.isIdentifier(node) || (ts.isStringLiteralLike(node) && fields.has(node.text))) {
          for (const declaration of this.#declarationsOf(node)) append(this.#byDeclaration, declaration, node);
        }
        ts.forEachChild(node, (child) => void pending.push(child));
      }
    }
  }

  get seesOutput(): boolean {
    return this.#tools.size > 0;
  }

  of(rule: string, { tool, path = [] }: Place): ts.Node[] {
    const declaration = this.#tools.get(tool);
    const named = this.#byText.get(tool) ?? [];
    const isInput = /^(input|argument)-/.test(rule);
    const hasField = isInput || /^(result-|shape-|field-deselected)/.test(rule);
    const fields =
      declaration && hasField && !ABOUT_ABSENCE.test(rule) ? this.#fieldsAt(declaration, isInput, path) : [];
    const nodes = (fields.length > 0 ? fields : [declaration ?? []].flat()).flatMap(
      (one) => this.#byDeclaration.get(one) ?? [],
    );
    // A call by name has no types that would say which fields it uses.
    return [...nodes, ...named];
  }

  #findTools(file: ts.SourceFile): void {
    for (const statement of file.statements.filter(ts.isVariableStatement)) {
      for (const declaration of statement.declarationList.declarations) {
        const { initializer } = declaration;
        const properties = initializer && ts.isObjectLiteralExpression(initializer) ? initializer.properties : [];
        const value = (key: string): ts.Expression | undefined =>
          [...properties].filter(ts.isPropertyAssignment).find(({ name }) => name.getText() === key)?.initializer;
        const name = value("name");
        if (name && value("binding") && ts.isStringLiteralLike(name)) this.#tools.set(name.text, declaration);
      }
    }
  }

  #declarationsOf(node: ts.Identifier | ts.StringLiteralLike): ts.Node[] {
    const checker = this.#checker;
    const { parent } = node;
    const symbols = [checker.getSymbolAtLocation(node)];
    if (ts.isObjectLiteralElement(parent) && parent.name === node && ts.isObjectLiteralExpression(parent.parent)) {
      symbols.push(...propertiesOf(checker.getContextualType(parent.parent), node.text));
      symbols.push(checker.getShorthandAssignmentValueSymbol(parent));
    } else if (ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === node) {
      symbols.push(...propertiesOf(checker.getTypeAtLocation(parent.parent), node.text));
    }
    return symbols.flatMap((symbol) => {
      const target = symbol && symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return target?.declarations ?? [];
    });
  }

  /** The declarations of the last named field on a path through a tool's arguments or result. */
  #fieldsAt(tool: ts.VariableDeclaration, isInput: boolean, path: readonly Step[]): ts.Node[] {
    const checker = this.#checker;
    const root = tool.type && ts.isTypeReferenceNode(tool.type) && tool.type.typeArguments?.[isInput ? 0 : 1];
    let types = root ? [checker.getTypeFromTypeNode(root)] : [];
    let found: ts.Symbol[] = [];
    for (const step of path) {
      const parts = types.flatMap(partsOf);
      const items = parts.flatMap((type) => type.getNumberIndexType() ?? []);
      if (typeof step !== "string") types = items;
      else if (step === ANY_KEY) types = parts.flatMap((type) => type.getStringIndexType() ?? []);
      else {
        // The keys of a shape reach into lists without saying so.
        found = [...parts, ...items].flatMap((type) => propertiesOf(type, step));
        types = found.map((symbol) => checker.getTypeOfSymbol(symbol));
      }
    }
    return found.flatMap((symbol) => symbol.declarations ?? []);
  }
}

const partsOf = (type: ts.Type): ts.Type[] => (type.isUnion() ? type.types : [type]);

const propertiesOf = (type: ts.Type | undefined, name: string): ts.Symbol[] =>
  (type ? partsOf(type) : []).flatMap((part) => part.getProperty(name) ?? []);

function usageOf(node: ts.Node): Usage {
  const source = node.getSourceFile();
  const { line, character } = source.getLineAndCharacterOfPosition(node.getStart());
  const code = source.text.slice(node.getStart() - character, source.getLineEndOfPosition(node.getStart())).trim();
  return { file: resolve(source.fileName), line: line + 1, column: character + 1, code: clip(code, 160) };
}

/** Adds to each finding that is not safe the lines of the user's code that use its tools or fields. */
export function withUsages(
  findings: readonly Finding[],
  tsconfig: string,
  out: string,
): { findings: Finding[]; seesOutput: boolean } {
  const fields = new Set(findings.flatMap(({ places }) => places.flatMap(({ path = [] }) => path)));
  const uses = new Uses(loadProgram(tsconfig), resolve(out), fields);
  const used = findings.map((finding) => {
    if (finding.level === "safe" || /description-changed$/.test(finding.rule)) return finding;
    const all = unique(finding.places.flatMap((place) => uses.of(finding.rule, place))).map(usageOf);
    const lines = new Map(all.reverse().map((use) => [`${use.file} ${use.line}`, use]));
    const usages = [...lines.values()].sort((a, b) => compareText(a.file, b.file) || (a.line ?? 0) - (b.line ?? 0));
    return { ...finding, usages };
  });
  return { findings: used, seesOutput: uses.seesOutput };
}
