// What `npm start` runs: each example in turn.
await import("./after-sales.js");
await import("./user-service.js");
await import("./meeting-assistant.js");
console.log("\nTo approve a refund and look through a day of calls in your browser, run: npm run demo");
