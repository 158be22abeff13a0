// The one model of what is asked. The address holds exactly the controls that are on the screen and have been set.
export class Address {
  #current = new Map();
  #everything = new Map(); // with what other views were set to, for when they are opened again
  #typedIn = null;

  constructor() {
    this.read();
  }

  get values() {
    return Object.fromEntries(this.#current);
  }

  read() {
    for (const name of this.#current.keys()) this.#everything.delete(name);
    this.#current = new Map(new URLSearchParams(location.search));
    this.#typedIn = null;
  }

  // `resets` are names to forget; one that ends in `*` stands for all that start so. Typing a word is one step Back.
  change(changes, resets = [], typedIn = null) {
    const matches = (name) => resets.some((one) => (one.endsWith("*") ? name.startsWith(one.slice(0, -1)) : name === one));
    for (const values of [this.#current, this.#everything]) {
      for (const name of [...values.keys()]) if (matches(name) || changes[name] === null) values.delete(name);
    }
    if ("_view" in changes) this.#current = new Map([...this.#everything, ...this.#current]);
    for (const [name, value] of Object.entries(changes)) if (value !== null) this.#current.set(name, value);
    this.#write(typedIn && typedIn === this.#typedIn ? "replaceState" : "pushState");
    this.#typedIn = typedIn;
  }

  // An answer says what it used: that includes each choice that it made, so no later save can swap one in silence.
  settle(values, controls) {
    this.#current = new Map(Object.entries(values));
    for (const name of controls) this.#everything.delete(name);
    for (const [name, value] of this.#current) this.#everything.set(name, value);
    this.#write("replaceState");
  }

  #write(how) {
    const search = `?${new URLSearchParams(this.#current)}`;
    if (search !== location.search) history[how](null, "", search);
  }
}
