// The Flight page: one window and one cursor for all its charts. The address is the view's state.
(() => {
  const byId = (id) => document.getElementById(id);
  const plot = (id) => document.querySelector(`#${id} .js-plotly-plot`);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  let shown = null; // the window, the whole flight, and where the cursor rests
  let cursor = null;
  let asking = false;
  let waiting = null;

  function change(state) {
    forewarn.remember(Object.keys(state), Object.values(state));
  }

  function look(from, to) {
    const [first, last] = shown.whole;
    const length = clamp(to - from, 1, last - first);
    const start = clamp((from + to - length) / 2, first, last - length);
    shown.window = [start, start + length];
    const whole = length === last - first && !new URLSearchParams(location.search).has("finding");
    change(whole ? { from: null, to: null } : { from: +start.toFixed(2), to: +(start + length).toFixed(2) });
  }

  function zoom(factor, about = cursor) {
    look(...shown.window.map((edge) => about + (edge - about) * factor));
  }

  function pan(share) {
    const [from, to] = shown.window;
    look(from + share * (to - from), to + share * (to - from));
  }

  const moves = {
    in: () => zoom(0.5),
    out: () => zoom(2),
    earlier: () => pan(-0.5),
    later: () => pan(0.5),
    whole: () => change({ from: null, to: null, finding: null }),
  };

  function select(finding) {
    change({ finding, from: null, to: null, moment: null });
    markMoment();
    const top = byId("flight-charts").getBoundingClientRect().top - 56;
    if (top < 0) scrollBy(0, top);
    document.querySelector(`[data-finding="${finding}"]`)?.scrollIntoView({ block: "nearest" });
  }

  function point(time) {
    const [from, to] = shown.window;
    cursor = clamp(time, from, to);
    byId("flight-charts").style.setProperty("--cursor", (cursor - from) / (to - from));
    readOut();
  }

  // One question at a time: when the answer comes, it asks again if the cursor has moved on.
  async function readOut() {
    if (asking) return;
    asking = true;
    const [time, asked] = [cursor, shown];
    const query = new URLSearchParams(location.search);
    query.set("at", time);
    const values = await fetch(`${asked.readout}?${query}`)
      .then((answer) => answer.json())
      .catch(() => ({ text: {}, pitch: null, latitude: null }));
    asking = false;
    if (!byId("flight-charts")) return;
    if (asked === shown) show(values);
    if (time !== cursor || asked !== shown) readOut();
  }

  function show({ text, pitch, roll, latitude, longitude }) {
    for (const element of document.querySelectorAll("[data-readout]")) {
      element.textContent = text[element.dataset.readout] ?? "";
    }
    const horizon = byId("horizon");
    horizon.classList.toggle("unknown", pitch === null || roll === null);
    horizon.firstChild.style.transform = `rotate(${-roll}deg) translateY(${clamp(pitch, -40, 40) * 1.1}px)`;

    mark(latitude, longitude);
  }

  function mark(latitude, longitude) {
    const marker = byId("flight-position");
    const { xaxis, yaxis } = plot("flight-map")?.layout ?? {};
    clearTimeout(waiting);
    if (!marker) return;
    if (!xaxis) waiting = setTimeout(mark, 200, latitude, longitude); // Plotly is still loading
    marker.hidden = latitude === null || longitude === null || !xaxis?.range;
    if (marker.hidden) return;
    const share = (value, [low, high]) => (100 * (value - low)) / (high - low);
    const turns = Math.round(((xaxis.range[0] + xaxis.range[1]) / 2 - longitude) / 360);
    marker.style.left = `${share(longitude + 360 * turns, xaxis.range)}%`;
    marker.style.top = `${100 - share(latitude, yaxis.range)}%`;
  }

  const shareAt = (event, element) => {
    const { left, width } = element.getBoundingClientRect();
    return (event.clientX - left) / width;
  };

  forewarn.flight = {
    drawn(frame) {
      const fresh = frame.readout !== shown?.readout || (frame.finding && frame.finding !== shown.finding);
      shown = frame;
      markMoment();
      for (const button of document.querySelectorAll("[data-finding]")) {
        button.ariaPressed = +button.dataset.finding === frame.finding;
      }
      const [from, to] = frame.window;
      if (fresh || cursor < from || cursor > to) cursor = frame.rest;
      // The labels that the values go into are drawn in the same turn as this is called.
      requestAnimationFrame(() => byId("flight-charts") && point(cursor));
    },

    dragged(change) {
      if (change?.["xaxis.autorange"]) moves.whole();
      else if (change && "xaxis.range[0]" in change) look(change["xaxis.range[0]"], change["xaxis.range[1]"]);
    },

    clickedOverview({ points: [{ customdata }] }) {
      if (customdata) select(customdata);
    },

    // A click on the heat map brings that variable's trace up.
    clickedRows({ points: [{ curveNumber, customdata }] }, added) {
      const { type, meta } = plot("flight-rows").data[curveNumber];
      if (type === "heatmap") forewarn.set("flight-add", { value: [...new Set([meta ?? customdata, ...(added ?? [])])] });
    },
  };

  addEventListener("pointermove", (event) => {
    if (!shown || !event.target.closest?.("#flight-charts .chart")) return;
    const share = shareAt(event, document.querySelector("#flight-charts .cursor-track"));
    const [from, to] = shown.window;
    if (share >= 0 && share <= 1) point(from + share * (to - from));
  });

  // A click on the charts picks the moment for the spin prediction. Plotly takes the click itself.
  function pick(moment = +cursor.toFixed(1)) {
    change({ moment });
    markMoment();
  }

  function markMoment() {
    const [from, to] = shown.window;
    const share = (parseFloat(new URLSearchParams(location.search).get("moment")) - from) / (to - from);
    byId("flight-charts")?.style.setProperty("--moment", share);
    byId("flight-charts")?.style.setProperty("--picked", share >= 0 && share <= 1 ? "block" : "none");
  }

  let pressed = null;
  let pickedAt = -Infinity;
  addEventListener("pointerdown", (event) => {
    pressed = !event.button && event.target.closest("#flight-charts .nsewdrag") ? event : null;
  });
  addEventListener("pointerup", (event) => {
    const still = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 4;
    // The second click of a double-click takes back the first.
    if (shown && still) pick(event.timeStamp - pickedAt < 350 ? null : undefined);
    if (still) pickedAt = event.timeStamp;
  });

  addEventListener("click", (event) => {
    if (!shown) return;
    const finding = event.target.closest("[data-finding]");
    if (finding) select(finding.dataset.finding);
    moves[event.target.dataset.move]?.();
    if (event.target.id === "flight-spin-hide") pick("none");
    if (event.target.closest("#flight-whereabouts")) {
      const [first, last] = shown.whole;
      const time = first + shareAt(event, byId("flight-whereabouts")) * (last - first);
      const half = (shown.window[1] - shown.window[0]) / 2;
      look(time - half, time + half);
    }
  });

  addEventListener("keydown", (event) => {
    if (!shown || event.target.id !== "flight-plots" || event.ctrlKey || event.metaKey || event.altKey) return;
    const side = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const move = moves[{ "+": "in", "=": "in", "-": "out", 0: "whole" }[event.key]];
    if (side && event.shiftKey) pan(side / 2);
    else if (side) point(cursor + (side * (shown.window[1] - shown.window[0])) / 100);
    else if (move) move();
    else if (event.key === "Enter") pick();
    else return;
    event.preventDefault();
  });
})();
