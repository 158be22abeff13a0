// The host under `rulecast serve`: answers come over HTTP, a line of JSON for each.
import { openWorkbench } from "./workbench.js";

const STOPPED = "The workbench has stopped. Start it again with `rulecast serve`.";

async function ask(request, onAnswer, signal) {
  const sending = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request), signal };
  const response = await fetch("/ask", sending).catch(() => Promise.reject(new Error(STOPPED)));
  if (!response.ok) throw new Error(`The workbench could not answer: ${response.statusText.toLowerCase()}.`);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let last;
  for (let rest = "", read; !(read = await reader.read().catch(() => ({ done: true }))).done; ) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const line of lines) onAnswer((last = JSON.parse(line)));
  }
  if (!last || last.more) throw new Error("The workbench could not finish this. The terminal that runs it may say why.");
}

async function act(request) {
  let outcome;
  await ask(request, (answer) => (outcome = answer));
  return outcome;
}

async function watch(shown, onChange, onTrouble) {
  for (let known, isAway = false; ; await new Promise((done) => setTimeout(done, 250))) {
    if (document.hidden || !shown().stamp) continue;
    try {
      const { stamp } = await act({ address: shown().address, look: { for: "stamp" } });
      if (isAway || (stamp !== shown().stamp && stamp !== known)) onChange();
      [known, isAway] = [stamp, false];
    } catch (error) {
      onTrouble(error.message);
      isAway = true;
    }
  }
}

openWorkbench({ name: "served", ask, act, watch });
