import { memoised } from "../../support/util.js";
import { words } from "../naming/words.js";

/** What an operation's name and effect are read from. */
export interface Endpoint {
  /** Upper case. */
  method: string;
  path: string;
  operationId?: string;
}

export interface Segment {
  text: string;
  words: string[];
  isParameter: boolean;
}

const PREFIX = /^(api|apis|rest|v\d+\w*(\.\d+)*|\d[\d.-]*)$/i;

const segmentOf = memoised(
  (part: string): Segment => ({ text: part, words: words(part), isParameter: part.startsWith("{") }),
);

/** Every piece of the path. A `#suffix` or `:verb` is a piece too. */
export const partsOf = memoised((path: string): readonly Segment[] =>
  path
    .split(/[/#:]|(\{[^{}]*\})/)
    .filter(Boolean)
    .map(segmentOf),
);

/** The path's segments, without its `/api/v1` or a `.json`. */
export const segmentsOf = memoised((path: string): readonly Segment[] => {
  const parts = partsOf(path.replace(/\?.*|\.(json|xml|\{\w+\})$/, ""));
  const start = parts.findIndex((part, index) => !PREFIX.test(part.text) || index === parts.length - 1);
  return parts.slice(start).filter((segment) => segment.words.length > 0);
});

export function pathPrefix(path: string): string {
  const first = segmentsOf(path).find((segment) => !segment.isParameter);
  return first?.words.join("-") ?? "";
}

/** The words of the call that a path such as `/?Action=StopServer` selects. */
export function actionOf(path: string): string[] | undefined {
  const action = /[?#&]Action=(\w+)/.exec(path)?.[1];
  return action === undefined ? undefined : words(action);
}

const wordsOfId = memoised(words);

/** Whether the id only spells the method and the path, as `PostChargesChargeRefunds` and `put_files_id` do. */
export function isMechanical(endpoint: Endpoint): boolean {
  const { method, path, operationId = "" } = endpoint;
  if (isSwashbuckle(endpoint)) return true;
  if (!operationId.toLowerCase().startsWith(method.toLowerCase())) return false;
  const [first, ...rest] = wordsOfId(operationId);
  if (first !== method.toLowerCase()) return false;
  const segments = segmentsOf(path);
  const spellings = [
    words(path),
    segments.flatMap((segment) => segment.words),
    segments.flatMap((segment) => (segment.isParameter ? ["id"] : segment.words)),
  ];
  return spellings.some((spelling) => spelling.join("") === rest.join(""));
}

/** Swashbuckle names `GET /api/Users/{id}` `ApiUsersByIdGet`. */
export function isSwashbuckle({ method, path, operationId = "" }: Endpoint): boolean {
  if (!operationId.toUpperCase().endsWith(method)) return false;
  return (
    wordsOfId(operationId).join("") === words(`${path.replaceAll("{", "by ")} ${method}`).join("") &&
    /^Api|By/.test(operationId)
  );
}

/** The id's words, without what frameworks add to it. */
export function idWords({ method, path, operationId = "" }: Endpoint): readonly string[] {
  const all = wordsOfId(operationId);
  // An action that is offered under two methods has the ids `GET_StopServer` and `POST_StopServer`.
  if (operationId.startsWith(`${method}_`) && actionOf(path)) return all.slice(1);
  const id = all.join(" ");
  const route = id.endsWith(method.toLowerCase()) && ` ${[...words(path), method.toLowerCase()].join(" ")}`;
  const short = route && id.endsWith(route) ? id.slice(0, -route.length) : id;
  const plain = short.replace(/ using (get|post|put|patch|delete|head|options)( ?\d+)?$/, "");
  // NestJS writes `UsersController_findAll`, and grpc-gateway `UserService_GetUser`. A word of the path is no suffix.
  const suffix = /(Controller|Service)[_.-]/.exec(operationId)?.[1]?.toLowerCase();
  const bare = suffix && !path.toLowerCase().includes(suffix) ? plain.replace(` ${suffix} `, " ") : plain;
  return bare === id ? all : bare.split(" ").filter(Boolean);
}
