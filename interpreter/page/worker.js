// Starts Pyodide from the page's own parts, and hands it each request.
import { gunzipSync, unzipSync } from "fflate";
import { loadPyodide } from "pyodide";
import createPyodideModule from "pyodide/pyodide.asm.mjs";
import lock from "pyodide/pyodide-lock.json";
import glue from "./worker.py";

const FOLDER = "/rules", INCOMING = "/incoming";
const PAUSE_EVERY = 100; // milliseconds
let ready, lastPause, isStopped;

function bytesOf(base64) {
  return Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

async function start(parts) {
  const opened = (name, type = "application/zip") => {
    const stream = new Blob([bytesOf(parts[name])]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Response(stream, { headers: { "Content-Type": type } });
  };
  // This is all that Pyodide fetches, and nothing else can be.
  globalThis.fetch = async (url) => (String(url).endsWith(".wasm") ? opened("wasm", "application/wasm") : opened("stdlib"));
  postMessage({ progress: "Starting Python" });
  const packages = opened("packages").arrayBuffer();
  const settings = { indexURL: "file:///", lockFileContents: { info: lock.info, packages: {} }, env: { HOME: FOLDER, RULECAST_CACHE: "off" } };
  const pyodide = await loadPyodide({ ...settings, createPyodideModule });
  const site = pyodide.runPython("import site; site.getsitepackages()[0]");
  const unpack = (zip) => {
    for (const [name, data] of Object.entries(unzipSync(zip))) {
      const path = `${site}/${name}`;
      pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      pyodide.FS.writeFile(path, data, { canOwn: true });
    }
  };
  postMessage({ progress: "Reading the rules" });
  unpack(new Uint8Array(await packages));
  pyodide.FS.mkdir(INCOMING);
  const unpackLate = (name) => name in parts && unpack(gunzipSync(bytesOf(parts[name])));
  const answer = pyodide.runPython(glue)(INCOMING, unpackLate);
  return { FS: pyodide.FS, answer };
}

// A busy worker hears no message. Now and then this gives Python a pause to wait for, which says whether to stop.
function pause() {
  if (performance.now() - lastPause < PAUSE_EVERY) return undefined;
  lastPause = performance.now();
  return new Promise((done) => setTimeout(() => done(isStopped)));
}

const isSame = (one, other) => one?.length === other?.length && one.every((byte, at) => byte === other[at]);

async function run({ request, files, incoming }) {
  const { FS, answer } = await ready;
  const listed = (folder) => FS.readdir(folder).filter((name) => !name.startsWith("."));
  const contents = () => Object.fromEntries(listed(FOLDER).map((name) => [name, FS.readFile(`${FOLDER}/${name}`)]));
  for (const [name, data] of Object.entries(files)) {
    if (data) FS.writeFile(`${FOLDER}/${name}`, data);
    else if (listed(FOLDER).includes(name)) FS.unlink(`${FOLDER}/${name}`);
  }
  for (const [name, data] of Object.entries(incoming)) FS.writeFile(`${INCOMING}/${name}`, data);
  const writes = "act" in JSON.parse(request), before = writes ? contents() : {};
  const send = (line) => postMessage({ answer: line });
  lastPause = performance.now();
  if ("Suspending" in WebAssembly) await answer.callPromising(request, send, pause);
  else answer(request, send, () => undefined);
  for (const name of Object.keys(incoming)) FS.unlink(`${INCOMING}/${name}`);
  const after = writes ? contents() : {};
  const changed = Object.keys({ ...before, ...after }).filter((name) => !isSame(before[name], after[name]));
  postMessage({ changed: Object.fromEntries(changed.map((name) => [name, after[name] ?? null])) });
}

onmessage = ({ data }) => {
  if (data.parts) ready = start(data.parts);
  isStopped = Boolean(data.stop);
  if (data.request) run(data).catch((error) => {
    console.error(error);
    postMessage({ failure: String(error.message).trim().split("\n").pop() });
  });
};
