// The YAML editor. Its problems, completion and hover are the language server's, asked for through `look`.
import * as cm from "./libraries.js";
import { element } from "./tools.js";

// Python counts letters, and JavaScript counts halves of some of them.
const toLetters = (text, at) => [...text.slice(0, at)].length;
function fromLetters(text) {
  const letters = /[\ud800-\udfff]/.test(text) ? [...text] : null;
  return (at) => Math.min(text.length, letters ? letters.slice(0, at).join("").length : at);
}

// CodeMirror's snippets have no lists to choose from, and no escapes.
const withoutChoices = (snippet) => snippet.replace(/\|([^,|]*)[^}]*\|}/g, ":$1}").replace(/\\([$\\])/g, "$1");

export class Editor {
  #name;
  #view;
  #extensions;
  #isShowing = false;

  constructor(parent, { edited, save, look }) {
    const ask = async (what, state, at) => {
      const text = state.doc.toString();
      return [await look({ for: what, text, at: toLetters(text, at) }), fromLetters(text)];
    };
    const complete = async (context) => {
      if (!context.explicit && !context.matchBefore(/[\w.]/)) return null;
      const [found, place] = await ask("completion", context.state, context.pos);
      const option = ({ label, text, detail, about, snippet }) => {
        const plain = { label, detail, info: about || undefined };
        return snippet ? cm.snippetCompletion(withoutChoices(snippet), plain) : { ...plain, apply: text };
      };
      return found && { from: place(found.start), options: found.offers.map(option), validFor: /^\w*$/ };
    };
    const hover = async (view, at) => {
      const [found] = await ask("hover", view.state, at);
      return found?.html ? { pos: at, create: () => ({ dom: element("div", { className: "hover", innerHTML: found.html }) }) } : null;
    };
    const saving = { key: "Mod-s", preventDefault: true, run: () => Boolean(save()) };
    this.#extensions = [
      cm.lineNumbers(),
      cm.lintGutter(),
      cm.editHistory(),
      cm.yaml(),
      cm.bracketMatching(),
      cm.syntaxHighlighting(cm.classHighlighter),
      cm.autocompletion({ override: [complete], icons: false }),
      cm.hoverTooltip(hover),
      cm.keymap.of([saving, cm.indentWithTab, ...cm.defaultKeymap, ...cm.historyKeymap, ...cm.searchKeymap, ...cm.lintKeymap]),
      cm.EditorView.lineWrapping,
      cm.EditorView.contentAttributes.of({ "aria-label": "The rules, as YAML", "aria-describedby": "yaml-keys", tabindex: "0" }),
      cm.EditorView.updateListener.of((update) => update.docChanged && !this.#isShowing && edited(update.state.doc.toString())),
    ];
    this.#view = new cm.EditorView({ parent });
  }

  show({ name, text, marks, isFixed = false }) {
    const view = this.#view, old = view.state.doc.toString();
    this.#isShowing = true;
    const extensions = [this.#extensions, cm.EditorState.readOnly.of(isFixed)];
    if (name !== this.#name || isFixed !== view.state.readOnly) view.setState(cm.EditorState.create({ doc: text, extensions }));
    else if (text !== old) view.dispatch({ changes: difference(old, text) });
    [this.#name, this.#isShowing] = [name, false];
    if (!marks) return;
    const place = fromLetters(text);
    const diagnostic = ({ start, end, severity, message, fix }) => {
      const [from, to] = [place(start), place(end)];
      const apply = (view, now) => view.dispatch({ changes: { from: place(fix.start) + now - from, to: place(fix.end) + now - from, insert: fix.text } });
      return { from, to, message, severity: severity === "note" ? "info" : severity, actions: fix ? [{ name: `Change to ${fix.text}`, apply }] : [] };
    };
    view.dispatch(cm.setDiagnostics(view.state, marks.map(diagnostic)));
  }
}

// The least that has to be replaced, so that the cursor and the scroll stay when the file is changed elsewhere.
function difference(old, text) {
  let from = 0, kept = 0;
  while (from < old.length && old[from] === text[from]) from++;
  while (kept < Math.min(old.length, text.length) - from && old.at(-1 - kept) === text.at(-1 - kept)) kept++;
  return { from, to: old.length - kept, insert: text.slice(from, text.length - kept) };
}
