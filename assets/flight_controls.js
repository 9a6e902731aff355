// The Flight page's playback, buttons and keys.
(() => {
  const { flight } = forewarn;
  const byId = (id) => document.getElementById(id);
  const button = (move) => document.querySelector(`[data-move="${move}"]`);
  const width = () => flight.wanted[1] - flight.wanted[0];
  const SHORTEST_PAGE_S = 3; // of the viewer's time
  let run = 0; // counts the presses of Play, so that only the last one keeps going
  let remembering = null;

  function zoom(factor) {
    flight.look(...flight.wanted.map((edge) => flight.cursor + (edge - flight.cursor) * factor));
  }

  function pan(share) {
    flight.look(...flight.wanted.map((edge) => edge + share * width()));
  }

  // The window turns like a page, so that playback asks the server once a page and not once a frame.
  function advance(time, lead = 0.5, length = width()) {
    flight.park(time);
    const start = flight.parked - lead * length;
    if (flight.parked < flight.wanted[0] - 0.01 || flight.parked > flight.wanted[1] + 0.01) flight.look(start, start + length);
  }

  function seek(time) {
    advance(time);
    clearTimeout(remembering);
    remembering = setTimeout(settle, 250);
  }

  function settle() {
    if (!flight.isOpen() || flight.playing) return;
    flight.change({ at: +flight.parked.toFixed(2) });
    const spoken = [".moment", ".dials > div"].flatMap((parts) => [...document.querySelectorAll(parts)]);
    byId("flight-spoken").textContent = spoken.map((part) => part.innerText).join(", ");
  }

  function play() {
    const last = flight.frame.whole[1];
    flight.playing = !flight.playing;
    if (!flight.playing) return seek(flight.parked);
    advance(flight.cursor < last ? flight.cursor : flight.wanted[0]);
    const own = ++run;
    const tick = (before) => (now) => {
      if (own !== run || !flight.isOpen()) return;
      if (!flight.playing) return showPlaying();
      // A hidden tab gets no frames, and must not leap ahead when it shows again.
      const passed = Math.min(now - (before ?? now), 500) / 1000;
      const speed = byId("flight-speed").value;
      advance(flight.parked + passed * speed, 0.05, Math.max(width(), SHORTEST_PAGE_S * speed));
      if (flight.parked >= last) play();
      requestAnimationFrame(tick(now));
    };
    requestAnimationFrame(tick());
  }

  function showPlaying() {
    const words = flight.playing ? "Pause" : "Play";
    if (button("play").textContent !== words) button("play").textContent = words;
  }

  function hasten(steps) {
    const speed = byId("flight-speed");
    speed.selectedIndex = flight.clamp(speed.selectedIndex + steps, 0, speed.length - 1);
  }

  function stepFinding(side) {
    const { findings, finding } = flight.frame;
    const place = findings.findIndex(({ id }) => id === finding);
    const beside = side > 0 ? findings.find((f) => f.start_s >= flight.cursor) : findings.findLast((f) => f.start_s < flight.cursor);
    const next = place < 0 ? (beside ?? findings.at(side > 0 ? 0 : -1)) : findings[place + side];
    if (next) flight.select(next.id);
  }

  // The other edge stays where it is, or else is ten seconds away.
  function markEdge(side) {
    const span = new URLSearchParams(location.search).get("span")?.split(",").map(parseFloat);
    const other = span?.[side > 0 ? 0 : 1];
    flight.markSpan(flight.cursor, side * (flight.cursor - other) > 0 ? other : flight.cursor - 10 * side);
  }

  function toggle(move, on) {
    button(move).ariaPressed = document.querySelector(".flight").classList.toggle(move, on);
  }

  const moves = (flight.moves = {
    play,
    back: () => seek(flight.cursor - 1),
    forward: () => seek(flight.cursor + 1),
    in: () => zoom(0.5),
    out: () => zoom(2),
    earlier: () => pan(-0.5),
    later: () => pan(0.5),
    whole: () => flight.change({ from: null, to: null, finding: null }),
    mark: () => toggle("mark"),
    enlarge: () => toggle("enlarge"),
    pick: (moment = +flight.cursor.toFixed(1)) => flight.change({ moment }),
  });

  const keys = {
    " ": play,
    ",": moves.back,
    ".": moves.forward,
    "<": () => hasten(-1),
    ">": () => hasten(1),
    ArrowLeft: ({ shiftKey }) => (shiftKey ? pan(-0.5) : seek(flight.cursor - width() / 100)),
    ArrowRight: ({ shiftKey }) => (shiftKey ? pan(0.5) : seek(flight.cursor + width() / 100)),
    Home: () => seek(flight.wanted[0]),
    End: () => seek(flight.wanted[1]),
    n: () => stepFinding(1),
    p: () => stepFinding(-1),
    "+": moves.in,
    "=": moves.in,
    "-": moves.out,
    0: moves.whole,
    "[": () => markEdge(-1),
    "]": () => markEdge(1),
    Enter: () => moves.pick(),
  };

  flight.markSpan = (...edges) => {
    const [start, end] = edges.map((edge) => +flight.clamp(edge, ...flight.frame.whole).toFixed(1)).sort((a, b) => a - b);
    toggle("mark", false);
    flight.annotate({ span: `${start},${end}` });
  };

  flight.on("cursor", showPlaying);

  addEventListener("keydown", (event) => {
    const { target, key } = event;
    // Many keyboards need AltGr, which Windows reports as Ctrl and Alt, for the brackets.
    const modified = (event.ctrlKey || event.metaKey || event.altKey) && key !== "[" && key !== "]";
    if (!flight.isOpen() || modified || event.metaKey || !target.closest("#flight-plots") || target.matches("select")) return;
    const act = keys[key.length === 1 ? key.toLowerCase() : key];
    if (!act || (target.id !== "flight-plots" && [" ", "Enter"].includes(key))) return;
    event.preventDefault();
    act(event);
  });

  addEventListener("click", ({ target }) => {
    if (!flight.isOpen()) return;
    const given = (name) => target.closest(`[data-${name}]`)?.dataset[name];
    if (given("finding")) flight.select(given("finding"));
    if (given("pane")) flight.change({ pane: given("pane") });
    if (given("seek")) seek(+given("seek"));
    moves[given("move")]?.();
    if (target.id === "flight-spin-hide") moves.pick("none");
  });

  addEventListener("change", ({ target: { dataset, value } }) => {
    if (flight.isOpen() && dataset.parameter) flight.change({ [dataset.parameter]: value });
  });

  for (const reach of ["pointerover", "focusin"]) {
    addEventListener(reach, ({ target }) => {
      if (target.closest?.("#flight-with")) forewarn.set("flight-wants-flights", { data: true });
    });
  }
})();
