// What `npm start` runs: each example in turn.
await import("./after-sales.js");
