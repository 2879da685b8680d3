// Runs ClickHouse in this process. Each line in is a query as a JSON string, and each line out its
// tab-separated answer in the same form. The first error ends the process.
const { Session } = require("chdb");

const session = new Session();
require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => console.log(JSON.stringify(session.query(JSON.parse(line), "TSV"))))
  .on("close", () => session.close());
