// "Now" on a spin chart follows the pointer at once, and the forecast as fast as it comes back.
(() => {
  const scrubber = () => document.getElementById("spin-now");
  let asking = false;
  let stale = false;
  let resting = null;

  function move(time) {
    const slider = scrubber();
    const [from, to] = [+slider.dataset.from, +slider.dataset.to];
    const step = +slider.dataset.step;
    const snapped = +(Math.round(time / step) * step).toFixed(2);
    const now = Math.min(Math.max(snapped, +slider.ariaValueMin), +slider.ariaValueMax);
    slider.style.setProperty("--now", (now - from) / (to - from));
    slider.ariaValueNow = now;
    ask();
  }

  // One question at a time: when the answer comes, it asks again if anything has changed.
  async function ask() {
    stale = asking;
    const slider = scrubber();
    if (asking || !slider) return;
    asking = true;
    const query = new URLSearchParams(slider.dataset.query);
    const chosen = { at: slider.ariaValueNow, floor: document.getElementById("spin-floor").value };
    for (const [name, value] of Object.entries(chosen)) query.set(name, value);
    const answer = await fetch(`${slider.dataset.address}?${query}`)
      .then((response) => response.json())
      .catch(() => null);
    asking = false;
    if (slider === scrubber()) {
      // An old forecast must not stand beside a new "now".
      slider.closest(".spin").classList.toggle("lost", !answer);
      for (const [id, props] of Object.entries(answer ?? {})) forewarn.set(id, props);
      // Browsers ration changes to the address.
      clearTimeout(resting);
      resting = setTimeout(() => slider === scrubber() && forewarn.remember(Object.keys(chosen), Object.values(chosen)), 200);
    }
    if (stale) ask();
  }

  function follow(event) {
    const { left, width } = scrubber().getBoundingClientRect();
    const { from, to } = scrubber().dataset;
    move(+from + ((event.clientX - left) / width) * (to - from));
  }

  addEventListener("pointerdown", (event) => {
    if (event.button || !event.target.closest("#spin-now")) return;
    scrubber().setPointerCapture(event.pointerId);
    follow(event);
  });
  addEventListener("pointermove", (event) => scrubber()?.hasPointerCapture(event.pointerId) && follow(event));

  addEventListener("keydown", (event) => {
    if (event.target.id !== "spin-now" || event.ctrlKey || event.metaKey || event.altKey) return;
    const steps = { ArrowLeft: -1, ArrowRight: 1, Home: -1e9, End: 1e9 }[event.key];
    if (!steps) return;
    event.preventDefault();
    move(+event.target.ariaValueNow + steps * event.target.dataset.step * (event.shiftKey ? 10 : 1));
  });

  addEventListener("click", (event) => {
    if (event.target.id !== "spin-upload") return;
    const { maxBytes } = event.target.dataset;
    forewarn.files.choose(async ([body]) => {
      if (body.size > maxBytes) return forewarn.fail(`${body.name} is over the limit of ${maxBytes / 2 ** 20} MiB for a trace.`);
      const { address, error } = (await forewarn.ask(`/spin/traces?${new URLSearchParams({ name: body.name })}`, { method: "PUT", body })) ?? {};
      if (error) forewarn.fail(error);
      if (address) forewarn.go(address);
    });
  });

  addEventListener("leaving", () => clearTimeout(resting));

  forewarn.spin = {
    ask: () => void ask(),

    // Draws the page anew with these parts of its address changed.
    open(changes) {
      const address = new URL(location);
      for (const [name, value] of Object.entries(changes)) {
        if (value === null || value === undefined || value === "") address.searchParams.delete(name);
        else address.searchParams.set(name, value);
      }
      if (address.search !== location.search) forewarn.go(address.pathname + address.search);
    },
  };
})();

// The pages of a plan's stalls and upsets.
addEventListener("click", ({ target }) => {
  const step = target.closest("[data-spins]");
  if (step) forewarn.remember(["spins"], [step.dataset.spins]);
});
