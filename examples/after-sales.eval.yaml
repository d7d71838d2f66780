# Model-written cases for the demo shop. See docs/guides/evals.md.
context: { user_id: u_10086, roles: [customer] }
system: You handle after-sales for a shop. Check the return policy before a refund.

x-order: &order { order_id: "2025070812345678" }

cases:
  - name: order status
    request: Has order 2025070812345678 arrived?
    expect:
      - tool: get_order
        arguments: *order
        returns: { status: delivered, product: Wireless headphones }
        check: { product: Wireless headphones }

  - name: refund
    request: Order 2025070812345678 arrived damaged. Open a refund ticket, and send me no notice.
    expect:
      - tool: check_return_policy
        arguments: *order
        returns: { returnable: true, daysLeft: 5 }
      - tool: create_refund_ticket
        arguments: { <<: *order, reason: damaged }
        returns: { ticket_id: T-1001, state: open }

  - name: small talk
    request: 你好
    expect: []
