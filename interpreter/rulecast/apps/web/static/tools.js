export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function download(name, ...parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// An object that this tab keeps through a reload. Its `store()` says whether the browser took it.
export function remembered(key, fresh) {
  const state = { ...fresh };
  try {
    Object.assign(state, JSON.parse(sessionStorage.getItem(key)));
  } catch {
    // Storage is switched off, which `store` will report.
  }
  state.store = () => {
    try {
      sessionStorage.setItem(key, JSON.stringify(state));
      return true;
    } catch {
      return false;
    }
  };
  return state;
}
