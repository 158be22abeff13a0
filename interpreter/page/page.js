// The host of the single page: the workbench, on an engine in a worker, over files that the browser keeps.
import { zipSync } from "fflate";
import { byId, download } from "../rulecast/apps/web/static/tools.js";
import { openWorkbench } from "../rulecast/apps/web/static/workbench.js";
import { Engine } from "./engine.js";
import { Folder } from "./folder.js";

const MOST_READ = 50_000_001; // bytes; enough for Rulecast to see that a file is past its limits

const pristine = document.documentElement.cloneNode(true);
const engine = new Engine((step) => {
  const loading = byId("loading");
  if (loading) [loading.lastElementChild.textContent, loading.firstElementChild.value] = [`${step}…`, loading.firstElementChild.value + 1];
});

const shared = JSON.parse(byId("shared").textContent);
const decoded = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
const encoded = (data) => btoa(Array.from(data, (byte) => String.fromCharCode(byte)).join(""));
const mapped = (object, change) => Object.fromEntries(Object.entries(object).map(([name, one]) => [name, change(one, name)]));
const folder = await Folder.open(shared.id, mapped(shared.files, decoded));
if (!location.search) history.replaceState(null, "", (await folder.recall("address")) ?? shared.address);

let incoming = {};
let isDownloaded = true; // since the last write

async function ask(request, onAnswer, signal) {
  await folder.refresh();
  await engine.run(request, { files: folder.files, onAnswer, signal });
  folder.remember("address", location.search);
}

async function act(request) {
  await folder.refresh();
  const { files } = folder;
  let outcome;
  const changed = await engine.run(request, { files, incoming, onAnswer: (answer) => (outcome = answer) });
  incoming = {};
  if (!Object.keys(changed).length) return outcome;
  const clash = await folder.write(changed, files);
  isDownloaded = false;
  byId("not-stored").hidden = folder.isKept;
  return clash ? { failed: true, said: `${clash} was changed in another tab just now, so nothing was saved. Try again.` } : outcome;
}

function watch(_, onChange) {
  setInterval(async () => !document.hidden && (await folder.refresh()) && onChange(), 400);
}

const workbench = openWorkbench({ name: shared.id, ask, act, watch, wouldLose: () => !folder.isKept && !isDownloaded });
byId("not-stored").hidden = folder.isKept;

// Each file as it is on the screen, so with what is unsaved.
function current(names) {
  const texts = mapped(workbench.drafts(), ({ text }) => new TextEncoder().encode(text));
  const { name, label } = workbench.shown().file;
  const dataOf = (one) => texts[one === label ? name : one] ?? folder.files[one]?.data;
  return Object.fromEntries(names.map((one) => [one, dataOf(one)]).filter(([, data]) => data));
}

async function open(list) {
  const files = {};
  for (const file of list) {
    const isTaken = Object.hasOwn(folder.files, file.name);
    if (isTaken && !confirm(`There is a ${file.name} here already. Replace it?`)) continue;
    files[file.name] = new Uint8Array(await file.slice(0, MOST_READ).arrayBuffer());
  }
  incoming = files;
  if (Object.keys(files).length) workbench.act({ do: "open" });
}

const buttons = {
  open: () => byId("chosen").click(),
  "download-all"() {
    download("rulecast-files.zip", zipSync(current([...Object.keys(folder.files), workbench.shown().file.label])));
    isDownloaded = true;
  },
  download() {
    isDownloaded ||= Object.keys(folder.files).length === 1;
  },
  share() {
    const { file, address } = workbench.shown(), files = current([file.label, ...file.needs]);
    const opening = new URLSearchParams({ _rules: file.label in files ? file.label : address._rules });
    const inside = { id: crypto.getRandomValues(new Uint32Array(3)).join("-"), files: mapped(files, encoded), address: `?${opening}` };
    const copy = pristine.cloneNode(true);
    copy.querySelector("#shared").textContent = JSON.stringify(inside).replaceAll("<", "\\u003c");
    download(`${opening.get("_rules").split("/").pop().replace(/\.ya?ml$/i, "")}.html`, "<!doctype html>\n", copy.outerHTML);
  },
  async remove() {
    const { name } = workbench.shown().file;
    if (!folder.files[name] || !confirm(`Delete ${name} from this browser? Download it first if you may want it again.`)) return;
    await folder.write({ [name]: null });
    delete workbench.drafts()[name];
    workbench.go({}, ["*"]);
  },
  licences: () => download("rulecast-licences.txt", JSON.parse(byId("licence-texts").textContent)),
};

document.addEventListener("click", ({ target }) => {
  if (workbench.shown().view) buttons[target.closest("button[id]")?.id]?.();
  if (!target.closest("#menu summary")) byId("menu").open = false;
});
byId("chosen").addEventListener("change", async ({ target }) => {
  await open([...target.files]);
  target.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  event.stopPropagation(); // or the editor would paste it
  open([...event.dataTransfer.files]).catch(() => alert("That could not be read. Drop files, and not a folder."));
}, true);
