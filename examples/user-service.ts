// The user service's tools, which speak gRPC.
import { createReach } from "reach-gen/runtime";
import { catalog, updateUserRemark } from "../generated/index.js";
import { startUsers, USERS_TOKEN } from "./services/users.js";
import { callsAsModel, show } from "./show.js";

const users = await startUsers();
const env = { ...process.env, REACH_USERS_TOKEN: USERS_TOKEN };
const reach = createReach({ catalog, store: ":memory:", urls: { users: users.url }, env });
const user_id = "u_10086";
const context = { user_id, roles: ["customer"], session_id: crypto.randomUUID() };
const asModel = callsAsModel(reach, context);

await asModel("Over gRPC, with every digit of a 64-bit integer:", "get_user_info", { user_id });
await asModel("Refused: the profile is another user's.", "get_user_info", { user_id: "u_20001" });
await asModel("A page, and the arguments for the next:", "get_user_login_logs", { user_id, pageSize: 2 });

const change = { user_id, remark: "Prefers email." };
const updated = await reach.call(updateUserRemark, change, context, { confirm: () => true });
show("A write that the user confirmed:", updateUserRemark.name, change, updated);

await reach.close();
await users.close();
