import { expect, test } from "vitest";
import { builtSoundly } from "../../helpers/project.js";
import { array, parameter, ref, shop } from "../specs.js";

const only = async (specs) => (await builtSoundly(specs)).catalog.tools[0];
const http = (operation, more, rest?) => only(shop({ [operation]: more }, rest));
const rpc = (name, { comment = "", options = "" } = {}) =>
  only({
    "a.proto": `syntax = "proto3"; message M {} service S {\n// ${comment}\nrpc ${name}(M) returns (M) { ${options} } }`,
  });

test.each([
  ["GET /apps.uninstall", "apps_uninstall", "destructive"],
  ["GET /users/{id}/delete", "getUserDelete", "destructive"],
  ["GET /views.open", "views_open", "write"],
  ["GET /jobs/{id}/start", undefined, "write"],
  ["GET /a", "getOrCreateUser", "write"],
  ["GET /repos/{id}/archive", "getArchive", "read"],
  ["GET /backups/{id}/restore", "get_restore_status", "read"],
  ["GET /refunds", "refund_list", "read"],
  ["GET /a", "readDaemonSet", "read"],
  ["POST /search", "searchOrders", "write"],
  ["POST /orders/{id}/purge", undefined, "destructive"],
  ["POST /a", "listMemberDelete", "destructive"],
  ["DELETE /a", "getThing", "destructive"],
  ["GET /Server/check-update", undefined, "read"],
  ["GET /a", "clearList", "destructive"],
  ["GET /a", "PolicySetDefinitions_GetBuiltIn", "read"],
  ["GET /a", "TicketChanges_Query", "read"],
  ["GET /a", "getEarningByCodeAndStartDate", "read"],
  ["GET /a", "UserDelete_Get", "destructive"],
  ["GET /a", "viewDrop", "destructive"],
  ["GET /database/reset", undefined, "destructive"],
  ["POST /a", "reset_database", "destructive"],
  ["POST /a", "factoryReset", "destructive"],
  ["POST /a", "resetPassword", "write"],
  ["POST /password/reset", undefined, "write"],
  ["GET /UpdateGroups", "getGroups", "read"],
  ["GET /a", "eliminarUsuario", "destructive"],
  ["GET /a", "删除用户", "destructive"],
  ["GET /a", "用户删除", "destructive"],
  ["GET /a", "获取已删除用户", "read"],
  ["GET /a", "benutzerLöschen", "destructive"],
  ["GET /a", "modifierUtilisateur", "write"],
  ["GET /a", "удалитьПользователя", "destructive"],
  ["GET /a", "obtenerUsuario", "read"],
  ["GET /modifier-groups", "modifierGroups", "read"],
  ["GET /usuarios/excluir/{id}", undefined, "destructive"],
  ["GET /用户/删除", undefined, "destructive"],
  ["GET /api?method=photos.delete", undefined, "destructive"],
  ["GET /api?action=list", undefined, "read"],
  ["GET /pods/{name}/exec", "connectGetPodExec", "destructive"],
  ["GET /pods/{name}/portforward", "getPodPortforward", "destructive"],
  ["GET /pods/{name}/proxy", "connectGetPodProxy", "destructive"],
  ["HEAD /nodes/{name}/proxy/{path}", "getNodeProxy", "destructive"],
  ["GET /networks/{id}/proxy", "getProxySettings", "read"],
  ["GET /nodes/{name}/proxy/{rest}", undefined, "destructive"],
  ["GET /v1/proxy/nodes/{name}/{path}", undefined, "destructive"],
  ["GET /hosts/{id}/exec/{exec_id}", undefined, "read"],
  ["GET /Server/validate-update", undefined, "read"],
  ["GET /deleteuser.php", undefined, "destructive"],
  ["GET /a", "userdelete", "destructive"],
  ["GET /deletedusers", undefined, "read"],
  ["GET /a", "teardownEnv", "destructive"],
  ["GET /a", "usunUzytkownika", "destructive"],
  ["GET /a", "kullaniciSil", "destructive"],
  ["GET /a", "hapusPengguna", "destructive"],
])("%s with the id %s is %s", async (operation, operationId, effect) => {
  expect((await http(operation, { operationId })).effect).toBe(effect);
});

test.each([
  ["Permanently deletes the user", "destructive"],
  ["This endpoint will remove the user.", "destructive"],
  ["[Beta] Used for deleting a user", "destructive"],
  ["Returns the next message and deletes it", "destructive"],
  ["Clear cache", "destructive"],
  ["Get or create a cart", "write"],
  ["Closes the ticket", "write"],
  ["Elimina el usuario", "destructive"],
  ["Supprime définitivement l'utilisateur", "destructive"],
  ["Einen Benutzer endgültig löschen", "destructive"],
  ["Atualiza o cadastro", "write"],
  ["Удаляет пользователя", "destructive"],
  ["永久删除该用户", "destructive"],
  ["获取消息并删除", "destructive"],
  ["ユーザーを削除します", "destructive"],
  ["사용자 삭제", "destructive"],
  ["Видаляє користувача", "destructive"],
  ["Xóa người dùng", "destructive"],
  ["حذف المستخدم", "destructive"],
  ["Eliminación de usuario", "destructive"],
  ["Este endpoint permite eliminar un usuario", "destructive"],
  ["Admin only. Deletes the user.", "destructive"],
  ["Gets the user. This also deletes it.", "destructive"],
  ["When called, erases the user", "destructive"],
  ["The user is permanently deleted", "destructive"],
  ["v2 - Delete user", "destructive"],
  ["Warning: deletes the user", "destructive"],
  ["Empties the recycle bin", "destructive"],
  ["Tears down the cluster", "destructive"],
  ["Logs the user out", "write"],
  ["Shuts down the server", "write"],
  ["Fecha de eliminación", "read"],
  ["Check a user is deleted", "read"],
  ["Whether it is deleted", "read"],
  ["Gets the user. If an admin deletes the user, this fails.", "read"],
  ["Reports: change history", "read"],
  ["Logs of a user", "read"],
  ["削除されたユーザーを取得", "read"],
  ["查询删除记录", "read"],
  ["Lista de usuarios para eliminar", "read"],
  ["Lists deleted users", "read"],
  ["Deleted users", "read"],
  ["Lists commits and updates", "read"],
  ["Lists the users who can create and delete repositories", "read"],
  ["Change history", "read"],
  ["Refund status", "read"],
  ["Updates for a user", "read"],
  ["The Triggers endpoint", "read"],
  ["Enables you to look at a user", "read"],
  ["Executes a search", "read"],
])("a GET that is described as %j is %s", async (text, effect) => {
  for (const key of ["summary", "description"])
    expect((await http("GET /users/{id}", { operationId: "getUser", [key]: text })).effect).toBe(effect);
});

test.each([
  ["act", "Permanently deletes the user", "destructive"],
  ["act", "Removes the user", "destructive"],
  ["unpin", "Removes the pin", "write"],
  ["act", "Returns the user", "write"],
])("a POST %s that is described as %j is %s", async (operationId, summary, effect) => {
  expect((await http("POST /a", { operationId, summary })).effect).toBe(effect);
});

test.each([
  ["Returns the next message and deletes it.", "destructive"],
  ["Deletes the message.", "read"],
])("under a summary that says get, the description %j gives %s", async (description, effect) => {
  expect((await http("GET /next", { summary: "Get a message", description })).effect).toBe(effect);
});

const oneOf = (...values) => ({ type: "string", enum: values });

test.each([
  [parameter("action", "query", oneOf("list", "delete", "add")), "destructive"],
  [parameter("method", "query", oneOf("GET", "PUT")), "write"],
  [parameter("X-HTTP-Method-Override", "header", oneOf("DELETE")), "destructive"],
  [parameter("cmd", "query", ref("Command")), "destructive"],
  [parameter("http_method", "query", oneOf("GET", "DELETE")), "destructive"],
  [parameter("accion", "query", oneOf("ver", "eliminar")), "destructive"],
  [parameter("action", "query", { const: "delete" }), "destructive"],
  [parameter("action", "query", { type: "string" }, { description: "One of list, delete." }), "destructive"],
  [parameter("action", "query", oneOf("delete"), { description: "Only admins may delete." }), "destructive"],
  [parameter("mode", "query", oneOf("view", "delete")), "destructive"],
  [parameter("delete_after_read", "query", { type: "boolean" }), "destructive"],
  [parameter("remove_duplicates", "query", { type: "boolean" }), "read"],
  [parameter("actionType", "query", oneOf("create", "delete")), "read"],
  [parameter("method", "query", oneOf("average", "median")), "read"],
  [parameter("status", "query", oneOf("delete")), "read"],
  [parameter("action", "query", array(oneOf("delete"))), "read"],
  [parameter("action", "query", oneOf("delete"), { description: "Filter by the kind of event." }), "read"],
])("a GET with the parameter %j is %s", async (one, effect) => {
  const schemas = { Command: oneOf("user.get", "user.remove") };
  expect((await http("GET /api", { parameters: [one] }, { schemas })).effect).toBe(effect);
});

test.each([
  ["CheckOut", "write"],
  ["CheckAndMutateRow", "write"],
  ["ReadModifyWriteRow", "write"],
  ["GetAndIncrement", "write"],
  ["Export", "write"],
  ["ViewDrop", "destructive"],
  ["QueryKill", "destructive"],
  ["QueryKillAll", "destructive"],
  ["ListClear", "destructive"],
  ["SearchIndexDelete", "destructive"],
  ["CountReset", "write"],
  ["ListPush", "write"],
  ["ListPop", "write"],
  ["CountIncr", "write"],
  ["ViewAlter", "write"],
  ["GetDel", "destructive"],
  ["ResetDatabase", "destructive"],
  ["EliminarUsuario", "destructive"],
  ["CheckBalance", "read"],
  ["GetTermsAndConditions", "read"],
  ["GetRefund", "read"],
  ["ListDeployKeys", "read"],
])("the RPC %s is %s", async (name, effect) => {
  expect((await rpc(name)).effect).toBe(effect);
});

test("a sign of a change beats a protocol's sign of reading, in every reader", async () => {
  const options = "option idempotency_level = NO_SIDE_EFFECTS;";
  expect((await rpc("ViewDrop", { options })).effect).toBe("destructive");
  expect((await rpc("GetJob", { comment: "GetJob returns the next job and removes it.", options })).effect).toBe(
    "destructive",
  );
  for (const field of ['"Permanently deletes the user." user', "userDelete", "resetDatabase", "eliminarUsuario"])
    expect((await only({ "a.graphql": `type Query { ${field}: Int }` })).effect).toBe("destructive");
  const declared = {
    name: "user",
    description: "Permanently deletes it.",
    protocol: "http",
    method: "GET",
    endpoint: "/u",
  };
  expect((await only({ "a.tools.json": [declared] })).effect).toBe("destructive");
});

test("a tool records the evidence for its effect, and is not named like a read against it", async () => {
  expect(await http("GET /a", { operationId: "getUser", summary: "Permanently deletes the user" })).toMatchObject({
    name: "delete_user",
    evidence: { summary: "delete" },
  });
  expect((await http("GET /a", { operationId: "listUsers" })).evidence).toEqual({ protocol: "GET", name: "list" });
  expect((await rpc("GetUser")).evidence).toEqual({ name: "get" });
  expect((await rpc("Frobnicate")).evidence).toBeUndefined();
  const overridden = shop({ "POST /a": { operationId: "listUsers" } }, {}, "tools: { listUsers: { effect: read } }");
  expect((await only(overridden)).evidence).toEqual({ override: "read" });
});
