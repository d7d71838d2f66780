const notArray = (...fields: string[]) => fields.map((field) => `Request body property ${field} must be array`);
const CALLS = "POST /2010-04-01/Accounts/{AccountSid}";

/** Valid requests that Prism rejects: its fault, then each operation with exactly what Prism says of it. */
export const PRISM_FAULTS: Record<string, Record<string, Record<string, string[]>>> = {
  twilio: {
    "It keeps only the last of a repeated form field, though that is how OpenAPI sends a list.": {
      [`${CALLS}/Calls.json`]: notArray("StatusCallbackEvent", "RecordingStatusCallbackEvent"),
      [`${CALLS}/Calls/{CallSid}/Recordings.json`]: notArray("RecordingStatusCallbackEvent"),
      [`${CALLS}/Messages.json`]: notArray("PersistentAction", "MediaUrl"),
      [`${CALLS}/Conferences/{ConferenceSid}/Participants.json`]: notArray(
        "StatusCallbackEvent",
        "ConferenceStatusCallbackEvent",
        "RecordingStatusCallbackEvent",
        "ConferenceRecordingStatusCallbackEvent",
      ),
      [`${CALLS}/ConnectApps/{Sid}.json`]: notArray("Permissions"),
    },
  },
  box: {
    "It does not parse a JSON part, though that is how OpenAPI sends an object.": {
      "POST /files/content": ["Request body property attributes must be object"],
      "POST /files/{file_id}/content": ["Request body property attributes must be object"],
    },
    "It drops a form field that is required but not among the properties, and then misses it.": {
      "POST /oauth2/revoke": ["Request body must have required property 'grant_type'"],
    },
    "It reads the items of a query list as text, so no list of objects can pass.": {
      "GET /search": ["Request query parameter mdfilters.0 must be object"],
    },
  },
};
