// The workbench in a browser. It sends the address to a host, and lays the answer over what is on the screen.
// A host has a `name`, `ask(request, onAnswer, signal)`, `act(request)` and `watch(shown, onChange, onTrouble)`.
import { Address } from "./address.js";
import "./charts.js";
import { Editor } from "./editor.js";
import { Idiomorph } from "./libraries.js";
import { byId, download, element, remembered } from "./tools.js";

const PATIENCE = 150; // milliseconds for which a part of an answer waits for the whole

export function openWorkbench(host) {
  const address = new Address();
  let shown = { file: {} }; // the last answer
  let running = null; // stops the question under way
  let acts = Promise.resolve(); // commands go in order, and none is dropped
  let results = ""; // the last that were whole
  let notice = ""; // what the last command had to say

  // What is unsaved, and how to take each save back, belong to this tab and outlive a reload.
  const tab = remembered(`rulecast ${host.name}`, { drafts: {}, undo: [] });
  const draft = () => tab.drafts[shown.file.name];
  const request = (more) => ({ address: address.values, drafts: tab.drafts, seen: shown.file.base, ...more });
  const editor = new Editor(byId("yaml"), { edited, save: () => act({ do: "save" }), look });

  function edited(text) {
    const { name, base } = shown.file;
    if (text === shown.file.text) delete tab.drafts[name];
    else tab.drafts[name] = { text, base: draft()?.base ?? base };
    notice = "";
    showFile();
    redraw({ pause: 120 });
  }

  async function look(question) {
    let found = null;
    await host.ask(request({ look: question }), (answer) => (found = answer)).catch(() => {});
    return found;
  }

  function showFile() {
    const { name, label, base, about } = shown.file, last = tab.undo.at(-1);
    byId("file-status").textContent = notice || (draft() ? `${label} has unsaved changes.` : about);
    for (const id of ["save", "discard"]) byId(id).hidden = !draft();
    byId("undo").hidden = Boolean(draft()) || !last || last.name !== name || last.base !== base;
    byId("unkept").hidden = tab.store() || !draft();
  }

  function morph(id, html, keepsTyping) {
    const beforeAttributeUpdated = (name, element) => {
      if (name === "open") return element.hasAttribute("data-marked");
      return !(["value", "selected", "checked"].includes(name) && element.closest("form.act"));
    };
    const options = { morphStyle: "innerHTML", ignoreActiveValue: keepsTyping, callbacks: { beforeAttributeUpdated } };
    Idiomorph.morph(byId(id), html, options);
  }

  function show(answer, { keepsTyping = true, control } = {}) {
    const moved = answer.view !== shown.view;
    shown = answer;
    address.settle(answer.address, answer.controls);
    document.title = answer.title;
    document.body.dataset.layout = answer.layout;
    if (moved) for (const id of ["form", "panel"]) byId(id).replaceChildren();
    // A list shows what the address holds even while it has the focus; only text is left to whoever is typing it.
    const isTyping = keepsTyping && document.activeElement?.matches("input");
    for (const [id, html] of Object.entries(answer.parts)) morph(id, html, isTyping);
    for (const group of document.querySelectorAll("details[data-marked]")) group.open = true;
    const { other, marks } = answer.editor ?? {};
    if (other) editor.show({ ...other, isFixed: true });
    else if (answer.editor) editor.show({ name: answer.file.name, text: draft()?.text ?? answer.file.text, marks });
    byId("announce").textContent = byId("panel").querySelector("[data-announce]")?.textContent ?? "";
    showFile();
    if (answer.more) return;
    if (control?.isConnected && answer.parts.panel === results) {
      const remark = `That change to ${control.labels[0].textContent} moves nothing here: with the other settings as they are, these figures do not depend on it.`;
      control.closest(".fields").append(element("p", { className: "remark", role: "status" }, remark));
    }
    results = answer.parts.panel;
  }

  async function redraw({ pause = 0, isQuiet = true, ...how } = {}) {
    running?.abort();
    const { signal } = (running = new AbortController());
    let waiting;
    document.body.toggleAttribute("data-busy", true);
    byId("panel").setAttribute("aria-busy", "true");
    if (pause) await new Promise((done) => setTimeout(done, pause));
    await acts;
    if (signal.aborted) return;
    const arrived = (answer) => {
      clearTimeout(waiting);
      const draw = () => {
        if (signal.aborted) return;
        show(answer, how);
        if (answer.parts.panel !== undefined) byId("panel").removeAttribute("aria-busy");
      };
      if (answer.more) waiting = setTimeout(draw, PATIENCE);
      else draw();
    };
    try {
      await host.ask(request({ quiet: isQuiet }), arrived, signal);
      if (!signal.aborted) trouble("");
    } catch (error) {
      if (!signal.aborted) trouble(error.message);
    }
    if (!signal.aborted) document.body.removeAttribute("data-busy");
  }

  function trouble(message) {
    byId("trouble").textContent = message;
    byId("trouble").hidden = !message;
  }

  function stop() {
    running?.abort();
    document.body.removeAttribute("data-busy");
    if (byId("panel").hasAttribute("aria-busy")) byId("panel").replaceChildren();
    byId("panel").removeAttribute("aria-busy");
    for (const unfinished of byId("panel").querySelectorAll("[data-unfinished]")) unfinished.remove();
    byId("panel").prepend(byId("stopped").content.cloneNode(true));
  }

  function act(command, form) {
    running?.abort();
    acts = acts.then(async () => {
      const sent = draft()?.text, name = shown.file.name;
      try {
        const outcome = await host.act(request({ act: command }));
        notice = outcome.said;
        trouble("");
        byId("file").toggleAttribute("data-failed", Boolean(outcome.failed));
        if (outcome.failed) return;
        if (command.do === "undo") tab.undo.pop();
        else if (outcome.undo) tab.undo = [...tab.undo.slice(-9), outcome.undo];
        if (outcome.undo) {
          shown.file.base = outcome.undo.base;
          const typed = tab.drafts[name]?.text;
          delete tab.drafts[name];
          if (typed !== sent) tab.drafts[outcome.undo.name] = { text: typed, base: outcome.undo.base }; // typing went on
        }
        if (outcome.address) address.change(outcome.address, outcome.resets);
        form?.reset();
      } catch (error) {
        notice = error.message;
        byId("file").toggleAttribute("data-failed", true);
      }
    });
    return redraw();
  }

  function go(changes, resets = [], more = {}) {
    notice = "";
    byId("file").removeAttribute("data-failed");
    address.change(changes, resets, more.typedIn);
    return redraw(more);
  }

  function changed(control) {
    const isText = control.matches("input");
    const value = control.value.trim() || (control.hasAttribute("data-clearable") ? "" : null);
    const resets = ["_seed", ...(control.dataset.resets?.split(" ") ?? [])];
    if (value === (address.values[control.name] ?? null)) return;
    go({ [control.name]: value }, resets, { control: control.form && control, ...(isText && { typedIn: control.name, pause: 30 }) });
  }

  for (const id of ["form", "picker"]) byId(id).addEventListener("input", ({ target }) => changed(target));
  byId("form").addEventListener("keydown", (event) => {
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key], control = event.target;
    const number = Number(control.value || control.placeholder);
    if (!step || !control.hasAttribute("data-whole") || !Number.isInteger(number)) return;
    event.preventDefault();
    control.value = number + step;
    changed(control);
  });

  document.addEventListener("submit", (event) => {
    event.preventDefault();
    const form = event.target;
    if (form.matches(".act")) act(Object.fromEntries(new FormData(form, event.submitter)), form);
  });

  const buttons = {
    stop,
    retry: () => redraw(),
    roll: () => go({ _seed: String(crypto.getRandomValues(new Uint32Array(1))[0] % 1_000_000) }),
    save: () => act({ do: "save" }),
    undo: () => act({ do: "undo", ...tab.undo.at(-1) }),
    download: () => download(shown.file.label.split(/[\\/]/).pop(), draft()?.text ?? shown.file.text),
    discard() {
      if (!confirm(`Throw away your unsaved changes to ${shown.file.label}?`)) return;
      delete tab.drafts[shown.file.name];
      go({});
    },
    print: () => byId("book").contentWindow.print(),
    "save-book": () => download("rulebook.html", byId("book").srcdoc),
  };

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='?']"), button = event.target.closest("button[id]");
    if (button) buttons[button.id]?.();
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(Object.fromEntries(new URL(link.href).searchParams), ["_seed", ...(link.dataset.resets?.split(" ") ?? [])]);
  });

  // The book runs no script of its own, and its links would lead out of its frame.
  byId("panel").addEventListener("load", ({ target }) => {
    target.contentDocument?.addEventListener("click", (event) => {
      const place = event.target.closest("a")?.getAttribute("href");
      if (place) event.preventDefault();
      if (place?.startsWith("#")) target.contentDocument.getElementById(place.slice(1))?.scrollIntoView();
    });
  }, true);

  addEventListener("popstate", () => {
    address.read();
    notice = "";
    redraw({ isQuiet: false, keepsTyping: false });
  });
  addEventListener("beforeunload", (event) => {
    if (Object.keys(tab.drafts).length || host.wouldLose?.()) event.preventDefault();
  });
  host.watch(() => shown, () => redraw({ isQuiet: false }), trouble);
  redraw({ isQuiet: false });
  return { act, go, drafts: () => tab.drafts, shown: () => shown };
}
