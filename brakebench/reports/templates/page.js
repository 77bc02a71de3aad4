// Draws the plots, keeps the time axes together, and shows the time cursor on them.
"use strict";

const report = (() => {
  const theme = JSON.parse(document.getElementById("theme").textContent);
  const timed = [];
  let cursorTime = null;
  let following = false;

  const axes = (plot, pattern) => Object.keys(plot._fullLayout).filter((key) => pattern.test(key));
  const xAxes = (plot) => axes(plot, /^xaxis\d*$/);
  const rangeUpdate = (name, { range, autorange }) =>
    autorange ? [`${name}.autorange`, autorange] : [`${name}.range`, [...range]];

  function placeCursors(plot) {
    const size = plot._fullLayout._size;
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
    following = true;
    try {
      await Promise.all(timed.map((plot) => Plotly.relayout(plot, Object.fromEntries(structuredClone(update(plot))))));
    } finally {
      following = false;
    }
  }

  async function draw(plot) {
    const { data, layout } = JSON.parse(plot.nextElementSibling.textContent);
    layout.height ??= parseFloat(plot.style.height);
    await Plotly.newPlot(plot, data, { template: theme, ...layout }, {
      displaylogo: false,
      showSendToCloud: false,
      responsive: true,
      modeBarButtonsToRemove: ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d"],
      toImageButtonOptions: { scale: 2 },
    });
    if (!plot.classList.contains("timed")) return;
    timed.push(plot);
    plot.cursors = [];
    plot.firstView = axes(plot, /^[xy]axis\d*$/).map((name) => rangeUpdate(name, plot._fullLayout[name]));
    plot.on("plotly_relayout", (change) => followZoom(plot, change));
    plot.on("plotly_afterplot", () => placeCursors(plot));
    plot.on("plotly_click", ({ points }) => document.dispatchEvent(new CustomEvent("seek", { detail: points[0].x })));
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
    showTime(time) {
      cursorTime = time;
      timed.forEach(placeCursors);
    },
  };
})();
