/** Given the items after a program, gives the positions of those that it reads as code. */
type FindCode = (items: readonly string[]) => number[];

const SCRIPT_FILE = /^[^-].*\.(py|[cm]?[jt]s|rb|pl|php|lua|r|jl|ps1)$/i;

/** Code is the value of an option. `option` matches its start, up to where a joined value would begin. */
const afterOption =
  (option: RegExp): FindCode =>
  (items) => {
    // The options after a script's file are that script's own.
    const file = items.findIndex((item, index) => SCRIPT_FILE.test(item) && !items[index - 1]?.startsWith("-"));
    return items.slice(0, file === -1 ? undefined : file).flatMap((item, index) => {
      const [found] = option.exec(item) ?? [];
      if (found === undefined) return [];
      return found === item ? [index + (items[index + 1] === "--" ? 2 : 1)] : [index];
    });
  };

/** The position of the first item that is neither an option nor an option's value. */
function firstOperand(items: readonly string[], valuesOf: (option: string) => number): number {
  let index = 0;
  for (let item = items[0]; item !== undefined && /^[-+]/.test(item); item = items[index]) {
    if (item === "--") return index + 1;
    index += 1 + valuesOf(item);
  }
  return index;
}

const oneAfter = (options: RegExp) => (option: string) => Number(options.test(option));
const from = (start: number, items: readonly string[]): number[] => [...items.keys()].slice(start);

const shell: FindCode = (items) => {
  const operand = firstOperand(items, oneAfter(/^[-+][a-zA-Z]*[oO][a-zA-Z]*$|^--(rcfile|init-file)$/));
  return items.slice(0, operand).some((item) => /^[-+][a-zA-Z]*c/.test(item)) ? [operand] : [];
};

/** Code is the first operand, unless an option before it gives the code or names its file. */
const inOperand =
  (valuesOf: (option: string) => number, fileOption: RegExp, codeOption?: RegExp): FindCode =>
  (items) => {
    const operand = firstOperand(items, valuesOf);
    const isGiven = items.slice(0, operand).some((item) => fileOption.test(item) || codeOption?.test(item));
    return [...(codeOption ? afterOption(codeOption)(items) : []), ...(isGiven ? [] : [operand])];
  };

const powershell: FindCode = (items) => {
  const file = items.findIndex((item) => /^[-/]f(ile)?$/i.test(item) || /\.ps1$/i.test(item));
  const isCommand = items.slice(0, file).some((item) => /^[-/](c|com\w*)$/i.test(item));
  return file === -1 || isCommand ? from(0, items) : [];
};

/** These are known by their options wherever they stand, as after `docker exec NAME`. */
const INTERPRETERS: readonly [RegExp, FindCode][] = [
  [/^(r?ba|da|z|m?k|t?c|a)?sh$/, shell],
  [/^(fish|su|runuser|flock|script|psql)$/, afterOption(/^(-[a-zA-Z]*c|--command)/)],
  [/^(python|pypy|py)[\d.]*$/, afterOption(/^-[a-zA-Z]*?c/)],
  [/^(node|nodejs|bun|tsx|ts-node)$/, afterOption(/^(-[pe]+|--eval|--print)(?![\w-])/)],
  [/^(npx|npm|pnpm)$/, afterOption(/^(-c|--call|--shell-mode)(?![\w-])/)],
  [/^deno$/, (items) => (items.includes("eval") ? from(items.indexOf("eval"), items) : [])],
  [/^(perl|ruby|lua|luajit|rscript|julia|osascript)[\d.]*$/, afterOption(/^(-\w*?[eE]|-M|--eval)/)],
  [/^php[\d.]*$/, afterOption(/^(-[a-z]*[rBRE]|--run)/)],
  [/^(mysql|mariadb|mongosh)$/, afterOption(/^(-[BNnstv]*e|--execute|--eval)/)],
  [/^cmd$/, (items) => (items.some((item) => /^\/[ckr]/i.test(item)) ? from(0, items) : [])],
  [/^(powershell|pwsh)$/, powershell],
];

const jqValues = (option: string): number =>
  /^--(arg|argjson|slurpfile|rawfile)$/.test(option) ? 2 : Number(/^(--indent|-L)$/.test(option));

/** Their names are also ordinary operands, as in `systemctl status ssh`, so they count only where they are run. */
const PROGRAMS: readonly [RegExp, FindCode][] = [
  [
    /^[gmn]?awk$/,
    inOperand(oneAfter(/^(-[vFfeil]|--(assign|field-separator|file|source))$/), /^(-f|--file)/, /^(-e|--source)/),
  ],
  [
    /^g?sed$/,
    inOperand(
      oneAfter(/^(-[nErsuz]*[efl]|--expression|--file)$/),
      /^(-[nErsuz]*f|--file)/,
      /^(-[nErsuz]*e|--expression)/,
    ),
  ],
  [/^(go)?jq$/, inOperand(jqValues, /^(-[a-z]*f|--from-file)$/)],
  [/^ssh$/, (items) => from(firstOperand(items, oneAfter(/^-[a-zA-Z]*[BbcDEeFIiJLlmOoPpQRSWw]$/)) + 1, items)],
  [
    /^(sqlite3|duckdb)$/,
    (items) => [
      ...afterOption(/^--?cmd/)(items),
      ...from(firstOperand(items, oneAfter(/^--?(cmd|init|separator|newline|nullvalue)$/)) + 1, items),
    ],
  ],
  [/^watch$/, (items) => from(firstOperand(items, oneAfter(/^(-n|--interval)$/)), items)],
  [/^env$/, (items) => afterOption(/^(-[iv]*S|--split-string)/)(items.slice(0, 2))],
];

const LAUNCHER = /^(env|sudo|doas|nice|ionice|nohup|setsid|stdbuf|time|timeout|xargs|busybox|chroot|flock|sshpass)$/;
const LAUNCHING = /^(exec|-exec|-execdir)$/;

const nameOf = (item = ""): string => item.replace(/^.*[/\\]|\.exe$/gi, "").toLowerCase();

/** The positions in a command line that a well-known program would read as code. */
export function codePositions(items: readonly string[]): Set<number> {
  const isLauncher = LAUNCHER.test(nameOf(items[0])) || /^(docker|podman)$/.test(nameOf(items[0]));
  const positions = items.flatMap((item, index) => {
    const isRun = index === 0 || isLauncher || items.slice(0, index).some((one) => LAUNCHING.test(one));
    const [, find] = [...INTERPRETERS, ...(isRun ? PROGRAMS : [])].find(([name]) => name.test(nameOf(item))) ?? [];
    return find?.(items.slice(index + 1)).map((position) => index + 1 + position) ?? [];
  });
  return new Set(positions);
}
