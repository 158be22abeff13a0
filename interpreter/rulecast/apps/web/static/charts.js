// <rule-chart data-chart="..."> draws a `Chart` of charts.py with Observable Plot, and saves it as SVG or CSV.
import * as Plot from "./libraries.js";
import { download, element } from "./tools.js";

const LIGHT = { ink: "#24211c", paper: "#fff", series: ["#2f6b7c", "#b5482f", "#66781c", "#7a4fa8", "#a8700c", "#555"] };
const DARK = { ink: "#ece6da", paper: "#22211e", series: ["#6cb4c6", "#f0937c", "#b7c968", "#c3a1e6", "#e8b757", "#bbb"] };
const SAVED_WIDTH = 720;
const isDark = matchMedia("(prefers-color-scheme: dark)");

const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const tickOf = (chart) => (chart.is_chance ? (value) => `${+(value * 100).toFixed(1)}%` : "~f");
const titleOf = (point) => `${point.series ? `${point.series}, ` : ""}${point.label}: ${point.text}`;
const seriesOf = (chart) => [...new Set(chart.points.map((point) => point.series))];
const penOf = (at, { series }) => ({ stroke: series[at % series.length], strokeDasharray: at < series.length ? null : "6 3" });
const valueAxis = (chart) => ({ label: chart.up, labelArrow: "none", tickFormat: tickOf(chart), ticks: 4, nice: true, zero: true });

// Of many labels along an axis, as many as there is room for.
function thinned(labels, width) {
  const room = Math.max(...labels.map((label) => label.length)) * 7 + 12;
  const step = Math.ceil((labels.length * room) / (width - 60));
  return labels.filter((_, at) => at % step === 0);
}

// Each name goes above its point, or else below. One that has room in neither place is left to the figures.
function apart(points, _facets, _channels, { x, y }) {
  const placed = [];
  for (const [at, point] of points.entries()) {
    const middle = x(point.at), half = shortened(point.label, 24).length * 3.5 + 2;
    const isFree = (top) => placed.every((one) => Math.abs(one.top - top) > 12 || Math.abs(one.middle - middle) > one.half + half);
    const top = [y(point.value) - 11, y(point.value) + 13].find(isFree);
    if (top !== undefined) placed.push({ at, middle, half, top });
  }
  const tops = new Map(placed.map(({ at, top }) => [at, top]));
  return { facets: [[...tops.keys()]], channels: { y: { value: points.map((_, at) => tops.get(at)) } } };
}

const KINDS = {
  columns(chart, width, { series }) {
    const { points } = chart, labels = points.map((point) => point.label);
    const inset = Math.max(0, ((width - 60) / points.length - 64) / 2);
    const bars = { x: "label", fill: series[0], insetLeft: inset, insetRight: inset };
    return {
      height: width < 480 ? 170 : 210,
      x: { type: "band", domain: labels, ticks: thinned(labels, width), label: chart.across, padding: 0.15 },
      y: valueAxis(chart),
      marks: [
        Plot.gridY({ ticks: 4 }),
        Plot.barY(points, { ...bars, y: "before", fillOpacity: 0.25, className: "before" }),
        Plot.barY(points, { ...bars, y: "value", title: titleOf, insetLeft: inset + 2, insetRight: inset + 2 }),
        (width - 60) / points.length > 44 && Plot.text(points.filter((point) => point.value), { x: "label", y: "value", text: "text", dy: -7 }),
      ],
    };
  },

  bars(chart, width, { series }) {
    const { points } = chart, most = Math.floor(width / 18), at = (_, index) => index;
    const longest = (texts) => Math.max(...texts.map((text) => text.length)) * 6.8 + 14;
    const labels = points.map((point) => shortened(point.label, most));
    return {
      height: points.length * 24 + 8,
      marginTop: 4, marginBottom: 4, marginLeft: longest(labels), marginRight: longest(points.map((point) => point.text)),
      x: { axis: null, zero: true, ...(chart.is_chance && { domain: [0, Math.max(1e-9, ...points.map((one) => Math.max(one.value, one.before)))] }) },
      y: { type: "band", domain: points.map(at), label: null, tickSize: 0, tickFormat: (index) => labels[index], padding: 0.2 },
      marks: [
        Plot.barX(points, { y: at, x: "before", fill: series[0], fillOpacity: 0.25, className: "before" }),
        Plot.barX(points, { y: at, x: "value", fill: (point) => series[+point.is_marked], title: titleOf, insetTop: 3, insetBottom: 3 }),
        Plot.text(points, { y: at, text: "text", frameAnchor: "right", textAnchor: "start", dx: 8, fontWeight: 600 }),
      ],
    };
  },

  curves(chart, width, colours) {
    const { points, target } = chart, labels = [...new Set(points.map((point) => point.label))];
    const isScale = points.every((point) => point.at !== null), x = isScale ? "at" : "label";
    const ticks = thinned(labels, width), steps = new Map(points.map((point) => [point.label, point[x]]));
    const drawn = (name, at) => {
      const own = points.filter((point) => point.series === name), pen = penOf(at, colours);
      return [
        Plot.line(own, { x, y: "before", ...pen, strokeOpacity: 0.3, className: "before" }),
        Plot.line(own, { x, y: "value", ...pen, strokeWidth: 2 }),
        Plot.dot(own, { x, y: "value", fill: pen.stroke, title: titleOf }),
      ];
    };
    return {
      height: width < 480 ? 190 : 250,
      x: { label: chart.across, inset: 12, ticks: ticks.map((label) => steps.get(label)), ...(isScale ? { tickFormat: "~f" } : { type: "point", domain: labels }) },
      y: valueAxis(chart),
      marks: [
        Plot.gridY({ ticks: 4 }),
        target && Plot.ruleY([target.value], { strokeDasharray: "4 3" }),
        target && Plot.text([target], { y: "value", text: "label", frameAnchor: "right", dy: -8 }),
        seriesOf(chart).map(drawn),
        Plot.dot(points.filter((point) => point.is_marked), { x, y: "value", r: 8, strokeWidth: 2, stroke: colours.series[1], className: "marked" }),
      ],
    };
  },

  scatter(chart, width, { series, paper }) {
    const { points } = chart, named = points.filter((point) => point.is_marked || points.length <= 12).sort((a, b) => b.is_marked - a.is_marked);
    return {
      height: width < 480 ? 220 : 300,
      x: { label: chart.scale, inset: 30, nice: true, tickFormat: "~f", ticks: width / 90 },
      y: valueAxis(chart),
      marks: [
        Plot.gridY({ ticks: 4 }),
        Plot.ruleY(points, { y: "value", x1: "at", x2: "fair", strokeOpacity: 0.35 }),
        Plot.dot(points, { x: "fair", y: "value", r: 3, strokeOpacity: 0.6, strokeWidth: 1 }),
        Plot.dot(points, { x: "at", y: "value", r: 4.5, fill: (point) => series[+point.is_marked], title: titleOf }),
        Plot.text(named, { x: "at", y: "value", text: (point) => shortened(point.label, 24), initializer: apart, stroke: paper, fill: "currentColor" }),
      ],
    };
  },
};

function drawing(chart, width, colours) {
  const { x, marks, ...options } = KINDS[chart.kind](chart, width, colours);
  const frame = { width, marginTop: 28, marginLeft: 46, marginBottom: 38, color: { type: "identity" } };
  const style = { color: colours.ink, fontSize: "12px", overflow: "visible" };
  return Plot.plot({ ...frame, style, ...options, x: { labelAnchor: "center", labelArrow: "none", ...x }, marks: marks.filter(Boolean) });
}

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) if (value !== null) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const stroke = ({ stroke, strokeDasharray }, y) =>
  svg("line", { x1: 0, x2: 26, y1: y, y2: y, stroke, "stroke-width": 2.5, "stroke-dasharray": strokeDasharray });
const legendOf = (chart) => (seriesOf(chart).some(Boolean) ? seriesOf(chart) : []);

// A file that stands alone: its title, key and conditions are in it, and it needs no style sheet.
function asFile(chart) {
  const plot = drawing(chart, SAVED_WIDTH - 32, LIGHT), parts = [];
  let y = 24;
  const say = (text, attributes = {}) => {
    for (const line of text.match(/\S.{0,94}(?=\s|$)|\S{95}/g) ?? []) parts.push(svg("text", { x: 0, y: (y += 18) - 18, ...attributes }, line));
  };
  say(chart.title, { "font-weight": "bold", "font-size": 14 });
  plot.querySelector("style").remove();
  plot.removeAttribute("style");
  for (const [name, value] of Object.entries({ y: y - 8, "font-size": 12, "font-family": "sans-serif", overflow: "visible" })) plot.setAttribute(name, value);
  y += Number(plot.getAttribute("height")) + 12;
  legendOf(chart).forEach((name, at) => {
    parts.push(stroke(penOf(at, LIGHT), y - 4));
    say(name, { x: 34 });
  });
  chart.conditions.forEach((sentence) => say(sentence));
  const whole = { width: SAVED_WIDTH, height: y, "font-family": "sans-serif", "font-size": 12, color: LIGHT.ink, fill: LIGHT.ink };
  const paper = svg("rect", { width: SAVED_WIDTH, height: y, fill: LIGHT.paper });
  return new XMLSerializer().serializeToString(svg("svg", whole, paper, svg("g", { transform: "translate(16)" }, plot, ...parts)));
}

class RuleChart extends HTMLElement {
  static observedAttributes = ["data-chart"];
  #root = this.attachShadow({ mode: "open" }); // out of the way of a redraw
  #width = 0;
  #resized = new ResizeObserver(() => this.clientWidth !== this.#width && this.draw());

  connectedCallback() {
    this.#resized.observe(this);
  }

  disconnectedCallback() {
    this.#resized.disconnect();
  }

  attributeChangedCallback() {
    if (this.#width) this.draw();
  }

  draw() {
    if (!(this.#width = this.clientWidth)) return;
    const chart = JSON.parse(this.dataset.chart), colours = isDark.matches ? DARK : LIGHT;
    const key = (name, at) => element("span", { part: "key" }, svg("svg", { width: 32, height: 10 }, stroke(penOf(at, colours), 5)), name);
    const drawn = element("div", { ariaHidden: "true" }, ...legendOf(chart).map(key), drawing(chart, this.#width, colours));
    this.#root.replaceChildren(drawn);
  }
}

customElements.define("rule-chart", RuleChart);
isDark.addEventListener("change", () => document.querySelectorAll("rule-chart").forEach((chart) => chart.draw()));
document.addEventListener("click", ({ target }) => {
  const kind = target.closest("[data-save]")?.dataset.save;
  if (!kind) return;
  const chart = JSON.parse(target.closest("figure").querySelector("rule-chart").dataset.chart);
  download(`${chart.title}.${kind}`, kind === "csv" ? `\ufeff${chart.csv}` : asFile(chart));
});
