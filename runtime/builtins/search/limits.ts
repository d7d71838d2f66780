export const DEFAULT_SEARCH_LIMIT = 10;
/** For a model or a caller over a network. */
export const MAX_SEARCH_LIMIT = 50;
/** What a model or a person is told when the best match is no hit. It says nothing of the tool. */
export const FORBIDDEN_NOTICE =
  "The tool that matches best is one that this caller may not use. Tell the user, and do not use another in its place.";
/** What a request says after this is not searched for. */
export const MAX_QUERY_LENGTH = 1000;
