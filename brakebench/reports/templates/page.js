// Draws the plots, zooms those of one time axis together, and shows the time cursor on them.
"use strict";

const report = (() => {
  const theme = JSON.parse(document.getElementById("theme").textContent);
  const DOUBLE_CLICK = 400; // ms
  const timed = [];
  let shown = { time: null, timeAxis: "" };
  let following = false;

  const axes = (plot, pattern) => Object.keys(plot._fullLayout).filter((key) => pattern.test(key));
  const xAxes = (plot) => axes(plot, /^xaxis\d*$/);
  const tell = (name, plot, detail) =>
    document.dispatchEvent(new CustomEvent(name, { detail: { timeAxis: plot.dataset.timeAxis, ...detail } }));
  const rangeUpdate = (name, { range, autorange }) =>
    autorange ? [`${name}.autorange`, autorange] : [`${name}.range`, [...range]];

  function placeCursors(plot) {
    const size = plot._fullLayout._size;
    const cursorTime = plot.dataset.timeAxis === shown.timeAxis ? shown.time : null;
    xAxes(plot).forEach((name, index) => {
      const axis = plot._fullLayout[name];
      const cursor = (plot.cursors[index] ??= plot.appendChild(document.createElement("div")));
      cursor.className = "cursor";
      cursor.hidden = cursorTime === null || cursorTime < axis.range[0] || cursorTime > axis.range[1];
      if (cursor.hidden) return;
      cursor.style.cssText = `left: ${axis._offset + axis.l2p(cursorTime)}px; top: ${size.t}px; height: ${size.h}px`;
    });
  }

  async function followZoom(source, change) {
    const key = Object.keys(change).find((name) => /^xaxis\d*\.(range|autorange)/.test(name));
    if (!key || following) return;
    const axis = source._fullLayout[key.split(".")[0]];
    // A reset puts the other plots back as they were first drawn, y axes included.
    const update = (plot) =>
      axis.autorange && plot !== source ? plot.firstView : xAxes(plot).map((name) => rangeUpdate(name, axis));
    const linked = timed.filter((plot) => plot.dataset.timeAxis === source.dataset.timeAxis);
    following = true;
    try {
      await Promise.all(linked.map((plot) => Plotly.relayout(plot, Object.fromEntries(structuredClone(update(plot))))));
    } finally {
      following = false;
    }
  }

  // A click sets the time, but only once it is clear that it does not begin a double click.
  function seekOnClick(plot) {
    let press = {};
    plot.addEventListener("pointerdown", ({ clientX }) => (press = { x: clientX - plot.getBoundingClientRect().left }), true);
    plot.on("plotly_doubleclick", () => (press.isDouble = true));
    plot.on("plotly_click", ({ points: [{ xaxis }] }) => {
      const [clicked, time] = [press, xaxis.p2l(press.x - xaxis._offset)];
      setTimeout(() => clicked === press && !press.isDouble && tell("seek", plot, { time }), DOUBLE_CLICK);
    });
  }

  // The picture leaves the page behind, so it gets the plot's caption and the page's subject as its title and name.
  function savePicture(plot) {
    const text = (element) => element?.textContent.replace(/\s+/g, " ").trim();
    const joined = (...elements) => elements.map(text).filter(Boolean).join(" · ");
    const { width, height, _size } = plot._fullLayout;
    const lines = (words, letterWidth) =>
      (words.match(new RegExp(`\\S.{0,${Math.floor(width / letterWidth) - 6}}(?= |$)|\\S+`, "g")) ?? []).map((line) =>
        line.replace(/[&<>$%]/g, (sign) => `&#${sign.charCodeAt(0)};`),
      );
    const caption = joined(plot.closest("section").querySelector("h2"), plot.parentNode.querySelector("figcaption"));
    const heading = lines(caption, 8).map((line) => `<b>${line}</b>`);
    heading.push(...lines(joined(...document.querySelectorAll("h1, .about div")), 7));
    const room = 16 * heading.length + 16;
    const title = { text: heading.join("<br>"), font: { size: 12 }, x: 0.01, y: 1 - 20 / (height + room), yanchor: "top" };
    const layout = { ...plot.layout, title, margin: { ...plot.layout.margin, t: _size.t + room } };
    const filename = `${text(document.querySelector("h1"))} ${caption}`.match(/[\p{L}\p{N}_]+/gu)?.join("-").slice(-120);
    return Plotly.downloadImage({ data: plot.data, layout }, { format: "png", width, height: height + room, scale: 2, filename });
  }

  async function draw(plot) {
    const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
    layout.height ??= parseFloat(plot.style.height);
    await Plotly.newPlot(plot, data, { template: theme, ...layout }, {
      displaylogo: false,
      showSendToCloud: false,
      responsive: true,
      doubleClickDelay: DOUBLE_CLICK,
      modeBarButtons: [
        [{ name: "save", title: "Save as a picture", icon: Plotly.Icons.camera, click: savePicture }],
        ["zoom2d", "pan2d", "autoScale2d", "resetScale2d"],
      ],
    });
    if (!plot.classList.contains("timed")) return;
    timed.push(plot);
    plot.cursors = [];
    plot.firstView = axes(plot, /^[xy]axis\d*$/).map((name) => rangeUpdate(name, plot._fullLayout[name]));
    plot.on("plotly_relayout", (change) => followZoom(plot, change));
    plot.on("plotly_afterplot", () => placeCursors(plot));
    plot.on("plotly_restyle", () => {
      const runs = plot.data.filter((trace) => "meta" in trace);
      if (runs.length) tell("hide", plot, { runs: runs.filter((trace) => trace.visible === "legendonly").map((trace) => trace.meta) });
    });
    seekOnClick(plot);
    placeCursors(plot);
  }

  async function drawAll() {
    for (const plot of document.querySelectorAll(".plot")) {
      await draw(plot);
      await new Promise((resume) => setTimeout(resume)); // the page stays usable while it fills
    }
    document.body.dataset.ready = "true";
  }

  async function copy(button) {
    const code = button.nextElementSibling;
    getSelection().selectAllChildren(code);
    button.textContent = await navigator.clipboard?.writeText(code.textContent).then(() => "Copied", () => null) ?? "Press Ctrl+C";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  function fill(row) {
    row.append(row.parentNode.querySelectorAll("template")[row.dataset.drawer].content.cloneNode(true));
    row.querySelectorAll(".plot").forEach(draw);
  }

  addEventListener("click", ({ target }) => target.matches?.(".code button") && copy(target));
  for (const section of document.querySelectorAll("details")) {
    section.ontoggle = () => {
      if (!section.open) return;
      if (section.dataset.drawer && section.children.length === 1) return fill(section);
      for (const plot of section.querySelectorAll(".js-plotly-plot")) {
        if (Math.abs(plot._fullLayout.width - plot.clientWidth) > 1) Plotly.Plots.resize(plot);
      }
    };
  }
  addEventListener("DOMContentLoaded", drawAll);

  return {
    showTime(time, timeAxis) {
      shown = { time, timeAxis };
      timed.forEach(placeCursors);
    },
  };
})();
