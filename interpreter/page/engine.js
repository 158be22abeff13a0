// Python, in a worker. It does one thing at a time, and is started afresh if it fails or will not stop.
import { byId } from "../rulecast/apps/web/static/tools.js";

const GRACE = 5000; // milliseconds in which work that was told to stop must do so

export class Engine {
  #worker;
  #held; // the id of each file as the worker has it
  #queue = Promise.resolve();
  #isUp;

  constructor(onProgress) {
    this.onProgress = onProgress;
    this.#start();
  }

  #start() {
    this.#worker?.terminate();
    [this.#held, this.#isUp] = [{}, false];
    this.#worker = new Worker(URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" })));
    const parts = [...document.querySelectorAll("script[data-part]")].map((part) => [part.dataset.part, part.textContent]);
    this.#worker.postMessage({ parts: Object.fromEntries(parts) });
  }

  // Gives the files that the request changed. `incoming` files are there for it to read, and are not kept.
  run(request, { files, incoming, onAnswer, signal }) {
    const turn = this.#queue.then(() => (signal?.aborted ? {} : this.#run(request, files, incoming, onAnswer, signal)));
    this.#queue = turn.catch(() => {});
    return turn;
  }

  #run(request, files, incoming = {}, onAnswer, signal) {
    const names = new Set([...Object.keys(files), ...Object.keys(this.#held)]);
    const stale = [...names].filter((name) => files[name]?.id !== this.#held[name]);
    this.#held = Object.fromEntries(Object.entries(files).map(([name, { id }]) => [name, id]));
    let overdue;
    const { promise, resolve, reject } = Promise.withResolvers();
    const giveUp = () => (this.#isUp ? (this.#start(), resolve({})) : (overdue = setTimeout(giveUp, GRACE)));
    const stop = () => {
      this.#worker.postMessage({ stop: true });
      overdue = setTimeout(giveUp, GRACE);
    };
    const fail = (message) => {
      if (this.#isUp) this.#start();
      reject(new Error(`Rulecast could not do that: ${message}`));
    };
    signal?.addEventListener("abort", stop);
    this.#worker.onerror = (event) => fail(event.message ?? "this browser is too old to run it");
    this.#worker.onmessage = ({ data }) => {
      if (data.progress) this.onProgress(data.progress);
      if (data.failure) fail(data.failure);
      if (data.answer || data.changed) this.#isUp = true;
      if (data.answer) onAnswer(JSON.parse(data.answer));
      for (const name of Object.keys(data.changed ?? {})) this.#held[name] = "changed";
      if (data.changed) resolve(data.changed);
    };
    const sent = Object.fromEntries(stale.map((name) => [name, files[name]?.data ?? null]));
    this.#worker.postMessage({ request: JSON.stringify(request), files: sent, incoming });
    return promise.finally(() => {
      signal?.removeEventListener("abort", stop);
      clearTimeout(overdue);
    });
  }
}
