# yaml-language-server: $schema=../overrides.schema.json

roles:
  customer:
    { permissions: ["order:read", "after_sale:write", "message:write", "user:read", "user:write"], data_scope: own }
  supervisor: { permissions: ["order:*", "after_sale:*", "message:*", "user:*", "reach:approve"] }
  employee: { permissions: ["meeting:read", "email:send"], data_scope: own }

x-order-id: &order_id
  name: order_id
  description: The order's 16-digit number.
  pattern: '^\d{16}$'
  example: "2025070812345678"
x-order-owner: &order_owner { tool: get_order, path: userId }

apis:
  shop:
    defaults: { timeout_ms: 5000 }
    tools:
      getOrderById:
        name: get_order
        description: Look up one order.
        use_when: The customer asks about status, shipping or what they bought.
        avoid_when: The customer wants a refund. Use create_refund_ticket.
        params:
          id: *order_id
          view: { description: Detailed adds the tracking events., enum: { brief: 1, detailed: 2 } }
        result_shape:
          status: status
          product: items[0].product.name
          total_cents: totalCents
          events: { path: "tracking[]", fields: [time, place] }
        permissions: ["order:read"]
        resource_policy: { rule: scoped, param: id, owner: *order_owner }

      getReturnPolicy:
        name: check_return_policy
        description: Check whether an order can still be returned, and on what terms.
        use_when: Before opening a refund ticket.
        params:
          id: *order_id
        permissions: ["order:read"]
        resource_policy: { rule: scoped, param: id, owner: *order_owner }

      createTicket:
        name: create_refund_ticket
        description: Open a ticket to refund one order.
        use_when: The customer wants their money back, and check_return_policy allows it.
        params:
          orderId: *order_id
          kind: { value: refund }
          reasonCode:
            name: reason
            description: Why the customer wants a refund.
            enum: { damaged: 1, wrong_item: 2, late: 3, changed_mind: 4 }
          note: { description: "The customer's own words, for the staff." }
        result_shape: { ticket_id: id, state: state }
        permissions: ["after_sale:write"]
        resource_policy: { rule: scoped, param: orderId, owner: *order_owner }

      postMessage:
        name: send_message
        description: Send the customer a short notice.
        use_when: A ticket was opened, and the customer should have its number.
        params:
          userId: { from: context.user_id }
          channel: { description: Where the notice goes. }
          text: { description: "The notice, in the customer's language." }
        permissions: ["message:write"]
        resource_policy: { rule: any }

  users:
    base_url: http://127.0.0.1:4101
    tools:
      GetUserInfo:
        params: &user_id
          user_id: { name: user_id }
        result_shape: { name: displayName, remark: remark, locked: locked, points: points }
        permissions: ["user:read"]
        resource_policy: &own_user { rule: self_or_role, param: user_id, roles: [supervisor] }

      UpdateUserRemark:
        params:
          <<: *user_id
          remark: { maxLength: 200 }
        result_shape: [remark]
        permissions: ["user:write"]
        resource_policy: *own_user
        rate_limit: { per_minute: 20, key: user_id }

      GetUserLoginLogs:
        use_when: The user asks who signed in to their account, or why it is locked.
        params: *user_id
        permissions: ["user:read"]
        resource_policy: *own_user

  meetings:
    base_url: http://127.0.0.1:4102/graphql
    defaults: { resource_policy: { rule: any } }
    tools:
      meetingRoom:
        use_when: Someone asks whether a room is free, or how large it is.
        result_shape:
          seats: seats
          has_screen: hasScreen
          busy: { path: "bookings[]", fields: [startsAt, endsAt] }
        permissions: ["meeting:read"]

      schedule:
        description: List the user's own meetings, earliest first.
        params:
          userId: { from: context.user_id }
        result_shape:
          meetings: { path: "nodes[]", fields: [title, room, startsAt] }
        permissions: ["meeting:read"]

      sendEmail:
        description: Send an email in the user's name.
        expose: [input.to, input.subject, input.body]
        params:
          input.senderId: { from: context.user_id }
        result_shape: { message_id: messageId }
        permissions: ["email:send"]
