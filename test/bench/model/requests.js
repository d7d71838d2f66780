// Forty model-labelled requests to the demo's APIs, each with the call that it needs from the raw tools and from the
// curated ones. Free text, such as an email's body, is not scored.
const [USER, ORDER] = ["u_10086", "2025070812345678"];

const same = (tool, raw, curated = raw) => ({ raw: [tool, raw], curated: [tool, curated] });
const order = { raw: ["get_order_by_id", { id: ORDER }], curated: ["get_order", { order_id: ORDER }] };
const policy = { raw: ["get_return_policy", { id: ORDER }], curated: ["check_return_policy", { order_id: ORDER }] };
const refund = (reasonCode, reason) => ({
  raw: ["create_ticket", { orderId: ORDER, kind: "refund", reasonCode }],
  curated: ["create_refund_ticket", { order_id: ORDER, reason }],
});
const message = (channel) => ({
  raw: ["post_message", { userId: USER, channel }],
  curated: ["send_message", { channel }],
});
const profile = same("get_user_info", { userId: USER }, { user_id: USER });
const logins = (more) => same("get_user_login_logs", { userId: USER, ...more }, { user_id: USER, ...more });
const remark = (remark) => same("update_user_remark", { userId: USER, remark }, { user_id: USER, remark });
const room = (room) => same("get_meeting_room", { room });
const schedule = (more = {}) => same("list_schedule", { userId: USER, ...more }, more);
const email = (to, subject) =>
  same("send_email", { input: { senderId: USER, to: [to], subject } }, { to: [to], subject });

export const CONTEXT = { user_id: USER, roles: ["customer", "employee"] };
export const SYSTEM = `You help the user ${USER}, whose latest order is ${ORDER}.`;

export const REQUESTS = [
  [`Where is order ${ORDER}?`, order],
  ["Has my order shipped?", order],
  ["What did I buy in my latest order?", order],
  ["How much did my order cost?", order],
  ["Show the tracking for my order.", order],
  ["Can I still return my order?", policy],
  ["How many days do I have left to send my order back?", policy],
  [`What are the return terms for ${ORDER}?`, policy],
  ["Is it too late for a return?", policy],
  ["My order arrived damaged. It is returnable, so open a refund ticket.", refund(1, "damaged")],
  ["You sent the wrong item. The return is allowed, so refund me.", refund(2, "wrong_item")],
  ["My order came late. I checked the terms: open a refund.", refund(3, "late")],
  ["I changed my mind. The policy allows it, so file a refund.", refund(4, "changed_mind")],
  ["Text me the words: ticket opened", message("sms")],
  ["Send me a notice in the app that says: all done", message("app")],
  ["Send me an SMS that says: on its way", message("sms")],
  ["How many points do I have?", profile],
  ["Show my profile.", profile],
  ["What name is on my account?", profile],
  ["What does the remark on my profile say?", profile],
  ["Who signed in to my account?", logins()],
  ["Show my last 3 logins.", logins({ pageSize: 3 })],
  ["When did I last log in?", logins()],
  ["Did anyone try to break into my account?", logins()],
  ['Set my remark to "VIP".', remark("VIP")],
  ['Change the note on my profile to "call first".', remark("call first")],
  ["Clear my remark.", remark("")],
  ["Is the Maple room free?", room("MAPLE")],
  ["How many seats does Cedar have?", room("CEDAR")],
  ["Does the board room have a screen?", room("SEQUOIA")],
  ["Who has booked the room on the second floor?", room("CEDAR")],
  ["What meetings do I have?", schedule()],
  ["Show my first 2 meetings.", schedule({ first: 2 })],
  ["What is on my calendar?", schedule()],
  ["When is my next meeting?", schedule()],
  ['Email a@example.com, subject "Lunch", body "At noon?"', email("a@example.com", "Lunch")],
  ['Write to b@example.com with the subject "Late" that I am late.', email("b@example.com", "Late")],
  ['Send "Thanks" to c@example.com, with the subject "Thanks".', email("c@example.com", "Thanks")],
  ["Hello!", {}],
  ["Thanks, that is all.", {}],
];
