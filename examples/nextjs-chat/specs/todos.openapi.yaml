openapi: 3.1.0
info: { title: To-do list, version: "1" }
servers:
  - url: http://127.0.0.1:3000/api
paths:
  /todos:
    get:
      operationId: listTodos
      summary: List the things to do.
      responses:
        "200":
          description: Each to-do, oldest first.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Todo" } }
    post:
      operationId: createTodo
      summary: Add a thing to do.
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Todo" }
      responses:
        "201":
          description: The new to-do.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Todo" }
components:
  schemas:
    Todo:
      type: object
      required: [title]
      properties:
        title: { type: string, description: What is to be done. }
