// Navigation, actions, notices and the theme. Dash loads scripts by name, so this comes first.
window.forewarn = {
  set(id, props) {
    dash_clientside.set_props(id, props);
  },

  route() {
    return { path: location.pathname, query: location.search, once: performance.now() };
  },

  // The first pulse comes before the first page, so that no change can fall between them.
  async start() {
    await forewarn.watch();
    return forewarn.route();
  },

  // A page that is being left shows until the next has come, but the address is no longer its own.
  isCurrent: (element) => Boolean(element?.isConnected && !element.closest("[data-left]")),

  go(to) {
    if (to) history.pushState(null, "", to);
    document.querySelector("main .page")?.setAttribute("data-left", "");
    dispatchEvent(new Event("leaving"));
    forewarn.set("route", { data: forewarn.route() });
  },

  // Asks first, if something has been changed in a form that is saved as a whole.
  mayLeave: async () => !forewarn.isUnsaved() || forewarn.confirm("Leave without saving your changes?", "Leave"),

  // Puts a view's state in the address without drawing the page again.
  remember(names, values) {
    const address = new URL(location);
    names.forEach((name, index) => {
      address.searchParams.delete(name);
      for (const value of [values[index] ?? []].flat()) {
        if (value !== "") address.searchParams.append(name, value);
      }
    });
    if (address.search === location.search) return;
    history.replaceState(null, "", address);
    forewarn.set("query", { data: address.search });
  },

  arrived({ title, section }) {
    requestAnimationFrame(() => (document.title = `${document.querySelector("h1")?.textContent ?? title} · Forewarn`));
    for (const link of document.querySelectorAll(".bar nav a")) {
      link.ariaCurrent = link.pathname === section ? "page" : null;
    }
    scrollTo(0, 0);
    if (!document.activeElement.closest(".bar") && forewarn.hasArrived) {
      document.querySelector("main").focus({ preventScroll: true });
    }
    forewarn.hasArrived = true;
  },

  // An error stays until it is dismissed, and a "busy" one until its caller removes it.
  notify({ text, tone }) {
    const notices = document.getElementById("notices");
    const notice = document.getElementById("notice-template").content.firstElementChild.cloneNode(true);
    [...notices.children].find((shown) => shown.firstChild.textContent === text)?.remove();
    notice.classList.add(tone);
    notice.firstChild.textContent = text;
    notice.lastChild.onclick = () => notice.remove();
    notices.append(notice);
    if (tone === "info") setTimeout(() => notice.remove(), 6000);
    return notice;
  },

  fail: (text) => void forewarn.notify({ text, tone: "error" }),

  // Undefined where the server refuses or gives no answer, which the user is told.
  async ask(address, options, read = (answer) => answer.json()) {
    try {
      const answer = await fetch(address, options);
      return answer.ok ? await read(answer) : forewarn.fail(await answer.text());
    } catch {
      forewarn.fail(`The server did not answer.${options?.method ? " Nothing was saved." : ""}`);
    }
  },

  post: (address, body) =>
    forewarn.ask(address, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }),

  confirm(question, verb) {
    const dialog = document.getElementById("confirm");
    dialog.querySelector("p").textContent = question;
    dialog.querySelector("[value=yes]").textContent = verb;
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
  },

  // Asks the server each second what has changed, and wakes only the callbacks that care.
  async watch(seen = {}) {
    if (!document.hidden) {
      const pulse = () => fetch("/pulse").catch(() => null);
      let answer = await pulse();
      // A change of password ends this session a moment before its answer brings the next.
      if (answer?.status === 401) answer = await Promise.allSettled([forewarn.acting]).then(pulse);
      const now = answer?.ok ? await answer.json().catch(() => null) : null;
      const { viewer, ...stores } = now ?? seen;
      forewarn.viewer ??= viewer;
      // What is on show was drawn for other rights.
      if (answer?.status === 401 || viewer !== forewarn.viewer) return forewarn.reload();
      document.getElementById("offline").hidden = now !== null;
      for (const [store, data] of Object.entries(stores)) {
        if (seen[store] !== data) forewarn.set(store, { data });
      }
      seen = now ?? seen;
    }
    setTimeout(() => forewarn.watch(seen), 800);
  },
};

document.documentElement.style.colorScheme = localStorage.theme ?? "";
addEventListener("popstate", async () => {
  if (await forewarn.mayLeave()) forewarn.go();
  else history.pushState(null, "", forewarn.editedAt);
});

addEventListener("click", async (event) => {
  const link = event.target.closest("a[href^='/']:not([download], [target])");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (await forewarn.mayLeave()) forewarn.go(link.getAttribute("href"));
  }
  const button = event.target.closest("[data-action]");
  if (button) {
    const { action, confirm } = button.dataset;
    const form = button.closest("form.form");
    if (form) event.preventDefault();
    if (form?.reportValidity() === false) return;
    if (confirm && !(await forewarn.confirm(confirm, button.textContent))) return;
    const call = JSON.parse(action);
    if (form) Object.assign(call.arguments, Object.fromEntries(new FormData(form)));
    forewarn.set("action", { data: { ...call, once: performance.now() } });
  }
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) || event.target.closest("a")) menu.open = false;
  }
  if (event.target.id === "skip") document.querySelector("main").focus();
  if (event.target.id === "theme") {
    const { style } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    style.colorScheme = localStorage.theme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  }
});

addEventListener("keydown", (event) => {
  const menu = event.key === "Escape" && event.target.closest(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.firstChild.focus();
});

// Pages share their ids, so a late answer about one flight would be drawn on the page of the next.
{
  const send = window.fetch;
  window.fetch = async (address, options) => {
    if (!String(address).includes("/_dash-update-component")) return send(address, options);
    const { inputs = [], state = [] } = JSON.parse(options.body);
    const aboutThePage = [...inputs, ...state].some(({ id }) => id === "path" || id === "query");
    const askedOn = document.querySelector("main .page");
    const sent = send(address, options);
    if (inputs.some(({ id }) => id === "action")) forewarn.acting = sent;
    const answer = await sent;
    return aboutThePage && !forewarn.isCurrent(askedOn) ? new Response(null, { status: 204 }) : answer;
  };
}
