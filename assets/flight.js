// The Flight page. The address is the view's state; the server draws the charts for it, and this
// swaps them in. The other flight_*.js files listen for "drawn" and for "cursor".
(() => {
  const byId = (id) => document.getElementById(id);
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const address = () => new URLSearchParams(location.search);
  const IN_BROWSER = ["at", "moment", "span", "annotation", "pane", "band"]; // they change no chart
  const CONTROLS = "a, button, select, summary";
  const PATIENCE_MS = 400;
  const listeners = { opened: [], drawn: [], cursor: [] };
  let page = null; // the element that this state belongs to
  let parts = {}; // the HTML on show, by id
  let drawnFor = null;
  let contextFor = null;
  let drawing = false;
  let untold = false; // Dash has yet to hear of a change in the address
  let early = null;

  const tell = (event, ...values) => listeners[event].forEach((listener) => listener(...values));

  function charted() {
    const query = address();
    for (const name of IN_BROWSER) query.delete(name);
    return String(query);
  }

  // Whoever is on a control or has a menu open stays there.
  function fill(id, html) {
    if (parts[id] === html) return;
    const all = (kinds) => [...byId(id).querySelectorAll(kinds)];
    const focused = all(CONTROLS).indexOf(document.activeElement);
    const opened = all("details").findIndex((one) => one.open);
    byId(id).innerHTML = parts[id] = html;
    all("details")[opened]?.setAttribute("open", "");
    all(CONTROLS)[focused]?.focus({ preventScroll: true });
  }

  const fillAll = (given) => Object.entries(given).forEach(([id, html]) => fill(id, html));

  // Dash takes longer to set the page up than the charts take to draw, so a picture of them goes first.
  function askEarly() {
    const id = location.pathname.match(/^\/flights\/(\d+)$/)?.[1];
    const [path, query] = [`/flights/${id}`, charted()];
    const picture = async () => {
      const answer = await fetch(`${path}/preview?${query}`);
      const html = answer.ok && (await answer.json());
      if (html && early === own) document.body.insertAdjacentHTML("afterbegin", html);
    };
    const pictured = id && (byId("flight-preview") ? Promise.resolve() : picture());
    const own = (early = id && {
      asked: `${path}/charts?${query}`,
      answer: pictured.then(() => fetch(own.asked)).catch(() => null),
    });
  }

  function show(frame) {
    const fresh = frame.finding && frame.finding !== flight.frame?.finding;
    fillAll(frame.parts);
    flight.frame = frame;
    const [from, to] = frame.window;
    const latest = drawnFor === charted();
    const lost = latest && !flight.playing && !(flight.parked >= from - 0.01 && flight.parked <= to + 0.01);
    if (latest || !flight.wanted) flight.wanted = frame.window;
    if (fresh) flight.playing = false;
    if (fresh || lost) flight.parked = frame.rest;
    byId("flight-about").hidden = !frame.finding;
    if (fresh) fill("flight-context", (contextFor = ""));
    markAddress();
    tell("drawn");
    flight.point(flight.parked);
  }

  // One request at a time: when the answer comes, it asks again if the address has moved on.
  async function follow() {
    if (!flight.isOpen()) return;
    if (drawing) return markAddress();
    if (drawnFor === charted()) {
      markAddress();
      return flight.afterPaint(catchUp);
    }
    const [asked, askedOn] = [charted(), page];
    [drawing, drawnFor] = [true, asked];
    const slow = setTimeout(() => (markAddress(), (askedOn.ariaBusy = true)), PATIENCE_MS);
    const frame = await flight.fetch("charts", asked);
    clearTimeout(slow);
    [drawing, askedOn.ariaBusy] = [false, null];
    if (askedOn === page && flight.isOpen()) {
      if (!frame) return fail();
      show(frame);
    }
    follow();
  }

  // The charts stay pale until the next try, since they are not those of the address.
  function fail() {
    drawnFor = null;
    flight.playing = false;
    page.ariaBusy = true;
    markAddress();
  }

  function catchUp() {
    if (!flight.isOpen() || drawing) return;
    if (untold) forewarn.set("query", { data: location.search });
    untold = false;
    drawContext();
  }

  async function drawContext() {
    const { finding } = flight.frame;
    const asked = finding && `finding=${finding}&${flight.kept("band", "clock", "method", "add")}`;
    if (asked === contextFor) return;
    contextFor = asked;
    const html = asked && (await flight.fetch("context", asked));
    if (!html || asked !== contextFor || !flight.isOpen()) return;
    fill("flight-context", html);
    flight.point(flight.cursor);
  }

  // What the address holds beyond the charts: the spin prediction's moment, a span, the open pane.
  function markAddress() {
    if (!flight.isOpen()) return;
    const query = address();
    const span = query.get("span")?.split(",").map(parseFloat);
    flight.mark("picked", parseFloat(query.get("moment")));
    flight.mark("marked", ...(span ?? flight.frame.annotated[query.get("annotation")] ?? []));
    const pane = query.get("pane") ?? (span || query.has("annotation") ? "annotate" : "findings");
    for (const tab of document.querySelectorAll(".panes button")) {
      const open = (tab.dataset.pane === "annotate") === (pane === "annotate");
      tab.ariaPressed = open;
      byId(`pane-${tab.dataset.pane}`).hidden = !open;
    }
    for (const button of document.querySelectorAll("[data-finding]")) {
      button.ariaPressed = button.dataset.finding === query.get("finding");
    }
  }

  const flight = (forewarn.flight = {
    frame: null, // as the server sent it
    wanted: null, // the window that was last asked for
    cursor: NaN,
    parked: NaN, // where the cursor goes back to as the pointer leaves the charts
    playing: false,
    clamp,
    follow,
    on: (event, listener) => listeners[event].push(listener),
    isOpen: () => forewarn.isCurrent(page) && flight.frame,
    // The browser begins a third frame only once the first is rastered, which other work would hold up.
    afterPaint: (work, frames = 3) => requestAnimationFrame(() => (frames > 1 ? flight.afterPaint(work, frames - 1) : setTimeout(work))),
    kept: (...names) => String(new URLSearchParams([...address()].filter(([name]) => names.includes(name)))),

    // Undefined where the server gives no answer, which the user is told.
    async fetch(what, query, id = flight.frame.id) {
      const asked = `/flights/${id}/${what}?${query}`;
      try {
        // A copy, since the page that is being left may ask for the same.
        const answer = early?.asked === asked ? (await early.answer).clone() : await fetch(asked);
        if (answer.ok) return await answer.json();
        if (answer.status < 500) return forewarn.fail(await answer.text());
      } catch {}
      if (page.isConnected) forewarn.fail(`The server did not send the flight’s ${what}.`);
    },

    async open({ id, tiles, channels, fixed, sides }) {
      const own = (page = byId("flight-charts"));
      [parts, drawnFor, contextFor] = [{}, charted(), null];
      Object.assign(flight, { frame: null, wanted: null, playing: false, parked: NaN, tiles });
      const frame = await flight.fetch("charts", drawnFor, id);
      if (!forewarn.isCurrent(own)) return;
      early = null;
      fillAll({ ...sides, ...parts }); // the catalog may have changed meanwhile
      document.title = `${document.querySelector("#flight-head h1").textContent} · Forewarn`;
      byId("flight-preview")?.remove();
      own.parentNode.classList.remove("undrawn");
      if (!frame) return;
      fillAll(fixed);
      tell("opened");
      show(frame);
      const at = parseFloat(address().get("at"));
      if (at >= frame.window[0] && at <= frame.window[1]) flight.park(at);
      follow();
      flight.afterPaint(() => own.isConnected && forewarn.set("flight-add", { options: channels }));
    },

    fillSides(sides) {
      if (!forewarn.isCurrent(page)) return;
      fillAll(sides);
      markAddress();
    },

    // The catalog has changed.
    renew() {
      drawnFor = contextFor = null;
      follow();
    },

    // The parts that Dash draws hear of it after the charts, which they would otherwise hold up.
    change(state) {
      if (!forewarn.isCurrent(page)) return;
      const query = address();
      for (const [name, value] of Object.entries(state)) value == null ? query.delete(name) : query.set(name, value);
      history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
      untold ||= Object.keys(state).some((name) => !["from", "to", "at", "band"].includes(name));
      follow();
    },

    look(from, to) {
      const [first, last] = flight.frame.whole;
      const length = clamp(to - from, 1, last - first);
      const start = clamp((from + to - length) / 2, first, last - length);
      flight.wanted = [start, start + length];
      const whole = length === last - first && !address().has("finding");
      flight.change(whole ? { from: null, to: null } : { from: +start.toFixed(2), to: +(start + length).toFixed(2) });
    },

    select(finding) {
      flight.change({ finding, from: null, to: null, at: null, moment: null, span: null, annotation: null });
      const top = page.getBoundingClientRect().top - 56;
      if (top < 0) scrollBy(0, top);
      document.querySelector(`[data-finding="${finding}"]`)?.scrollIntoView({ block: "nearest" });
    },

    annotate: (state) => flight.change({ span: null, annotation: null, pane: null, ...state }),

    share: (time, [from, to] = flight.frame.window) => (time - from) / (to - from),

    // A line at a time, or an area between two. Without a time it is hidden.
    mark(name, start, end = start) {
      const [left, right] = [flight.share(start), flight.share(end)];
      for (const { style } of page.querySelectorAll(`.cursor-track .${name}`)) {
        Object.assign(style, { display: right >= left ? "block" : "none", left: `${100 * left}%`, width: `${100 * (right - left)}%` });
      }
    },

    point(time) {
      flight.cursor = time;
      for (const line of page.querySelectorAll(".cursor")) {
        const own = line.closest("[data-from]")?.dataset;
        line.style.translate = `${100 * clamp(flight.share(time, own && [+own.from, +own.to]), -1, 2)}%`;
      }
      tell("cursor", time);
    },

    park(time) {
      flight.point((flight.parked = clamp(time, ...flight.frame.whole)));
    },
  });

  if (byId("flight-preview")) askEarly();
  addEventListener("leaving", () => {
    byId("flight-preview")?.remove();
    askEarly();
  });
})();
