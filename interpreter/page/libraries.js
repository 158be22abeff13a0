// What the workbench uses of other people's JavaScript. `make libraries` bundles it for the wheel.
export { autocompletion, snippetCompletion } from "@codemirror/autocomplete";
export { defaultKeymap, history as editHistory, historyKeymap, indentWithTab } from "@codemirror/commands";
export { yaml } from "@codemirror/lang-yaml";
export { bracketMatching, syntaxHighlighting } from "@codemirror/language";
export { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
export { searchKeymap } from "@codemirror/search";
export { EditorState } from "@codemirror/state";
export { EditorView, hoverTooltip, keymap, lineNumbers } from "@codemirror/view";
export { classHighlighter } from "@lezer/highlight";
export { barX, barY, dot, gridY, line, plot, ruleY, text } from "@observablehq/plot";
export { Idiomorph } from "idiomorph";
