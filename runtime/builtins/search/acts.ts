import type { Tool } from "../../contract/index.js";

/** What a request asks for, or a tool does. `write` is any other change, such as to merge or to send. */
export type Act = "read" | "create" | "update" | "delete" | "write";

const list = (verbs: string): string[] => verbs.split(/,\s*/);

/** Verbs that say nothing but the act. */
const PLAIN: Readonly<Record<Act, string[]>> = {
  read: list(`get, list, show, see, view, display, fetch, retrieve, describe, look at, give me, tell me, pull up, browse,
    查看, 显示, 列出, 获取, 看看, 看一下`),
  create: list(`create, add, new, make, set up, spin up, put, insert, 创建, 新建, 添加, 新增, 建立, 建一, 加一`),
  update:
    list(`update, change, edit, modify, set, patch, alter, adjust, amend, fix, correct, 修改, 更新, 更改, 编辑, 设置,
    设为, 改为, 改成, 更换`),
  delete:
    list(`delete, remove, destroy, erase, get rid of, throw away, throw out, tear down, take down, take back, wipe,
    删除, 删掉, 移除, 去掉, 删了`),
  write: [],
};

/** Verbs that also say what is done, and so are searched for. */
const TELLING: Readonly<Record<Act, string[]>> = {
  read: list(`find, search, look up, look for, read, download, check, count, compare, diff, query, inspect, preview,
    suggest, recommend, 查询, 查找, 搜索, 下载, 查一下`),
  create:
    list(`open, start, begin, post, write, submit, file, report, raise, register, upload, attach, book, record, log,
    generate, draft, schedule, place, issue, give, grant, leave a, leave an, launch, provision, 上传, 发布, 发送, 生成`),
  update:
    list(`rename, move, replace, switch, mark, turn, close, reopen, reschedule, postpone, increase, decrease, extend,
    reassign, finish, complete, resolve, configure, 重命名, 改名, 标记, 关闭, 分配, 移到, 移动`),
  delete: list(
    `drop, discard, trash, clear, purge, revoke, kick, kill, cancel, withdraw from, 取消, 撤销, 撤回, 解除, 踢出, 清除, 清空`,
  ),
  write: list(`send, stop, pause, resume, run, undo, undelete, unarchive, unpause, 邀请, 停止, 暂停, 恢复, 复制`),
};

/** Each verb's act, and whether that is all that it says. */
export const VERBS = new Map(
  [PLAIN, TELLING].flatMap((table) =>
    Object.entries(table).flatMap(([act, verbs]) =>
      verbs.map((verb) => [verb, { act: act as Act, isPlain: table === PLAIN }] as const),
    ),
  ),
);

/** Whether a verb takes away what another made, as `unstar` does. `undelete` and its like bring something back. */
export const undoes = (verb: string): boolean =>
  /^un(?!do$|delete|archive|trash|pause|read|paid|sent|seen|it|ion|ique|iver|der|til)[a-z]{3,}(?<!ed)$/.test(verb);

/** `words` are those of the tool's name. */
export function actOf({ effect, operation }: Tool, words: readonly string[]): Act {
  if (effect === "read") return "read";
  const named = words.map((word) => VERBS.get(word)).find((verb) => verb?.isPlain && verb.act !== "read")?.act;
  if (operation.startsWith("DELETE ")) return "delete";
  if (words[0] === "put" || operation.startsWith("PATCH ")) return "update";
  if (undoes(words[0] ?? "")) return "delete";
  return named ?? (words[0] === "post" ? "create" : "write");
}
