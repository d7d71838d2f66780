import { integer, object, read, setUp, status, string, write } from "../../support.js";

export const ann = { user_id: "ann", session_id: "s1" };

const schemas = {
  Issue: object({ number: integer, title: string, comments: integer, user: { $ref: "#/$defs/User" } }),
  User: object({ login: string, password: string }),
};
const issue = { $ref: "#/$defs/Issue" };
const state = { type: "string", enum: ["open", "closed"], description: "Which issues." };

export const TOOLS = [
  read("list_issues", { state, page: integer }, { output: { type: "array", items: issue }, paging: { param: "page" } }),
  read("get_issue", { number: integer }, { output: issue, required: ["number"] }),
  write("comment", { number: integer, text: string, password: string }, { output: object({ id: integer }) }),
  write("label", { number: integer, password: string }, { approval: "confirm" }),
  write("wipe", { number: integer }, { approval: "confirm", effect: "destructive" }),
  write("pay_out", { number: integer }, { approval: "dual" }),
];

const issueOf = (number) => ({
  number,
  title: `Issue ${number}`,
  comments: (number * 7) % 5,
  user: { login: "bob", password: "hunter2-secret" },
});

/** Six issues in pages of two. Issue 404 is missing. */
export function tracker({ url, body }, response) {
  const { pathname, searchParams } = new URL(url, "http://localhost");
  const page = Number(searchParams.get("page") ?? 1);
  if (pathname === "/list_issues") return page > 3 ? [] : [issueOf(page * 2 - 1), issueOf(page * 2)];
  const number = Number(searchParams.get("number") ?? JSON.parse(body).number);
  if (number === 404) return status(response, 404, { message: "No such issue" });
  return pathname === "/get_issue" ? issueOf(number) : { id: number * 10 };
}

/** A Reach in front of an issue tracker. `start` is `setUp`, or the same on a store of the suite's. */
export async function world({ tools = TOOLS, ...options } = {}, start = setUp) {
  const made = await start(tools, { handler: tracker, schemas, ...options });
  const invoke = (args, context = ann, reach = made.reach, callOptions = {}) =>
    reach.invoke({ tool_name: "run_script", arguments: args, context }, callOptions);
  return {
    ...made,
    run: (code, ...rest) => invoke({ code }, ...rest),
    resume: ({ error }, ...rest) => invoke({ run_id: error.run_id }, ...rest),
    script: invoke,
    /** Each write that reached the upstream, such as `label 1`. */
    sent: () =>
      made.requests
        .filter(({ method }) => method === "POST")
        .map(({ url, body }) => `${url.slice(1)} ${JSON.parse(body).number}`),
  };
}
