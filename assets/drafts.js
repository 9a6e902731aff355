// The page reloads when a session ends or rights change. What was typed in it comes back afterwards,
// in the same tab, on the same page and to the same person. Closing the tab would lose it, so that asks.
(() => {
  // The annotation panel keeps its own drafts, and a search is in the address.
  const FIELDS = "main :is(textarea, input:not([type=password], [type=search], [type=checkbox], [type=radio]), .form select):not(#annotation-panel *)";
  // Only in a form that is saved as a whole: elsewhere a choice acts at once.
  const CHOICES = "[data-guarded] :is(.dash-dropdown, .dash-checklist)";
  const typedIn = new Set();
  const nameOf = (field) => field.name || field.id;
  const idOf = ({ id }) => (id.startsWith("{") ? JSON.parse(id) : id);
  const valueOf = (field) => (field.matches(CHOICES) ? (dash_component_api.getLayout(idOf(field)).props.value ?? null) : field.value);
  const key = () => `typed ${JSON.stringify([document.querySelector(".bar")?.dataset.user, location.pathname])}`;
  const offered = new WeakMap(); // each choice's value as someone first reached for it
  const changed = () => [...typedIn].filter((field) => field.isConnected && offered.get(field) !== JSON.stringify(valueOf(field)));
  let reloading = false;

  forewarn.reload = () => {
    const typed = changed().map((field) => [nameOf(field), valueOf(field)]);
    if (typed.length) sessionStorage[key()] = JSON.stringify(typed);
    reloading = true;
    location.reload();
  };

  forewarn.isUnsaved = () => changed().some((field) => forewarn.isCurrent(field) && field.closest("[data-guarded]"));

  function note(field) {
    if (field.matches(CHOICES) && !offered.has(field)) offered.set(field, JSON.stringify(valueOf(field)));
    typedIn.add(field);
    forewarn.editedAt = location.href;
  }

  // Dash and the pages' scripts draw their fields at different times.
  function restore() {
    const typed = new Map(JSON.parse(sessionStorage[key()] ?? "[]"));
    if (!typed.size) return;
    for (const field of document.querySelectorAll(`${FIELDS}, ${CHOICES}`)) {
      const value = typed.get(nameOf(field));
      if (!typed.delete(nameOf(field))) continue;
      if (field.matches(CHOICES)) {
        note(field);
        forewarn.set(idOf(field), { value });
        continue;
      }
      // React would not notice an ordinary assignment.
      Object.getOwnPropertyDescriptor(field.constructor.prototype, "value").set.call(field, value);
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    typed.size ? (sessionStorage[key()] = JSON.stringify([...typed])) : sessionStorage.removeItem(key());
  }

  addEventListener("input", ({ target }) => target.matches(FIELDS) && note(target));
  for (const reach of ["pointerdown", "focusin"]) {
    addEventListener(reach, ({ target }) => target.closest?.(CHOICES) && note(target.closest(CHOICES)), true);
  }
  addEventListener("leaving", () => typedIn.clear());
  addEventListener("beforeunload", (event) => {
    // A browser lets only a page that has been used ask.
    const mayAsk = !reloading && navigator.userActivation.hasBeenActive;
    if (mayAsk && (forewarn.isUnsaved() || forewarn.annotate.hasDrafts())) event.preventDefault();
  });
  if (Object.keys(sessionStorage).some((name) => name.startsWith("typed "))) {
    new MutationObserver(() => setTimeout(restore)).observe(document.body, { childList: true, subtree: true });
  }
})();
