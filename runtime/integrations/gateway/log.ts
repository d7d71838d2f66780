import { destination, pino } from "pino";

/** The part of a pino logger that the servers use. */
export type Log = Record<"info" | "error", (fields: object, message: string) => void>;

/** Lines that cannot be written wait in memory, and later ones are dropped. */
const MAX_WAITING_BYTES = 2 ** 20;

/** JSON lines on stderr. */
export const defaultLogger = (): Log =>
  pino(destination({ dest: 2, sync: true, maxLength: MAX_WAITING_BYTES }).on("error", () => {}));

/** A log that cannot be written must not cost a caller the result of a write. */
export function neverFailing(logger: Log): Log {
  const at = (level: keyof Log) => (fields: object, message: string) => {
    try {
      logger[level](fields, message);
    } catch {
      // There is nowhere left to say so.
    }
  };
  return { info: at("info"), error: at("error") };
}
