// Keeps the address, the form and the results in step. All markup comes from the server's templates.
"use strict";

const POLL_MS = 250;
const [header, swaps, form, panel] = ["header", "swaps", "form", "panel"].map((id) => document.getElementById(id));
let query = new URLSearchParams(document.body.dataset.query);
let version = Number(document.body.dataset.version);
let pending = null;
let typingIn = null; // the text control whose keystrokes make one step of the history

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

function replace(element, fresh) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  const key = (details) => details.dataset.group ?? details.dataset.keep;
  const open = new Map([...element.querySelectorAll("details")].map((details) => [key(details), details.open]));
  for (const details of fresh.querySelectorAll("details")) details.open = open.get(key(details)) ?? details.open;
  element.replaceChildren(fresh);
  if (focused) document.getElementById(focused)?.focus();
}

// The control in use is left where it is, so that typing goes on undisturbed. All else takes the server's value.
function updateForm(fresh) {
  const names = (root) => [...root.querySelectorAll(".field [name]")].map((control) => control.name).join();
  if (names(form) !== names(fresh)) return replace(form, fresh);
  form.elements._view.value = fresh.querySelector("[name=_view]").value;
  const freshFields = fresh.querySelectorAll(".field");
  form.querySelectorAll(".field").forEach((field, at) => {
    const next = freshFields[at];
    const [control, nextControl] = [field, next].map((one) => one.querySelector("[name]"));
    if (control !== document.activeElement) {
      if (!field.isEqualNode(next) || control.value !== nextControl.value) field.replaceWith(next);
      return;
    }
    const value = nextControl.value;
    field.className = next.className;
    for (const note of [".error", ".answer"]) field.querySelector(note).textContent = next.querySelector(note).textContent;
    control.setAttribute("aria-invalid", nextControl.getAttribute("aria-invalid"));
    if (control.tagName === "SELECT" && control.textContent !== nextControl.textContent) {
      control.replaceChildren(...nextControl.options);
    }
    if (control.name !== typingIn) control.value = value;
    control.placeholder = nextControl.dataset.default;
    control.dataset.default = nextControl.dataset.default;
  });
}

async function refresh(careful = false) {
  pending?.abort();
  const request = (pending = new AbortController());
  if (!careful) panel.setAttribute("aria-busy", "true");
  try {
    const response = await fetch(`/parts?${query}${careful ? "&_careful=1" : ""}`, { signal: request.signal });
    const parts = await response.json();
    const fresh = parse(parts.panel);
    if (careful && fresh.querySelector(".notice")) return; // it was cut off, so the quick answer stays
    if (parts.version !== version || !careful) replace(header, parse(parts.header));
    version = parts.version;
    document.title = parts.title;
    if (parts.dropped.length) swaps.replaceChildren(parse(parts.swaps));
    for (const name of parts.dropped) query.delete(name);
    history.replaceState(null, "", address());
    updateForm(parse(parts.form));
    for (const control of form.querySelectorAll("[aria-invalid=true]")) control.closest("details").open = true;
    replace(panel, fresh);
    document.getElementById("announce").textContent = panel.querySelector("[data-announce]")?.textContent ?? "";
  } catch (error) {
    if (error.name !== "AbortError") document.getElementById("offline").hidden = false;
    return;
  } finally {
    if (pending === request) {
      pending = null;
      panel.removeAttribute("aria-busy");
    }
  }
  if (panel.querySelector("[data-refine]")) refresh(true);
}

function address() {
  return query.size ? `/?${query}` : "/";
}

function go(remember = false) {
  history[remember ? "pushState" : "replaceState"](null, "", address());
  swaps.replaceChildren();
  return refresh();
}

function keepOnly(keep) {
  query = new URLSearchParams([...query].filter(([name]) => keep(name)));
}

form.addEventListener("input", ({ target }) => {
  const value = target.value;
  // A typed number stays even if it is the default, which another value may move.
  if (value === "" || (value === target.dataset.default && target.tagName === "SELECT")) query.delete(target.name);
  else query.set(target.name, value);
  if (target.name === "_action") keepOnly((name) => !["_of", "_given", "_seed", "_vary", "_over"].includes(name));
  if (["_action", "_over"].includes(target.name)) keepOnly((name) => !["_from", "_to"].includes(name));
  if (["_action", "_holder", "_entry", "_number"].includes(target.name)) query.delete("_values");
  if (["_action", "_holder", "_entry"].includes(target.name)) query.delete("_number");
  go(target.name !== typingIn);
  typingIn = target.tagName === "SELECT" ? null : target.name;
});
form.addEventListener("focusout", ({ target }) => {
  typingIn = null;
  if (target.value === "" && target.tagName === "INPUT") target.value = target.placeholder;
});
// A number is typed as text, so that a slip can be seen and answered. The arrow keys still step it.
form.addEventListener("keydown", (event) => {
  const [step, control] = [{ ArrowUp: 1, ArrowDown: -1 }[event.key], event.target];
  const number = Number(control.value || control.placeholder);
  if (!step || !("whole" in control.dataset) || !Number.isInteger(number)) return;
  event.preventDefault();
  control.value = number + step;
  control.dispatchEvent(new Event("input", { bubbles: true }));
});
form.addEventListener("submit", (event) => event.preventDefault());

document.addEventListener("click", async (event) => {
  const control = event.target.closest("#roll, #reset, [data-view]");
  if (!control || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (control.id === "roll") {
    query.set("_seed", Math.floor(Math.random() * 1e9));
  } else if (control.id === "reset") {
    keepOnly((name) => name === "_view" || name === "_action");
  } else {
    query.delete("_seed");
    query.set("_view", control.dataset.view);
  }
  await go(control.id !== "roll");
  if (control.id === "roll") panel.querySelector("[data-announce]")?.scrollIntoView({ block: "nearest" });
});

panel.addEventListener("click", async ({ target }) => {
  if (target.id !== "copy") return;
  const yaml = document.getElementById("yaml");
  getSelection().selectAllChildren(yaml);
  await navigator.clipboard.writeText(yaml.textContent);
  document.getElementById("copied").textContent = "Copied.";
});

addEventListener("popstate", () => {
  query = new URLSearchParams(location.search);
  typingIn = null;
  refresh();
});

async function watch() {
  try {
    const latest = await (await fetch("/version")).json();
    const wasOffline = !document.getElementById("offline").hidden;
    document.getElementById("offline").hidden = true;
    if (latest !== version || wasOffline) {
      version = latest;
      refresh();
    }
  } catch {
    document.getElementById("offline").hidden = false;
  }
  setTimeout(watch, POLL_MS);
}

history.replaceState(null, "", address());
if (panel.querySelector("[data-refine]")) refresh(true);
watch();
