import { findDeclaredApis } from "./declared/find.js";
import { findGraphqlApis } from "./graphql/find.js";
import { findMcpApis } from "./mcp/find.js";
import { findOpenApis } from "./openapi/find.js";
import { findProtoApis } from "./proto/find.js";
import type { FindApis } from "./reader.js";
import { findSoapApis } from "./soap/find.js";

/** Every spec format that Reach reads. */
export const FORMATS: readonly FindApis[] = [
  findOpenApis,
  findProtoApis,
  findGraphqlApis,
  findDeclaredApis,
  findMcpApis,
  findSoapApis,
];
