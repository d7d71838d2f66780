export const DEFAULT_SEARCH_LIMIT = 10;
/** For a model or a caller over a network. */
export const MAX_SEARCH_LIMIT = 50;
/** What a request says after this is not searched for. */
export const MAX_QUERY_LENGTH = 1000;
