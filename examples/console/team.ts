// The catalog of specs/, with what a team would add to its overrides for the console.
import type { Catalog, Tool } from "reach-gen/runtime";
import { catalog as generated } from "../../generated/index.js";

const DELETION = { approval: "dual", permissions: ["order:delete"] } as const;

export const catalog: Catalog = {
  apis: generated.apis,
  tools: generated.tools.map((tool: Tool) => (tool.name === "delete_order" ? { ...tool, ...DELETION } : tool)),
  policy: {
    roles: { ...generated.policy.roles, on_call: { permissions: ["reach:operate", "order:read", "user:read"] } },
  },
};

export const PEOPLE = {
  onCall: { user_id: "on_call_1", roles: ["on_call"] },
  supervisor: { user_id: "supervisor_1", roles: ["supervisor"] },
  secondSupervisor: { user_id: "supervisor_2", roles: ["supervisor"] },
  thirdSupervisor: { user_id: "supervisor_3", roles: ["supervisor"] },
  customer: { user_id: "u_10086", roles: ["customer"] },
  employee: { user_id: "employee_1", roles: ["employee"] },
};
