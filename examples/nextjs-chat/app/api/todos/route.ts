// Stands in for the API that specs/todos.openapi.yaml describes, with its data in memory.
const todos: { title: string }[] = [];

export const GET = async () => Response.json(todos);

export async function POST(request: Request) {
  const { title } = await request.json();
  todos.push({ title });
  return Response.json({ title }, { status: 201 });
}
