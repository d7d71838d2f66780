import type { OpenAPIV2 as V2, OpenAPIV3_2 as V3 } from "openapi-types";

/** The named keys of every member of a union, without index signatures. */
type Keys<T> = T extends unknown ? keyof { [Key in keyof T as string extends Key ? never : Key]: true } : never;

/**
 * An object of an OpenAPI document as it was written. Only the keys that the standard defines can be read, and no
 * value is taken on trust, since real specs are seldom valid.
 */
type Written<T> = { readonly [Key in Keys<T> & string]?: unknown };

export type RawDocument = Written<V3.Document | V2.Document>;
export type RawPathItem = Written<V3.PathItemObject>;
export type RawOperation = Written<V3.OperationObject | V2.OperationObject>;
export type RawParameter = Written<V3.ParameterObject | V2.InBodyParameterObject | V2.GeneralParameterObject>;
export type RawRequestBody = Written<V3.RequestBodyObject>;
export type RawResponse = Written<V3.ResponseObject | V2.ResponseObject>;
export type RawMediaType = Written<V3.MediaTypeObject>;
export type RawServer = Written<V3.ServerObject>;
export type RawSecurityScheme = Written<V3.SecuritySchemeObject | V2.SecuritySchemeObject>;
