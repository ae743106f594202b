"use strict";
// Text from the treebank only ever goes into textContent.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const plot = $("plot");
const LAYOUT_NAMES = { tsne: "t-SNE of the probe's space", pca: "PCA of the probe's space", unprojected_tsne: "t-SNE without the probe" };
const HUES = [210, 28, 125, 355, 272, 50, 178, 320, 85, 240, 10, 150];
const points = data.points.map(([sentence, word, head, language, relation], index) => ({
  index, word, head, sentence,
  words: data.sentences[sentence],
  language: data.languages[language],
  fullRelation: data.relations[relation],
  relation: data.relations[relation].split(":")[0],
}));
const lowerCase = data.sentences.map((words) => words.map((word) => word.toLowerCase()));
const pins = new Set();
const hidden = { languages: new Set(), relations: new Set() };
let shown = [];

function counted(key) {
  const counts = new Map();
  for (const point of points) counts.set(point[key], (counts.get(point[key]) ?? 0) + 1);
  return counts;
}
const counts = { languages: counted("language"), relations: new Map([...counted("relation")].sort((a, b) => b[1] - a[1])) };
const relationOrder = new Map([...counts.relations.keys()].map((name, order) => [name, order]));

function colour(order, lightness) {
  return `hsl(${HUES[order % HUES.length]}, ${[80, 38, 12][Math.floor(order / HUES.length) % 3]}%, ${lightness}%)`;
}

// With two languages, the first is light and the second dark.
function colourOf(relation, language) {
  const order = data.languages.indexOf(language);
  if ($("colour").value === "language") return colour(order, 45);
  return colour(relationOrder.get(relation), data.languages.length === 2 ? [66, 34][order] : 46);
}

function element(tag, text, className) {
  return Object.assign(document.createElement(tag), { textContent: text ?? "", className: className ?? "" });
}

function coordinates() {
  return data.layouts[$("layout").selectedIndex].slice(1);
}

function described(point) {
  const [x, y] = coordinates();
  const sentence = Object.assign(element("div"), { dir: "auto" });
  point.words.forEach((word, at) => {
    const role = at === point.word ? "dependent" : at === point.head ? "head" : "";
    sentence.append(role ? element("mark", word, role) : word, " ");
  });
  return [sentence, element("div", `${point.fullRelation} · ${point.language} · ${x[point.index]}, ${y[point.index]}`, "note")];
}

function matcher() {
  const query = $("search").value.trim().toLowerCase();
  if (!query) return () => true;
  const scope = $("scope").value;
  if (scope !== "sentence") return (point) => lowerCase[point.sentence][point[scope]] === query;
  const found = lowerCase.map((words) => words.join(" ").includes(query));
  return (point) => found[point.sentence];
}

function trace(own, marker, more) {
  const [x, y] = coordinates();
  const values = (axis) => Float32Array.from(own, (point) => axis[point.index]);
  return { type: "scattergl", mode: "markers", x: values(x), y: values(y), hoverinfo: "none", marker, ...more };
}

let groups = [];
function draw() {
  const matches = matcher();
  shown = points.filter((point) => !hidden.languages.has(point.language) && !hidden.relations.has(point.relation) && matches(point));
  const byColour = new Map();
  const colours = new Map(data.languages.map((language) => [language, new Map([...relationOrder.keys()].map((name) => [name, colourOf(name, language)]))]));
  for (const point of shown) {
    const own = colours.get(point.language).get(point.relation);
    (byColour.get(own) ?? byColour.set(own, []).get(own)).push(point);
  }
  groups = [...byColour.values()];
  const size = shown.length > 30000 ? 2.5 : shown.length > 3000 ? 4 : 7;
  const traces = [...byColour].map(([color, own]) => trace(own, { color, size, opacity: 0.8 }));
  // The axes span all points, so that filtering moves nothing.
  const axis = (values) => {
    const [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [Infinity, -Infinity]);
    return { visible: false, range: [low - 0.03 * (high - low), high + 0.03 * (high - low)] };
  };
  const [xaxis, yaxis] = coordinates().map(axis);
  const layout = { xaxis, yaxis, annotations: pinMarks(), dragmode: "pan", hovermode: "closest", showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 }, uirevision: $("layout").value };
  $("count").textContent = `${shown.length.toLocaleString("en")} of ${points.length.toLocaleString("en")} dependencies`;
  for (const swatch of document.querySelectorAll(".swatch")) swatch.style.background = swatch.paint();
  return Plotly.react(plot, traces, layout, { scrollZoom: true, responsive: true, displayModeBar: false, doubleClick: "reset" });
}

function pinMarks() {
  const [x, y] = coordinates();
  return [...pins].map((point, order) => ({ x: x[point.index], y: y[point.index], text: `${order + 1}`, bgcolor: "#fff", bordercolor: "#000", arrowhead: 6, ax: 16, ay: -22 }));
}

function togglePin(point) {
  if (!pins.delete(point)) pins.add(point);
  $("pins").replaceChildren(...[...pins].map((own) => {
    const [item, remove] = [element("li"), element("button", "×")];
    remove.ariaLabel = "Unpin";
    remove.onclick = () => togglePin(own);
    item.append(remove, ...described(own));
    return item;
  }));
  Plotly.relayout(plot, { annotations: pinMarks() });
}

function download(name, own) {
  const [x, y] = coordinates();
  // A spreadsheet would run a cell that opens like a formula.
  const cell = (value) => (typeof value === "number" ? value : `"${value.replace(/^[=+\-@](?=.)/, "'$&").replaceAll('"', '""')}"`);
  const rows = own.map((point) => [x[point.index], y[point.index], point.fullRelation, point.words.join(" "), point.word, point.words[point.word], point.language, point.head]);
  const lines = ["x0\tx1\trelation\tsentence\tidx\tword\tlang\thead_idx", ...rows.map((row) => row.map(cell).join("\t")), ""];
  const href = URL.createObjectURL(new Blob([lines.join("\n")], { type: "text/tab-separated-values" }));
  Object.assign(element("a"), { href, download: name }).click();
}

function inView(point) {
  const within = (value, [low, high]) => low <= value && value <= high;
  const [x, y] = coordinates();
  return within(x[point.index], plot.layout.xaxis.range) && within(y[point.index], plot.layout.yaxis.range);
}

const paints = {
  languages: (name) => ($("colour").value === "language" ? colourOf("", name) : data.languages.length === 2 ? ["#b5b5b5", "#4a4a4a"][data.languages.indexOf(name)] : "none"),
  relations: (name) => ($("colour").value === "language" ? "none" : `linear-gradient(90deg, ${colourOf(name, data.languages[0])} 50%, ${colourOf(name, data.languages.at(-1))} 50%)`),
};
for (const kind of ["languages", "relations"]) {
  for (const [name, count] of counts[kind]) {
    const box = Object.assign(element("input"), { type: "checkbox", checked: true, value: name });
    box.onchange = () => { hidden[kind][box.checked ? "delete" : "add"](name); draw(); };
    const label = element("label");
    label.append(box, Object.assign(element("span", "", "swatch"), { paint: () => paints[kind](name) }), name, element("small", count.toLocaleString("en")));
    $(kind).append(label);
  }
  for (const [button, checked] of [["all", true], ["none", false]]) {
    document.querySelector(`[data-${button}=${kind}]`).onclick = () => {
      for (const box of $(kind).querySelectorAll("input")) box.checked = checked;
      hidden[kind] = new Set(checked ? [] : counts[kind].keys());
      draw();
    };
  }
}
for (const [name] of data.layouts) $("layout").append(new Option(LAYOUT_NAMES[name], name));
for (const id of ["layout", "colour", "scope"]) $(id).onchange = draw;
let typing;
$("search").oninput = () => { clearTimeout(typing); typing = setTimeout(draw, 150); };
$("png").onclick = () => Plotly.downloadImage(plot, { filename: "syntax-map", scale: 2, width: plot.clientWidth, height: plot.clientHeight });
$("shown").onclick = () => download("points.tsv", shown.filter(inView));
$("pinned").onclick = () => download("pins.tsv", [...pins]);

draw().then(() => {
  const target = (event) => groups[event.points[0].curveNumber][event.points[0].pointNumber];
  plot.on("plotly_hover", (event) => $("hover").replaceChildren(...described(target(event))));
  plot.on("plotly_click", (event) => togglePin(target(event)));
  document.body.dataset.ready = "true";
});
