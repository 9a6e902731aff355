// The page reloads when a session ends or rights change. What was typed in it comes back afterwards,
// in the same tab, on the same page and to the same person.
(() => {
  // The annotation panel keeps its own drafts, and a search is in the address.
  const FIELDS = "main :is(textarea, input:not([type=password], [type=search], [type=checkbox], [type=radio])):not(#annotation-panel *)";
  const typedIn = new Set();
  const nameOf = (field) => field.name || field.id;
  const key = () => `typed ${JSON.stringify([document.querySelector(".bar")?.dataset.user, location.pathname])}`;

  forewarn.reload = () => {
    const typed = [...typedIn].filter((field) => field.isConnected).map((field) => [nameOf(field), field.value]);
    if (typed.length) sessionStorage[key()] = JSON.stringify(typed);
    location.reload();
  };

  // Dash and the pages' scripts draw their fields at different times.
  function restore() {
    const typed = new Map(JSON.parse(sessionStorage[key()] ?? "[]"));
    if (!typed.size) return;
    for (const field of document.querySelectorAll(FIELDS)) {
      const text = typed.get(nameOf(field));
      if (!typed.delete(nameOf(field))) continue;
      // React would not notice an ordinary assignment.
      Object.getOwnPropertyDescriptor(field.constructor.prototype, "value").set.call(field, text);
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    typed.size ? (sessionStorage[key()] = JSON.stringify([...typed])) : sessionStorage.removeItem(key());
  }

  addEventListener("input", ({ target }) => target.matches(FIELDS) && typedIn.add(target));
  addEventListener("leaving", () => typedIn.clear());
  if (Object.keys(sessionStorage).some((name) => name.startsWith("typed "))) {
    new MutationObserver(() => setTimeout(restore)).observe(document.body, { childList: true, subtree: true });
  }
})();
