// The user's files, kept by the browser. Tabs share them, and a write goes through only if its file is as it was read.
import { createStore, get, set, update } from "idb-keyval";

const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");
const entryOf = (data) => ({ id: newId(), data });

export class Folder {
  files = {}; // by name, each an `id` that changes with every write, and its `data`
  isKept = true; // or else they last only as long as this tab
  #key;
  #store;
  #revision;

  // `first` is what a folder holds before anything was ever saved in it.
  static async open(key, first) {
    const folder = new Folder();
    folder.#key = key;
    folder.files = Object.fromEntries(Object.entries(first).map(([name, data]) => [name, entryOf(data)]));
    try {
      folder.#store = createStore("rulecast", "folders");
      await update(key, (stored) => (folder.files = stored ?? folder.files), folder.#store);
    } catch {
      folder.isKept = false;
    }
    return folder;
  }

  // Takes in what other tabs wrote, and says whether there was any.
  async refresh() {
    const revision = await this.recall("revision");
    if (revision === this.#revision || !this.isKept) return false;
    this.#revision = revision;
    this.files = (await get(this.#key, this.#store)) ?? this.files;
    return true;
  }

  // `changes` has each file's new data, or null to delete it. Gives the name of a file that another tab changed first.
  async write(changes, asRead = this.files) {
    let clash;
    const changed = (files = this.files) => {
      clash = Object.keys(changes).find((name) => files[name]?.id !== asRead[name]?.id);
      const entries = Object.entries(clash ? {} : changes).map(([name, data]) => [name, data && entryOf(data)]);
      return Object.fromEntries(Object.entries({ ...files, ...Object.fromEntries(entries) }).filter(([, entry]) => entry));
    };
    let written;
    try {
      if (this.isKept) await update(this.#key, (stored) => (written = changed(stored)), this.#store);
    } catch {
      this.isKept = false; // as when it is full
    }
    this.files = this.isKept ? written : changed();
    await this.remember("revision", (this.#revision = newId()));
    return clash;
  }

  async remember(name, value) {
    if (this.isKept) await set(`${this.#key} ${name}`, value, this.#store).catch(() => {});
  }

  async recall(name) {
    return this.isKept ? get(`${this.#key} ${name}`, this.#store).catch(() => undefined) : undefined;
  }
}
