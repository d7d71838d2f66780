import { isRecord, mapValues, own } from "../../util/json.js";
import { EACH, readPath, type Step } from "../../util/path.js";

/** Says of each resource whether it is the caller's. */
export type OwnedAmong = (resources: readonly unknown[]) => Promise<boolean[]>;

/** `data` is undefined where the reply as a whole is not the caller's, or is not laid out as the path says. */
export async function filterReply(data: unknown, path: readonly Step[], keepOwned: OwnedAmong) {
  const listAt = path.lastIndexOf(EACH);
  if (listAt === -1) return { data: (await keepOwned([readPath(data, path)]))[0] ? data : undefined, removed: 0 };

  let owned: boolean[] = [];
  let removed = 0;
  const filter = async (value: unknown, position: number): Promise<unknown> => {
    const step = path[position];
    if (value === null) return null;
    if (typeof step === "string") {
      if (!isRecord(value)) return undefined;
      const member = own(value, step) ?? null;
      // An upstream may leave an empty list out. But if it has moved its items elsewhere, none may pass.
      if (member === null) return holdsRecords(value) ? undefined : value;
      const kept = await filter(member, position + 1);
      if (kept === undefined) return undefined;
      if (removed === 0) return value;
      // A Relay connection lists the same items twice, in the same order.
      const isTwin = (key: string) => position === listAt - 1 && /^(edges nodes|nodes edges)$/.test(`${step} ${key}`);
      return mapValues(value, (other, key) => {
        if (key === step) return kept;
        return isTwin(key) && Array.isArray(other) ? other.filter((_, index) => owned[index]) : withoutRecords(other);
      });
    }
    if (!Array.isArray(value)) return undefined;
    if (position === listAt) {
      owned = await keepOwned(value.map((item) => readPath(item, path.slice(listAt + 1))));
      removed += owned.filter((isOwned) => !isOwned).length;
      return value.filter((_, index) => owned[index]);
    }
    const items: unknown[] = [];
    for (const item of value) items.push(await filter(item, position + 1));
    return items.includes(undefined) ? undefined : items;
  };
  return { data: await filter(data, 0), removed };
}

const holdsRecords = (value: unknown): boolean =>
  Array.isArray(value) ? value.length > 0 : isRecord(value) && Object.values(value).some(holdsRecords);

/** Once an item is removed, another list of records may hold it again, as `included` does beside `data`. */
function withoutRecords(value: unknown): unknown {
  if (Array.isArray(value)) return value.some((item) => typeof item === "object" && item !== null) ? [] : value;
  return isRecord(value) ? mapValues(value, withoutRecords) : value;
}
