// Small OpenAPI documents for tests.

export const string = { type: "string" };
export const integer = { type: "integer" };
export const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
export const object = (properties, required?, more = {}) => ({ type: "object", properties, required, ...more });
export const array = (items) => ({ type: "array", items });
export const parameter = (name, place, schema = string, more = {}) => ({ name, in: place, schema, ...more });
export const body = (schema, type = "application/json", more = {}) => ({
  required: true,
  content: { [type]: { schema, ...more } },
});
export const reply = (schema, type = "application/json") => ({
  200: { description: "", content: { [type]: { schema } } },
});

/** `operations` is keyed like "GET /orders". */
export function openapi(operations, { schemas, components, ...more } = {}) {
  const paths = {};
  for (const [key, operation] of Object.entries(operations)) {
    const [method, path] = key.split(" ");
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  return {
    openapi: "3.0.3",
    info: { title: "Shop", version: "1" },
    paths,
    components: { schemas, ...components },
    ...more,
  };
}

/** A specs folder with the one API `shop`. `overrides` is YAML for what lies under `apis.shop`, and starts on line 3. */
export function shop(operations, more = {}, overrides?) {
  const lines = overrides?.replace(/^\n/, "").trimEnd().split("\n");
  const indent = lines?.[0].search(/\S/);
  const yaml = lines && `apis:\n  shop:\n${lines.map((line) => `    ${line.slice(indent)}`).join("\n")}\n`;
  return { "shop.json": openapi(operations, more), ...(yaml && { "reach.overrides.yaml": yaml }) };
}

/** A specs folder whose one tool, `create_thing`, sends this body. */
export const withBody = (schema, more = {}) =>
  shop({ "POST /things": { operationId: "createThing", requestBody: body(schema) } }, more);

export const inFolder = (files, folder = "specs") =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
