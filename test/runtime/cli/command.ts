import { project as emptyProject, lockOf, repository } from "../../helpers/project.js";

export const dist = (path) => repository(`dist/${path}`);

/** A project with this catalog as its lock, whose `reach` runs with these variables. */
export function project(catalog, env = {}) {
  const user = emptyProject({ "generated/reach.lock.json": lockOf(catalog) });
  async function reach(...args) {
    const ended = await user.reach(...args, env);
    return { ...ended, json: () => JSON.parse(ended.stdout) };
  }
  return { ...user, reach };
}
