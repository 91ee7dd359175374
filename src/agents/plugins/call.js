// Added by ephemeral, for a checkpoint before each turn. It is there only in the sandbox.
import { execFile } from "node:child_process";

let latest = Promise.resolve();

// Gives the hook's answer, and never fails. Calls keep their order.
function call(event, input = {}) {
  const run = (resolve) => {
    const child = execFile(PROGRAM, [OPTION, event], (_, answer) => resolve(answer));
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  };
  latest = latest.then(() => new Promise(run)).then(JSON.parse).catch(() => ({}));
  return latest;
}
