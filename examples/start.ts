// What `npm start` runs: each example in turn.
await import("./after-sales.js");
await import("./user-service.js");
await import("./meeting-assistant.js");
