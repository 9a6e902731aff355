// The values at the Flight page's cursor. The samples come once, after the charts, at their own rates.
(() => {
  const { flight } = forewarn;
  const NO_VALUE = { score: "not scored", expected: "not scored", recorded: "No data", overlaid: "No data" };
  let held = {}; // by readout: undefined while it is on its way, and null where the flight has none
  let heldFor = null;
  let shown = [];

  // The index of the last of the rising times that is not after this one, or -1.
  flight.before = (times, time) => {
    let [low, high] = [0, times.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (times[middle] <= time) low = middle + 1;
      else high = middle;
    }
    return low - 1;
  };

  // The nearest sample. Null where that is masked, and in a gap.
  flight.sample = (key, time) => {
    if (!held[key]) return held[key];
    const { times, start, step, values, reach } = held[key];
    const away = (at) => Math.abs((times ? times[at] : start + at * step) - time);
    const first = flight.clamp(times ? flight.before(times, time) : Math.floor((time - start) / step), 0, values.length - 1);
    const nearest = first + 1 < values.length && away(first + 1) < away(first) ? first + 1 : first;
    return away(nearest) <= reach ? values[nearest] : null;
  };

  const formats = {};
  function spell(value, { decimals, suffix = "", state }) {
    if (state) return value ? "yes" : "no";
    const digits = decimals === null ? { maximumSignificantDigits: 6 } : { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    formats[decimals] ??= new Intl.NumberFormat("en-GB", { signDisplay: "negative", ...digits });
    return formats[decimals].format(value) + suffix;
  }

  // As dashboard/clocks.py reads it.
  function readClock(time) {
    const { clock, window: [from, to] } = flight.frame;
    const decimals = to - from < 120 ? 1 : 0;
    const reading = +(time + clock.offset_s).toFixed(decimals);
    if (clock.style === "count") return reading.toFixed(decimals);
    const seconds = Math.abs(clock.style === "time_of_day" ? reading % 86400 : reading);
    const minutes = String(Math.floor(seconds / 60) % 60).padStart(2, "0");
    return `${reading < 0 ? "−" : ""}${Math.floor(seconds / 3600)}:${minutes}:${(seconds % 60).toFixed(decimals).padStart(decimals ? 4 : 2, "0")}`;
  }

  // The words, and a flag: "missing", or "suspect" where a sensor fault was found in that channel.
  function read(key, time) {
    if (key === "time") return [readClock(time)];
    if (key === "phase") return [flight.frame.phases.findLast((phase) => phase.start_s <= time)?.name ?? ""];
    const [source, value] = [key.split(":")[0], flight.sample(key, time)];
    if (value === undefined) return ["…"];
    if (value === null) return [NO_VALUE[source], NO_VALUE[source] === "No data" ? "missing" : ""];
    const faulty = ({ kind, variable, start_s, end_s }) =>
      kind === "sensor_fault" && key === `recorded:${variable}` && start_s <= time && time <= end_s;
    return [(source === "expected" ? "expected " : "") + spell(value, held[key]), flight.frame.findings.some(faulty) ? "suspect" : ""];
  }

  function showAttitude(time) {
    const horizon = document.getElementById("horizon");
    const [pitch, roll] = ["pitch", "roll"].map((name) => flight.sample(`recorded:${name}`, time));
    const unknown = pitch == null || roll == null;
    const suspect = ["pitch", "roll"].some((name) => read(`recorded:${name}`, time)[1] === "suspect");
    const flag = pitch === undefined ? "Loading" : unknown ? "No attitude" : suspect ? "Sensor fault" : "";
    if (horizon.lastChild.textContent !== flag) {
      horizon.lastChild.textContent = flag;
      horizon.ariaLabel = flag || "Attitude";
    }
    horizon.classList.toggle("unknown", unknown);
    if (unknown) return;
    horizon.querySelector(".bank").setAttribute("transform", `rotate(${-roll})`);
    for (const ladder of horizon.querySelectorAll(".ladder")) ladder.setAttribute("transform", `translate(0,${flight.clamp(pitch, -180, 180)})`);
  }

  async function load() {
    const own = held;
    const keys = [...new Set(shown.map(({ dataset }) => dataset.readout))].filter((key) => !(key in own) && key !== "time" && key !== "phase");
    if (!keys.length || !flight.isOpen()) return;
    for (const key of keys) own[key] = undefined;
    const query = new URLSearchParams(keys.map((key) => ["key", key]));
    const series = await flight.fetch("samples", `${query}&${flight.kept("method", "with", "align")}`);
    if (series) Object.assign(own, series);
    else for (const key of keys) delete own[key];
    if (flight.isOpen()) flight.point(flight.cursor);
  }

  flight.on("opened", () => (heldFor = null));

  flight.on("drawn", () => {
    const version = JSON.stringify([flight.frame.version, flight.frame.overlay]);
    if (version !== heldFor) [held, heldFor] = [{}, version];
    shown = [...document.querySelectorAll("[data-readout]")];
    flight.afterPaint(load);
  });

  flight.on("cursor", (time) => {
    for (const element of shown) {
      const [words, flag = ""] = read(element.dataset.readout, time);
      if (element.textContent !== words) element.textContent = words;
      if (element.dataset.flag === flag) continue;
      element.dataset.flag = flag;
      element.title = flag === "suspect" ? "A sensor fault was found in this channel here" : "";
    }
    showAttitude(time);
  });
})();
