import { ts } from "ts-morph";
import { didYouMean } from "../../../util/suggest.js";
import { clip, listOf } from "../../../util/text.js";
import { HEADER_LINES, type TypeProblem } from "./messages.js";

// Models write plain JavaScript, much of which TypeScript dislikes though it works. A script is refused only for what
// would fail or go silently wrong: bad syntax, unknown names, a tool's arguments, and fields that a result lacks.

const LAST_SYNTAX_CODE = 1999;
const NO_SUCH_NAME = new Set([2304, 2552, 2580, 2581, 2582, 2583, 2584, 2591, 2592, 2593, 2867, 2868, 18004]);
const NO_SUCH_FIELD = new Set([2339, 2551]);
const NOT_ITERABLE = new Set([2488, 2504]);
/** No such module, a name used before its declaration or declared twice, and an assignment to a constant. */
const ALWAYS_WRONG = new Set([2307, 2448, 2451, 2588]);
const MODULE_SYNTAX = /^(?:import|export)\b/;
/** What takes the place of a name that a model knows from Node or a browser. */
const INSTEAD = new Map([
  [
    "Buffer",
    "Use new TextEncoder().encode(text).toBase64(), or new TextDecoder().decode(Uint8Array.fromBase64(text)).",
  ],
  ["setTimeout", "A script cannot sleep. Reach retries a call by itself."],
]);
const BAD_ARGUMENT = new Set([2322, 2345, 2353, 2554, 2559, 2560, 2561, 2739, 2740, 2741, 2820]);
/** A value that may well be right: a variable has lost its literal type, or may be a large integer's string. */
const ONLY_WIDER =
  /[Tt]ype '(?:string|number|boolean|string \| number|unknown)' is not assignable to type '(?:"|-?\d|true|false|\$)[^\n]*$|[Tt]ype '(?:string \| number|unknown)(?:\[\])?' is not assignable/;
/** Types of the language whose missing field is a mistake, and no pattern of plain JavaScript. */
const STRICT_TYPES = new Set(["Array", "Promise", "AsyncGenerator"]);

function nodeAt(node: ts.Node, position: number): ts.Node {
  const child = node.forEachChild((each) => (each.getStart() <= position && position < each.end ? each : undefined));
  return child ? nodeAt(child, position) : node;
}

const isTools = (node: ts.Node): boolean => ts.isIdentifier(node) && node.text === "tools";

function isToolCall(node: ts.Node | undefined): boolean {
  if (!node || !ts.isCallExpression(node)) return false;
  const { expression: called } = node;
  return ts.isPropertyAccessExpression(called) ? isTools(called.expression) : called.getText() === "pages";
}

function missingField(node: ts.Node, checker: ts.TypeChecker): Omit<TypeProblem, "line"> | undefined {
  const { parent } = node;
  const name = node.getText();
  const holder = ts.isPropertyAccessExpression(parent) ? parent.expression : parent.parent;
  if (isTools(holder)) return { message: `There is no tool named "${name}".`, unknownTool: name };

  const type = checker.getTypeAtLocation(holder);
  const forms = type.isUnion() ? type.types : [type];
  const fields = forms.flatMap((form) =>
    checker
      .getApparentType(form)
      .getProperties()
      .map((each) => each.name),
  );
  // One of a union's forms has it, and the script may know which.
  if (fields.includes(name) || forms.some((form) => form.getStringIndexType())) return undefined;
  const kind = type.getSymbol()?.name ?? "";
  const isResult = (form: ts.Type): boolean =>
    form.isIntersection()
      ? form.types.some(isResult)
      : form.getSymbol()?.declarations?.[0]?.getSourceFile().fileName.startsWith("/tools/") === true;
  if (!STRICT_TYPES.has(kind) && !forms.some(isResult)) return undefined;

  const advice =
    kind === "Promise"
      ? " Await it first."
      : kind === "AsyncGenerator"
        ? " Read it with for await."
        : didYouMean(name, fields) || (kind === "Array" ? " It is a list." : ` It has ${listOf(fields, "and", 40)}.`);
  return { message: `${clip(checker.typeToString(type), 60)} has no field "${name}".${advice}` };
}

function judge(diagnostic: ts.Diagnostic, file: ts.SourceFile, checker: ts.TypeChecker, toolNames: readonly string[]) {
  const { code, start = 0, messageText } = diagnostic;
  const node = nodeAt(file, start);
  const text = ts.flattenDiagnosticMessageText(messageText, "\n");
  // The first line names whole types, and the last says what is wrong with them.
  const message = text.split("\n").at(-1)?.trim() ?? text;
  if (code <= LAST_SYNTAX_CODE && MODULE_SYNTAX.test(node.getText()))
    return { message: "A script is the body of a function, so it has no import or export." };
  if (code <= LAST_SYNTAX_CODE || ALWAYS_WRONG.has(code)) return { message };
  if (NO_SUCH_FIELD.has(code)) return missingField(node, checker);
  if (NOT_ITERABLE.has(code))
    return /^Type '(Promise|AsyncGenerator)</.test(text) ? { message: `${message} Is an await missing?` } : undefined;
  if (NO_SUCH_NAME.has(code)) {
    // A type's name is stripped, so it can do no harm.
    if (ts.findAncestor(node, ts.isTypeNode)) return undefined;
    const name = node.getText();
    const advice = toolNames.includes(name)
      ? `Write tools.${name}.`
      : (INSTEAD.get(name) ?? /Did you mean '\w+'\?/.exec(text)?.[0] ?? "");
    return { message: `There is no "${name}" here. ${advice}`.trimEnd() };
  }
  const call = ts.findAncestor(node, (each) => ts.isCallExpression(each) || ts.isFunctionLike(each));
  return BAD_ARGUMENT.has(code) && isToolCall(call) && !ONLY_WIDER.test(text) ? { message } : undefined;
}

export function problemsIn(program: ts.Program, file: ts.SourceFile, toolNames: readonly string[]): TypeProblem[] {
  const lineOf = (position = 0) => file.getLineAndCharacterOfPosition(position).line + 1 - HEADER_LINES;
  const syntax = program.getSyntacticDiagnostics(file);
  // After a slip in the syntax, everything else is its echo.
  if (syntax[0])
    return [{ line: lineOf(syntax[0].start), message: ts.flattenDiagnosticMessageText(syntax[0].messageText, " ") }];

  const checker = program.getTypeChecker();
  const problems = program.getSemanticDiagnostics(file).flatMap((diagnostic): TypeProblem[] => {
    const problem = judge(diagnostic, file, checker, toolNames);
    return problem ? [{ line: lineOf(diagnostic.start), ...problem }] : [];
  });
  // The language's own declarations have it, and the sandbox does not.
  const intl = /\bIntl\./.exec(file.text);
  if (intl && ts.isIdentifier(nodeAt(file, intl.index)))
    problems.push({ line: lineOf(intl.index), message: 'There is no "Intl" here.' });
  return problems;
}
