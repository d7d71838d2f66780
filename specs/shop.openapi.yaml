openapi: 3.1.0
info:
  title: After-sales desk
  version: 1.0.0
servers:
  - url: http://127.0.0.1:4100/api
security:
  - token: []

paths:
  /orders/{id}:
    get:
      operationId: getOrderById
      tags: [orders]
      summary: Get an order
      parameters:
        - $ref: "#/components/parameters/OrderId"
        - name: view
          in: query
          description: 1 leaves out the tracking events, 2 has them.
          schema: { type: integer, enum: [1, 2], default: 2 }
      responses:
        "200":
          description: The order.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
        "404": { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteOrder
      tags: [orders]
      summary: Erase an order and its tickets
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "204": { description: Erased. }

  /orders/{id}/return-policy:
    get:
      operationId: getReturnPolicy
      tags: [orders]
      summary: Get the return terms of an order
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200":
          description: The terms.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/ReturnPolicy" }
        "404": { $ref: "#/components/responses/Problem" }

  /tickets:
    post:
      operationId: createTicket
      tags: [tickets]
      summary: Open a ticket
      parameters:
        - name: Idempotency-Key
          in: header
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Ticket" }
      responses:
        "201":
          description: The new ticket.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Ticket" }
        "422": { $ref: "#/components/responses/Problem" }

  /messages:
    post:
      operationId: postMessage
      tags: [messages]
      summary: Send a message to a customer
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [userId, channel, text]
              properties:
                userId: { type: string }
                channel: { type: string, enum: [sms, email, app] }
                text: { type: string, maxLength: 500 }
      responses:
        "200":
          description: Whether it was sent.
          content:
            application/json:
              schema:
                type: object
                required: [ok]
                properties:
                  ok: { type: boolean }
                  messageId: { type: string }
                  error: { type: string }

components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      schema: { type: string }
  responses:
    Problem:
      description: What went wrong.
      content:
        application/problem+json:
          schema:
            type: object
            properties:
              title: { type: string }
  schemas:
    Order:
      type: object
      required: [id, userId, status, totalCents, items, internalNotes]
      properties:
        id: { type: string }
        userId: { type: string }
        status: { type: string, enum: [paid, shipped, delivered, refunded] }
        totalCents: { type: integer }
        items:
          type: array
          items:
            type: object
            required: [quantity, product]
            properties:
              quantity: { type: integer }
              product:
                type: object
                required: [sku, name, costCents]
                properties:
                  sku: { type: string }
                  name: { type: string }
                  costCents: { type: integer, description: What the shop paid for it. }
        tracking:
          type: array
          items:
            type: object
            required: [time, place]
            properties:
              time: { type: string, format: date-time }
              place: { type: string }
              courierPhone: { type: string }
        internalNotes: { type: string }
    ReturnPolicy:
      type: object
      required: [returnable, daysLeft, terms]
      properties:
        returnable: { type: boolean }
        daysLeft: { type: integer }
        terms: { type: string }
    Ticket:
      type: object
      required: [id, state, orderId, kind, reasonCode]
      properties:
        id: { type: string, readOnly: true }
        state: { type: string, enum: [open, closed], readOnly: true }
        orderId: { type: string }
        kind: { type: string, enum: [refund, exchange, repair] }
        reasonCode: { type: integer, enum: [1, 2, 3, 4] }
        note: { type: string, maxLength: 500 }
