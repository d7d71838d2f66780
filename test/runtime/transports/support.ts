import { builtSoundly, opened } from "../../helpers/project.js";

/** Builds a specs folder and calls its tools as they are, with no upstream put behind them. Writes are confirmed. */
export async function live(specs, options = {}) {
  const result = await builtSoundly(specs);
  return { ...result, ...caller(result.catalog, options) };
}

export function caller(catalog, options = {}) {
  const { reach } = opened(catalog, options);
  const call = (name, args = {}, context = {}, callOptions = {}) => reach.call({ name }, args, context, callOptions);
  /** The data of a call that must succeed. */
  const data = async (...request) => {
    const result = await call(...request);
    if (!result.ok) throw new Error(`${result.error.code}: ${result.error.message}`);
    return result.data;
  };
  const error = async (...request) => (await call(...request)).error;
  return { reach, call, data, error };
}

/** A declared tool. Its arguments are required unless their name ends in `?`. */
export function declared(name, binding, args = {}, more = {}) {
  const properties = Object.fromEntries(
    Object.entries(args).map(([key, type]) => [key.replace("?", ""), typeof type === "string" ? { type } : type]),
  );
  const required = Object.keys(args).filter((key) => !key.endsWith("?"));
  const input_schema = { type: "object", properties, required };
  return { name, description: `The tool ${name}.`, ...binding, input_schema, retry: false, ...more };
}

export const sql = (name, query, args?, more?) => declared(name, { protocol: "sql", query }, args, more);
export const command = (name, argv, args?, more?) => declared(name, { protocol: "command", argv }, args, more);
export const READ = { effect: "read" };

export const HOSTILE = [
  "'; DROP TABLE notes; --",
  '" ; $(touch pwned) `id` | & *',
  "</a><b x='1'>&amp;]]>",
  ":id $1 ?",
];

export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return true;
  } catch {
    return false;
  }
}
