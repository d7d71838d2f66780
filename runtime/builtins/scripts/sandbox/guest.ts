/**
 * What runs in the VM before the script. It is given the host's functions, which the script cannot reach, and gives
 * back its own. Nothing depends on it for safety: a script that changes the globals can only confuse itself.
 */
export const GUEST = `(call, log, finish, fail) => {
  "use strict";
  const waiting = new Map();
  const names = new WeakMap();
  const callOfError = new WeakMap();
  const unhandled = new Map();

  // JSON would turn each of these into null, {} or another number without a word.
  const refusing = (isArgument) => (key, value) => {
    const refuse = (what) => {
      throw new TypeError((key ? key : isArgument ? "The argument" : "The result") + " is " + what);
    };
    if (typeof value === "bigint") return String(value);
    if (value instanceof Promise) refuse("a promise. Await it first.");
    if (value instanceof Set) return [...value];
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Error) return { ...value, message: value.message };
    if (typeof value === "function" || value?.[Symbol.asyncIterator] || value instanceof Iterator)
      refuse("a function or an iterator, which has no JSON form.");
    if (typeof value === "number" && !Number.isFinite(value)) return isArgument ? refuse(value + ".") : String(value);
    if (isArgument && Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value) < 1e21)
      refuse("too large for an exact number. Write it as a string.");
    if (isArgument && ArrayBuffer.isView(value)) refuse("binary. Give text, or { base64 }.");
    return value;
  };

  async function request(name, args, paged) {
    // Made now, so that its stack has the line of the call.
    const error = new Error();
    const seq = call(name, JSON.stringify(args ?? {}, refusing(true)), paged);
    const result = await new Promise((resolve) => waiting.set(seq, resolve));
    if (result.lost) return { data: lostReply(name) };
    if (result.ok) return result;
    callOfError.set(error, seq);
    throw Object.assign(error, result.error);
  }

  // A script that ignores the reply goes on. One that needs it must not go on with undefined.
  const lostReply = (name) =>
    new Proxy({}, {
      get(_, key) {
        if (key === "then") return undefined;
        if (key === "toJSON") return () => null;
        throw new Error(name + " was applied, but its reply was lost. Read what you need with another tool.");
      },
    });

  globalThis.tools = new Proxy({}, {
    get(_, name) {
      if (typeof name !== "string" || name === "then" || name === "toJSON") return undefined;
      const tool = async (args) => (await request(name, args, false)).data;
      names.set(tool, name);
      return tool;
    },
  });

  globalThis.pages = async function* (tool, args = {}) {
    if (!names.has(tool)) throw new TypeError("pages takes a tool and its arguments: pages(tools.NAME, args).");
    for (let next = args; next; ) {
      const { data, next_page } = await request(names.get(tool), next, true);
      yield data;
      next = next_page;
    }
  };

  const show = (value) => {
    try {
      return typeof value === "string" ? value : String(JSON.stringify(value, refusing(false)));
    } catch {
      return String(value);
    }
  };
  const print = (...values) => void log(values.map(show).join(" "));
  globalThis.console = { log: print, info: print, warn: print, error: print, debug: print };

  // Without Intl these would ignore a locale or a time zone, and give a wrong answer.
  for (const { prototype } of [Date, Number, BigInt, String, Array]) {
    for (const name of Object.getOwnPropertyNames(prototype).filter((each) => /locale/i.test(each))) {
      const plain = prototype[name];
      const allowed = name === "localeCompare" ? 1 : 0;
      Object.defineProperty(prototype, name, {
        value(...args) {
          if (args.length > allowed) throw new TypeError(name + " takes no locale or options here: there is no Intl.");
          return plain.apply(this, args);
        },
      });
    }
  }
  delete globalThis.performance;

  const report = (error, isUnhandled) => {
    const message = error instanceof Error ? error.name + ": " + error.message : show(error);
    fail(message, String(error?.stack ?? ""), callOfError.get(error) ?? -1, isUnhandled);
  };

  return {
    async start() {
      try {
        finish(JSON.stringify(await main(), refusing(false)));
      } catch (error) {
        report(error, false);
      }
    },
    deliver(seq, json) {
      waiting.get(seq)(JSON.parse(json));
      waiting.delete(seq);
    },
    track(promise, reason, isHandled) {
      if (isHandled) unhandled.delete(promise);
      else unhandled.set(promise, reason);
    },
    reportUnhandled() {
      if (unhandled.size > 0) report(unhandled.values().next().value, true);
    },
  };
}`;
