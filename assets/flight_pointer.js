// The pointer on the Flight page's charts: hovering, clicking, and dragging to zoom or to annotate.
(() => {
  const { flight } = forewarn;
  const byId = (id) => document.getElementById(id);
  const STILL_PX = 4;
  let pressed = null;

  function shareAt({ clientX }, element = document.querySelector(".cursor-track")) {
    const { left, width } = element.getBoundingClientRect();
    return (clientX - left) / width;
  }

  const within = ([from, to], share) => from + flight.clamp(share, 0, 1) * (to - from);
  const timeAt = (event) => within(flight.frame.window, shareAt(event));
  const onCharts = (event) =>
    flight.isOpen() && event.target.closest?.("#flight-charts .chart") && Math.abs(shareAt(event) - 0.5) <= 0.51;

  // The cell of the heat map under the pointer.
  function cellAt(event) {
    const row = event.target;
    if (!row.dataset?.cells) return null;
    const { edges, bands, variables, which } = (row.cells ??= JSON.parse(row.dataset.cells));
    const x = shareAt(event) * row.width.baseVal.value;
    let edge = 0;
    const at = edges.findIndex((step) => (edge += step) > x) - 1;
    const [name, label] = variables[which[at] ?? 0];
    return { name, words: bands[at] == null ? "" : `${label}: ${bands[at].toFixed(1)} × its band` };
  }

  function hover(event) {
    const tip = byId("flight-hover");
    tip.textContent = (event && (event.target.dataset?.hover ?? cellAt(event)?.words)) || "";
    tip.hidden = !tip.textContent;
    if (!tip.hidden) tip.style.translate = `${event.clientX + 12}px ${event.clientY + 14}px`;
  }

  function click(event) {
    const [what, id] = event.target.dataset.target?.split("=") ?? [];
    const cell = cellAt(event);
    if (what === "finding") return flight.select(id);
    if (what === "annotation") return flight.annotate({ annotation: id });
    flight.park(timeAt(event));
    if (!cell) return flight.moves.pick();
    const added = new URLSearchParams(location.search).getAll("add");
    forewarn.set("flight-add", { value: [...new Set([cell.name, ...added])] });
  }

  addEventListener("pointerdown", (event) => {
    if (event.button || !onCharts(event)) return;
    const marking = event.shiftKey || event.target.closest(".flight.mark");
    pressed = { event, marking, time: timeAt(event), dragged: false };
  });

  addEventListener("pointermove", (event) => {
    if (!flight.isOpen()) return;
    const over = onCharts(event);
    hover(over && !pressed ? event : null);
    if (!flight.playing && (over || pressed)) flight.point(timeAt(event));
    else if (flight.cursor !== flight.parked) flight.point(flight.parked);
    if (pressed && (pressed.dragged ||= Math.abs(event.clientX - pressed.event.clientX) >= STILL_PX)) {
      flight.mark("marked", ...[pressed.time, timeAt(event)].sort((a, b) => a - b));
    }
  });

  addEventListener("pointerup", (event) => {
    const drag = pressed;
    pressed = null;
    if (!drag || !flight.isOpen()) return;
    const edges = [drag.time, timeAt(event)].sort((a, b) => a - b);
    if (!drag.dragged) click(drag.event);
    else if (Math.abs(event.clientX - drag.event.clientX) < STILL_PX || edges[0] === edges[1]) flight.follow();
    else if (drag.marking) flight.markSpan(...edges);
    else flight.look(...edges);
  });

  for (const type of ["pointercancel", "keydown"]) {
    addEventListener(type, ({ key = "Escape" }) => {
      if (!pressed || key !== "Escape") return;
      pressed = null;
      flight.follow();
    });
  }

  // It takes back what its first click picked.
  addEventListener("dblclick", (event) => {
    if (onCharts(event)) flight.change({ from: null, to: null, finding: null, moment: null });
  });

  addEventListener("click", (event) => {
    if (!event.target.closest("#flight-whereabouts")) return;
    const time = within(flight.frame.whole, shareAt(event, byId("flight-whereabouts")));
    const half = (flight.wanted[1] - flight.wanted[0]) / 2;
    flight.park(time);
    flight.look(time - half, time + half);
  });
})();
