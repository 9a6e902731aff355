// What the track map and the 3D path share: the track, its colours, and a canvas that can be moved.
(() => {
  const { flight } = forewarn;
  const LEVELS = ["expected", "recorded", "medium", "high"];
  const views = [];
  let tracks = {}; // by flight: undefined while it is on its way, and null without a position
  let heldFor = null;
  let dragging = null;

  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
  const levelOf = (score) => (score === null ? 0 : score > 3 ? 3 : score > 1 ? 2 : 1);

  // A path for each level that `levelAt` gives. Points within a pixel of the last are left out.
  function outline({ time_s, longest_step_s }, [first, last], place, levelAt) {
    const paths = [];
    let [from, drawn, open] = [place(first), null, null];
    for (let at = first; at < last; at++) {
      const to = place(at + 1);
      const path = from && to && time_s[at + 1] - time_s[at] <= longest_step_s ? (paths[levelAt(at)] ??= new Path2D()) : null;
      if (path !== open) {
        open?.lineTo(from[0], from[1]);
        path?.moveTo(from[0], from[1]);
        [open, drawn] = [path, from];
      }
      if (open && (at + 1 === last || Math.abs(to[0] - drawn[0]) + Math.abs(to[1] - drawn[1]) > 1.5)) open.lineTo(...(drawn = to));
      from = to;
    }
    return paths;
  }

  function ink(pen, path, strokeStyle, lineWidth) {
    Object.assign(pen, { strokeStyle, lineWidth, lineCap: "round", lineJoin: "round" }).stroke(path);
  }

  function stroke(pen, track, points, place, paint) {
    outline(track, points, place, () => 0).forEach((path) => ink(pen, path, paint, 1));
  }

  // The gravest is drawn last and widest, so that a single bad second shows.
  function strokeByScore(pen, track, points, place, width) {
    const paths = outline(track, points, place, (at) => levelOf(track.score[at]));
    paths.forEach((path, level) => ink(pen, path, colour(LEVELS[level]), width + (level > 1)));
  }

  // Between the two points around the time, and nowhere in a gap.
  function placeAt({ time_s, longest_step_s }, time, place) {
    const at = flight.before(time_s, time);
    if (time === time_s[at]) return place(at);
    const step = time_s[at + 1] - time_s[at];
    const [from, to] = step <= longest_step_s ? [place(at), place(at + 1)] : [];
    return from && to ? from.map((value, axis) => value + ((to[axis] - value) * (time - time_s[at])) / step) : null;
  }

  function pointsIn({ time_s }, [from, to]) {
    return [Math.max(flight.before(time_s, from), 0), Math.min(flight.before(time_s, to) + 1, time_s.length - 1)];
  }

  function extent(values, [first, last]) {
    const known = values.slice(first, last + 1).filter((value) => value !== null);
    return [Math.min(...known), Math.max(...known)];
  }

  function overlaid() {
    const { id, shift_s } = flight.frame.overlay ?? {};
    return tracks[id] && { ...tracks[id], shift_s };
  }

  // The scene is painted once on a canvas of its own, and each frame adds only the aircraft.
  function paint(view) {
    const canvas = document.getElementById(view.id);
    const track = tracks[flight.frame.id];
    const size = [canvas.clientWidth, canvas.clientHeight];
    for (const one of [canvas, view.scene]) [one.width, one.height] = size.map((side) => Math.round(side * devicePixelRatio));
    const pen = view.scene.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "10px Inter, system-ui, sans-serif", fillStyle: getComputedStyle(canvas).color });
    view.aircraft = track && size[0] ? view.draw(pen, size, track, overlaid()) : null;
    view.ink = getComputedStyle(document.body).color;
    place(view, flight.cursor);
  }

  function place(view, time) {
    const canvas = document.getElementById(view.id);
    const pen = canvas.getContext("2d");
    pen.reset();
    if (view.aircraft) pen.drawImage(view.scene, 0, 0);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { fillStyle: view.ink, strokeStyle: view.ink });
    const flag = tracks[flight.frame.id] === undefined ? "Loading" : view.aircraft ? view.aircraft(pen, time) : "No position";
    if (canvas.parentNode.lastChild.textContent !== flag) canvas.parentNode.lastChild.textContent = flag;
  }

  function repaint(view) {
    cancelAnimationFrame(view.due);
    view.due = requestAnimationFrame(() => flight.isOpen() && paint(view));
  }

  const repaintAll = () => views.forEach(repaint);
  const resizing = new ResizeObserver(repaintAll);

  async function load(id) {
    const own = tracks;
    if (!id || id in own) return;
    own[id] = undefined;
    own[id] = await flight.fetch("track", flight.kept("method"), id);
    if (own[id] === undefined) delete own[id];
    repaintAll();
  }

  flight.views = {
    colour, stroke, strokeByScore, placeAt, pointsIn, extent, repaint,
    // A view has an `id`, `reset()`, `move(dx, dy)`, a `zoom`, and `draw`, which gives a function that
    // adds the aircraft at a time and returns the words of a flag.
    add: (view) => views.push(Object.assign(view, { scene: document.createElement("canvas") })),
    dot(pen, [x, y], paint) {
      pen.save();
      pen.beginPath();
      pen.arc(x, y, 3.5, 0, 2 * Math.PI);
      pen.fillStyle = paint ?? pen.fillStyle;
      pen.fill();
      pen.restore();
    },
  };

  flight.on("opened", () => {
    heldFor = null;
    resizing.disconnect();
    for (const view of views) Object.assign(view, { aircraft: null, window: null }).reset();
  });

  flight.on("drawn", () => {
    const { id, version, overlay, window } = flight.frame;
    if (version !== heldFor) [tracks, heldFor] = [{}, version];
    flight.afterPaint(() => {
      if (!flight.isOpen()) return;
      [id, overlay?.id].forEach(load);
      for (const view of views) {
        if (view.window !== String(window)) view.follow?.();
        view.window = String(window);
        resizing.observe(document.getElementById(view.id));
        repaint(view);
      }
    });
  });

  flight.on("cursor", (time) => views.forEach((view) => view.aircraft && place(view, time)));

  const viewOf = (element) => views.find(({ id }) => id === element.closest?.(".view")?.firstChild.id);

  function zoom(view, steps) {
    view.zoom = flight.clamp(view.zoom * 2 ** steps, 1 / 256, 256);
  }

  function handle(type, act) {
    addEventListener(type, (event) => {
      const view = dragging ?? viewOf(event.target);
      if (view && act(view, event) !== false) repaint(view);
    });
  }

  handle("pointerdown", (view, event) => {
    if (event.target.id !== view.id || event.button) return false;
    event.target.setPointerCapture(event.pointerId);
    dragging = view;
  });
  handle("lostpointercapture", () => (dragging = null));
  handle("pointermove", (view, event) => dragging !== null && view.move(event.movementX, event.movementY));
  handle("dblclick", (view, { target }) => target.id === view.id && view.reset());
  handle("click", (view, { target }) => zoom(view, target.dataset.zoom ?? 0));
  handle("keydown", (view, event) => {
    const arrow = { ArrowLeft: [20, 0], ArrowRight: [-20, 0], ArrowUp: [0, 20], ArrowDown: [0, -20] }[event.key];
    const steps = { "+": 1, "=": 1, "-": -1 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return false;
    if (arrow) view.move(...arrow);
    else if (steps) zoom(view, steps);
    else if (event.key === "0") view.reset();
    else if (event.key === " " && event.target.id === view.id) flight.moves.play();
    else return false;
    event.preventDefault();
  });
  addEventListener("click", ({ target }) => target.id === "theme" && repaintAll());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaintAll);
})();
