import { expect, test } from "vitest";
import { read } from "../../support.js";
import { ann, bob, codeOf, countOpenings } from "./harness.js";

const items = Array.from({ length: 60 }, (_, id) => ({
  id,
  text: id === 30 ? "长😀\n".repeat(900) : "short",
  cost: "hidden",
}));
const result_shape = { items: { path: "items[]", fields: { id: "id", text: "text" } } };
const list = read("list", {}, { max_return_bytes: 1000, result_shape, permissions: ["list"] });
const options = { handler: () => ({ items }), policy: { roles: { clerk: { permissions: ["list"] } } } };
const clerk = (caller) => ({ ...caller, roles: ["clerk"] });

export function storedResults(start) {
  test("read_result gives all the rest, in pieces that fit, within the shape", async () => {
    const { invoke, open, requests } = await start([list], options);
    const { data, truncated, call_id } = await invoke("list", {}, clerk(ann));
    const replica = open();
    async function rest(root, { path, kept }) {
      const steps = path.split(/[.[\]]+/).filter(Boolean);
      const holder = steps.slice(0, -1).reduce((value, step) => value[step], root);
      for (let args = { call_id, path, offset: kept }; args; ) {
        const page = await replica.invoke({ tool_name: "read_result", arguments: args, context: clerk(ann) });
        expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(1000);
        holder[steps.at(-1)] = holder[steps.at(-1)].concat(page.data.value);
        for (const cut of page.data.cuts ?? []) await rest(root, cut);
        args = page.next_page;
      }
    }
    await rest(data, truncated.cuts[0]);
    expect(data.items).toEqual(items.map(({ id, text }) => ({ id, text })));
    expect(codeOf(await invoke("read_result", { call_id, path: "items[0].cost" }, clerk(ann)))).toBe(
      "invalid_arguments",
    );
    expect(requests).toHaveLength(1);
  });

  test("a large result is decrypted once for all its pages, and is gone once it is erased", async () => {
    const { reach, invoke } = await start([read("get")], { handler: () => Array(100).fill("x".repeat(1000)) });
    const { call_id } = await invoke("get", {}, ann);
    const openings = countOpenings();
    let pages = 0;
    for (let args = { call_id }; args; pages++) args = (await invoke("read_result", args, ann)).next_page;
    expect([pages > 5, openings()]).toEqual([true, 1]);
    await reach.forget(ann);
    expect(codeOf(await invoke("read_result", { call_id }, ann))).toBe("denied");
  });

  test("read_result gives nothing to another caller, or to one who has lost the right", async () => {
    const { invoke } = await start([list], options);
    const { call_id } = await invoke("list", {}, clerk(ann));
    for (const caller of [clerk(bob), clerk({ ...ann, app_id: "other" }), clerk({}), ann]) {
      expect(codeOf(await invoke("read_result", { call_id }, caller))).toBe("denied");
    }
    expect(codeOf(await invoke("read_result", { call_id: "\0" }, clerk(ann)))).toBe("denied");
  });
}
