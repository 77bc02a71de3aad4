// The car from above. The view follows the car and turns with the intended path. Drawing is in metres, y to the left.
"use strict";

(() => {
  const SURFACES = { dry: "#555c66", wet: "#3f5870", snow: "#eef2f6", ice: "#c5e3f2", gravel: "#7d6c55", "": "#8a9099" };
  const LIGHT_SURFACES = ["snow", "ice"];
  // The fill of each state, and the colour of text on it.
  const STATES = {
    released: ["#c3c9d1", "#1c2530"],
    building: ["#009e73", "white"],
    holding: ["#f0e442", "#1c2530"],
    dumping: ["#56b4e9", "#1c2530"],
    locked: ["#b8002e", "white"],
    "at rest": ["#c3c9d1", "#1c2530"],
  };
  const ARROW = "#ff8a1f";
  const VIEW = 6.6; // m, from the top of the view to its bottom, at the least
  const ARROW_LENGTH = 1.7; // m, of a large force of the run
  const FONT = "12px system-ui, sans-serif";

  const unpack = (text) => new Float32Array(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const unpackAll = (signals) => Object.fromEntries(Object.entries(signals).map(([name, text]) => [name, unpack(text)]));
  const fixed = (value, digits) => (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−");

  // The run at a time. `row` is the frame before it; a run that has ended stays where it is.
  function sample(run, time) {
    const times = run.signals.time;
    const last = times.length - 1;
    let row = Math.max(0, Math.min(last, Math.floor((time / run.end) * last) || 0));
    while (row > 0 && times[row] > time + 1e-5) row--;
    while (row < last && times[row + 1] <= time + 1e-5) row++;
    const next = Math.min(row + 1, last);
    const share = next > row ? Math.max(0, time - times[row]) / (times[next] - times[row]) : 0;
    const between = (signals) =>
      Object.fromEntries(Object.entries(signals).map(([name, at]) => [name, at[row] + share * (at[next] - at[row])]));
    const wheels = run.wheels.map((wheel) => ({ ...between(wheel), state: wheel.state[row] }));
    return { ...between(run.signals), row, wheels };
  }

  function onPath(curvature, station, offset) {
    if (!curvature) return [station, offset];
    const [radius, heading] = [1 / curvature - offset, curvature * station];
    return [radius * Math.sin(heading), 1 / curvature - radius * Math.cos(heading)];
  }

  function nearestOnPath(curvature, { x, y, distance }) {
    if (!curvature) return { station: x, offset: y, heading: 0 };
    const [along, across] = [curvature * x, 1 - curvature * y];
    let heading = Math.atan2(along, across);
    heading += 2 * Math.PI * Math.round((curvature * distance - heading) / (2 * Math.PI));
    return { station: heading / curvature, offset: (1 - Math.hypot(along, across)) / curvature, heading };
  }

  class Scene {
    constructor(canvas, data) {
      Object.assign(this, { canvas, data, pen: canvas.getContext("2d") });
    }

    draw(run, now, time) {
      const { canvas, pen } = this;
      const [width, height, density] = [canvas.clientWidth, canvas.clientHeight, devicePixelRatio];
      if (!width) return;
      canvas.width = width * density;
      canvas.height = height * density;
      const place = nearestOnPath(run.road.curvature, now);
      const view = Math.max(VIEW, Math.min(Math.abs(place.offset) + 5.5, 14));
      const sideways = Math.sign(place.offset) * Math.max(Math.abs(place.offset) / 2, Math.abs(place.offset) - 4.5);
      const [x, y] = onPath(run.road.curvature, place.station, sideways);
      this.scale = height / view;
      pen.scale(density, density);
      this.screen = pen.getTransform();
      pen.translate(0.45 * width, height / 2);
      pen.scale(this.scale, -this.scale);
      pen.rotate(-place.heading);
      pen.translate(-x, -y);

      const reach = (0.7 * width) / this.scale;
      this.road(run.road, place.station - reach, place.station + reach, Math.abs(sideways) + 3 * view);
      if (!run.hidden) {
        this.skidMarks(run, now.row);
        this.car(run, now);
      }
      const others = this.data.runs.filter((other) => other !== run && !other.hidden && other.roadKey === run.roadKey);
      others.forEach((other, index) => this.outline(other, sample(other, time), others.length <= 8 ? index : null, run, now));
      this.key(run, place.station, height);
    }

    trace(points) {
      this.pen.beginPath();
      for (const [x, y] of points) this.pen.lineTo(x, y);
    }

    stroke(colour, width, dashes = []) {
      Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
      this.pen.setLineDash(dashes);
      this.pen.stroke();
    }

    fill(colour) {
      this.pen.fillStyle = colour;
      this.pen.fill();
    }

    pixel(x, y) {
      return this.screen.inverse().multiply(this.pen.getTransform()).transformPoint({ x, y });
    }

    // Upright text on a pale plate, centred on a point of the drawing, or from a pixel of the screen.
    label(text, x, y, { pixels = false, colour = "#1c2530", anchor = pixels ? 0 : 0.5 } = {}) {
      const { pen } = this;
      const at = pixels ? { x, y } : this.pixel(x, y);
      pen.save();
      pen.setTransform(this.screen);
      Object.assign(pen, { font: FONT, textBaseline: "middle" });
      const width = pen.measureText(text).width;
      const left = at.x - width * anchor;
      pen.beginPath();
      pen.roundRect(left - 4, at.y - 9, width + 8, 17, 3);
      this.fill("#ffffffe0");
      pen.fillStyle = colour;
      pen.fillText(text, left, at.y);
      pen.restore();
    }

    road(road, from, to, halfWidth) {
      const { curvature } = road;
      const edge = (first, last, offset) =>
        Array.from({ length: 33 }, (_, index) => onPath(curvature, first + ((last - first) * index) / 32, offset));
      const patch = (colour, first, last, right, left) => {
        if (first >= last) return;
        this.trace([...edge(first, last, right), ...edge(last, first, left)]);
        this.fill(colour);
      };
      const wide = Math.min(halfWidth, 1 / Math.abs(curvature));
      const jump = Math.max(from, Math.min(to, road.jump ?? to));
      this.canvas.style.background = SURFACES[(jump > from ? road.right : road.after).surface];
      patch(SURFACES[road.right.surface], from, jump, -wide, wide);
      patch(SURFACES[road.left.surface], from, jump, 0, wide);
      if (road.after) patch(SURFACES[road.after.surface], jump, to, -wide, wide);

      const half = this.data.lane / 2;
      if (road.bumps) {
        const { distance, length, count, height } = road.bumps;
        const first = Math.max(0, Math.floor((from - distance) / length));
        for (let bump = first; bump < count && distance + bump * length < to; bump++) {
          const middle = distance + (bump + 0.5) * length;
          for (const share of [0.45, 0.35, 0.25, 0.12]) {
            patch("#e69f0018", middle - share * length, middle + share * length, -wide, wide);
          }
          if (length > 2.5) this.label(`${height > 0 ? "hump" : "dip"} ${fixed(Math.abs(height) * 1000, 0)} mm`, ...onPath(curvature, middle, half + 0.5));
        }
      }
      for (const [side, first] of [[1, road.left], [-1, road.right]]) {
        for (const [surface, start, end] of [[first, from, jump], [road.after, jump, to]]) {
          if (start >= end) continue;
          this.trace(edge(start, end, side * half));
          this.stroke(LIGHT_SURFACES.includes(surface.surface) ? "#7b8591" : "white", 0.1);
        }
      }
      const start = Math.floor(from / 2) * 2; // the dashes stay where they are on the road
      this.trace(edge(start, to, 0));
      this.stroke("#9aa3ad", 0.03, [1, 1]);
      for (let station = Math.ceil(Math.max(from, 0) / 5) * 5; station < to; station += 5) {
        this.trace([onPath(curvature, station, -half), onPath(curvature, station, -half - 0.4)]);
        this.stroke("#9aa3ad", 0.05);
        this.label(`${station} m`, ...onPath(curvature, station, -half - 0.65));
      }
    }

    skidMarks(run, row) {
      const { pen } = this;
      const { x, y, yaw } = run.signals;
      const locked = this.data.states.indexOf("locked");
      pen.beginPath();
      run.corners.forEach(([ahead, left], wheel) => {
        const { state } = run.wheels[wheel];
        for (let at = 0; at <= row; at++) {
          if (state[at] !== locked) continue;
          const [cos, sin] = [Math.cos(yaw[at]), Math.sin(yaw[at])];
          pen[state[at - 1] === locked ? "lineTo" : "moveTo"](x[at] + ahead * cos - left * sin, y[at] + ahead * sin + left * cos);
        }
      });
      this.stroke("#00000070", 0.2);
    }

    // Moves the pen into the car's axes, and traces its body.
    body(run, now) {
      const { pen } = this;
      const [[front, left], , [rear]] = run.corners;
      pen.translate(now.x, now.y);
      pen.rotate(now.yaw);
      pen.beginPath();
      pen.roundRect(rear - 0.9, -left - 0.17, front - rear + 1.7, 2 * left + 0.34, [0.25, 0.5, 0.5, 0.25]);
    }

    outline(run, now, labelRow, followed, followedNow) {
      // Its label has only what sets it apart from the car that is followed.
      const parts = (label) => label.split(/, | · /);
      const own = parts(run.label).filter((part) => !parts(followed.label).includes(part)).join(", ") || run.label;
      const text = own.length > 60 ? `…${own.slice(-59)}` : own;
      const at = this.pixel(now.x, now.y);
      this.pen.save();
      this.body(run, now);
      this.stroke("white", 0.12);
      this.stroke(run.colour, 0.07);
      if (at.x < 0 || at.x > this.canvas.clientWidth || at.y < 0 || at.y > this.canvas.clientHeight) {
        const gap = Math.hypot(now.x - followedNow.x, now.y - followedNow.y);
        this.edgeMarker(at, labelRow, `${text}: ${fixed(gap, 0)} m away`, run.colour);
      } else if (labelRow !== null) {
        const aside = (labelRow < 4 ? 1 : -1) * (1.2 + ((labelRow % 4) * 18) / this.scale); // four fit on each side
        this.label(text, 0, aside, { colour: run.colour });
      }
      this.pen.restore();
    }

    // A pointer at the edge of the view, towards a car beyond it. The pointers of several cars stand in rows.
    edgeMarker(car, labelRow, text, colour) {
      const { pen } = this;
      const [width, height, drop] = [this.canvas.clientWidth, this.canvas.clientHeight, 19 * (labelRow ?? 0)];
      const x = Math.max(12, Math.min(car.x, width - 12));
      const y = car.y + drop < height - 12 ? Math.max(car.y, 36) + drop : height - 12 - drop;
      const isRight = x > width / 2;
      if (labelRow !== null) this.label(text, x + (isRight ? -16 : 16), y, { pixels: true, colour, anchor: Number(isRight) });
      pen.setTransform(this.screen);
      pen.translate(x, y);
      pen.rotate(Math.atan2(car.y - height / 2, car.x - width / 2));
      this.trace([[9, 0], [-6, 7], [-6, -7], [9, 0]]);
      this.stroke("white", 3);
      this.fill(colour);
    }

    car(run, now) {
      const { pen } = this;
      const [[front, left], , [rear]] = run.corners;
      pen.save();
      this.body(run, now);
      this.fill("#f7f8fa");
      this.stroke(run.colour, 0.07);
      pen.beginPath();
      pen.roundRect(rear - 0.1, 0.22 - left, front - rear - 0.25, 2 * left - 0.44, [0.15, 0.35, 0.35, 0.15]);
      this.fill("#b9c5d1");
      pen.beginPath();
      pen.roundRect(rear + 0.3, 0.28 - left, front - rear - 1.2, 2 * left - 0.56, 0.1);
      this.fill("#e4e9ee");
      const atEachWheel = (draw) =>
        run.corners.forEach((corner, index) => {
          pen.save();
          pen.translate(...corner);
          pen.rotate(index < 2 ? now.steer : 0);
          draw(now.wheels[index]);
          pen.restore();
        });
      atEachWheel(({ state }) => {
        pen.beginPath();
        pen.roundRect(-run.radius, -0.17, 2 * run.radius, 0.34, 0.07);
        this.fill(STATES[this.data.states[state]][0]);
        this.stroke("#1c2530", 0.04);
      });
      atEachWheel(({ fx, fy }) => {
        pen.rotate(Math.atan2(fy, fx));
        this.arrow(Math.hypot(fx, fy) * run.metresPerNewton);
      });
      pen.restore();
    }

    arrow(length) {
      if (!(length > 0.03)) return;
      const neck = Math.max(length - 0.25, 0);
      const side = [[0, 0.04], [neck, 0.04], [neck, 0.5 * (length - neck)]];
      this.trace([...side, [length, 0], ...side.map(([x, y]) => [x, -y]).reverse()]);
      this.pen.closePath();
      this.stroke("#1c2530", 0.03);
      this.fill(ARROW);
    }

    // The surfaces under the car, and the scale of the arrows.
    key(run, station, height) {
      const { pen } = this;
      const { road } = run;
      const [left, right] = road.after && station > road.jump ? [road.after, road.after] : [road.left, road.right];
      if (left.label) this.label(left.label, 12, 16, { pixels: true });
      if (right.label !== left.label) this.label(right.label, 12, height - 14, { pixels: true });
      const force = Number((1 / run.metresPerNewton).toPrecision(1));
      const start = this.canvas.clientWidth - 125;
      this.label(`${force / 1000} kN tire force`, start + 12, 16, { pixels: true });
      pen.setTransform(this.screen);
      pen.translate(start, 16);
      pen.scale(-this.scale, this.scale);
      this.arrow(force * run.metresPerNewton);
    }
  }

  let lastUsed = null;

  function startPlayer(root) {
    const part = (selector) => root.querySelector(selector);
    const data = JSON.parse(part("script").textContent);
    for (const run of data.runs) {
      run.signals = unpackAll(run.signals);
      run.wheels = run.wheels.map(unpackAll);
      run.roadKey = JSON.stringify(run.road);
      run.metresPerNewton = ARROW_LENGTH / Math.max(run.force, 100);
    }
    const [slider, play, rate, chosen] = ["input", ".play", ".rate", ".run"].map(part);
    const scene = new Scene(part("canvas"), data);
    let time = 0;
    let frame = null; // the pending animation frame, while it plays
    let end = 0;

    function show(wanted) {
      const run = data.runs[chosen.selectedIndex];
      end = Math.max(...data.runs.filter((other) => other.roadKey === run.roadKey).map((other) => other.end));
      time = Math.max(0, Math.min(wanted, end));
      slider.max = Math.ceil(end * 1000 - 1e-6) / 1000;
      slider.value = time;
      part("output").textContent = `${time.toFixed(3)} s`;
      const now = sample(run, time);
      part(".motion").textContent = `${fixed(now.speed * 3.6, 1)} km/h · ${fixed(now.distance, 1)} m · ${fixed(now.ax, 1)} m/s²`;
      root.querySelectorAll(".wheel").forEach((card, index) => {
        const { state, slip, pressure, fx } = now.wheels[index];
        const [badge, values] = [card.querySelector(".state"), card.querySelector(".values")];
        badge.textContent = data.states[state];
        [badge.style.background, badge.style.color] = STATES[data.states[state]];
        values.textContent = `slip ${fixed(slip * 100, 1)} %\n${fixed(pressure / 1e5, 0)} bar\n${fixed(fx / 1000, 2)} kN`;
      });
      scene.draw(run, now, time);
      if (lastUsed === root) report.showTime(time, run.timeAxis);
    }

    function pause() {
      cancelAnimationFrame(frame);
      frame = null;
      play.textContent = "Play";
    }

    function advance(before) {
      frame = requestAnimationFrame((clock) => {
        show(time + (Math.min(clock - (before ?? clock), 200) / 1000) * Number(rate.value));
        if (time < end) advance(clock);
        else pause();
      });
    }

    play.onclick = () => {
      lastUsed = root;
      if (frame !== null) return pause();
      if (time >= end) time = 0;
      play.textContent = "Pause";
      advance(null);
    };
    slider.oninput = () => {
      lastUsed = root;
      pause();
      show(Number(slider.value));
    };
    chosen.onchange = () => show(time);
    const runsOf = (timeAxis) => data.runs.filter((run) => run.timeAxis === timeAxis);
    // Follows a run of that time axis that is not hidden: the present one, if it will do.
    function follow(timeAxis) {
      const visible = runsOf(timeAxis).filter((run) => !run.hidden);
      if (visible.length && !visible.includes(data.runs[chosen.selectedIndex])) chosen.selectedIndex = data.runs.indexOf(visible[0]);
    }

    document.addEventListener("seek", ({ detail }) => {
      pause();
      follow(detail.timeAxis);
      show(detail.time);
    });
    document.addEventListener("hide", ({ detail }) => {
      runsOf(detail.timeAxis).forEach((run, index) => {
        run.hidden = chosen.options[data.runs.indexOf(run)].disabled = detail.runs.includes(index);
      });
      follow(data.runs[chosen.selectedIndex].timeAxis);
      show(time);
    });
    lastUsed ??= root;
    show(0);
    new ResizeObserver(() => show(time)).observe(part("canvas"));
    // Further down the page the controls stay in view, to move the cursor over the plots there.
    addEventListener("scroll", () => {
      part(".controls").classList.toggle("docked", lastUsed === root && part(".berth").getBoundingClientRect().top < 0);
    });
  }

  document.querySelectorAll(".animation").forEach(startPlayer);
})();
