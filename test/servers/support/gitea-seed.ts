/** Calls Gitea's API as its administrator, without Reach. */
export const apiOf =
  ({ url, token }) =>
  async (path: string, body = undefined, method = body ? "POST" : "GET") => {
    const headers = { authorization: `token ${token}`, "content-type": "application/json" };
    const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  };

export const MOST_COMMENTED = { number: 37, comments: 5 };

/** The numbers of the issues with "crash" in their title, by repository. */
export const CRASHES = { app: [3, 41, 77, 118], docs: [1, 2, 5], site: [1, 3, 4, 6] };

/** Three repositories with the label `bug`. `app` has 120 issues. */
export async function seedIssues(api: ReturnType<typeof apiOf>): Promise<void> {
  for (const [repo, count] of Object.entries({ app: 120, docs: 6, site: 6 })) {
    await api("/user/repos", { name: repo });
    await api(`/repos/reach/${repo}/labels`, { name: "bug", color: "#ee0701" });
    for (let number = 1; number <= count; number++) {
      const title = `${CRASHES[repo].includes(number) ? "A crash" : "A wish"} in part ${number}`;
      await api(`/repos/reach/${repo}/issues`, { title, body: `What happens in part ${number}, and what should.` });
    }
  }
  for (const { number, comments } of [MOST_COMMENTED, { number: 119, comments: 3 }]) {
    for (let at = 0; at < comments; at++)
      await api(`/repos/reach/app/issues/${number}/comments`, { body: `Note ${at}` });
  }
}
