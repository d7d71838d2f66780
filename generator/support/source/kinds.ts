export const DATA_FILE = /\.(json|ya?ml)$/i;
export const GRAPHQL_FILE = /\.(graphqls?|gql)$/i;

/** Files that can be a spec or part of one. */
export const SPEC_FILE = /\.(json|ya?ml|proto|protoset|graphqls?|gql|wsdl|xsd)$/i;

/** The overrides and the lock, which can hold what looks like a spec. */
export const isReachFile = (file: string): boolean => /[/\\]reach\.(overrides|lock)\.\w+$/.test(file);
