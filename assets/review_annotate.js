// The Flight page's annotation panel. What is typed is a draft, which is laid over whatever the
// server draws until it is saved or discarded, and outlasts a reload of the tab.
(() => {
  const { flight } = forewarn;
  const panel = () => document.getElementById("annotation-panel");
  const forms = () => [...panel().querySelectorAll("form")];
  let shown = { panel: null }; // the subject on show: its key, what was asked, and each part's HTML
  let turn = 0; // only the newest answer is drawn

  function chosen() {
    const query = new URLSearchParams(location.search);
    const span = query.get("span")?.split(",").map(parseFloat);
    const method = query.get("method") === "paper" ? "paper" : "default";
    if (span?.length === 2 && span.every(Number.isFinite)) return { method, span };
    const name = ["annotation", "finding"].find((name) => /^\d{1,9}$/.test(query.get(name)));
    return name ? { method, [name]: +query.get(name) } : { method };
  }

  const isShown = () => shown.panel === panel() && JSON.stringify(shown.asked) === JSON.stringify(chosen());
  // New spans share a draft, so that an edge can be moved after the typing has begun.
  const keyOf = (asked) => `draft ${JSON.stringify([document.querySelector(".bar").dataset.user, panel().dataset.flight, asked.span ? "span" : asked])}`;
  const drafts = (key = shown.key) => JSON.parse(sessionStorage[key] ?? "{}");

  function keep(form, draft, key = shown.key) {
    const all = JSON.stringify({ ...drafts(key), [form]: draft });
    all === "{}" ? sessionStorage.removeItem(key) : (sessionStorage[key] = all);
  }

  const say = (form, words) => (form.querySelector("[role=status]").textContent = words);

  function overlay(form) {
    const draft = drafts()[form.dataset.form];
    for (const [name, value] of Object.entries(draft?.values ?? {})) {
      form.elements[name].value = value;
      form.elements[name].closest("details")?.setAttribute("open", "");
    }
    if (draft) say(form, "Not saved");
  }

  // A form is left alone while someone is in it, since a swap would close a list or move the caret.
  function draw(parts, force) {
    const stale = new Map([...panel().children].map((part) => [part.dataset.part, part]));
    let before = null;
    for (const [name, html] of parts) {
      const part = stale.get(name) ?? Object.assign(document.createElement("div"), { className: "part" });
      if (!stale.delete(name)) before ? before.after(part) : panel().prepend(part);
      [part.dataset.part, before] = [name, part];
      const active = part.contains(document.activeElement) && document.activeElement;
      if (!force && (shown.parts[name] === html || (active && active.form))) continue;
      const opened = !part.querySelector("form") && part.querySelector("details")?.open;
      part.innerHTML = shown.parts[name] = html;
      if (opened) part.querySelector("details")?.setAttribute("open", "");
      part.querySelectorAll("form").forEach(overlay);
      if (!active) continue;
      const same = part.querySelector(`[name="${active.name}"]`);
      (same?.checkVisibility() ? same : part.querySelector("[name=save]:not(details *), button, summary"))?.focus({ preventScroll: true });
    }
    for (const [name, part] of stale) {
      part.remove();
      delete shown.parts[name];
    }
  }

  // A draft says what its times refer to, so that a reload does not make them seem fresh.
  function anchorDraft() {
    const draft = drafts().annotation;
    if (draft) keep("annotation", { ...draft, span: null, ...described() });
  }

  // The subject has a new name: a span became an annotation, or the flight was analysed again.
  function move(address) {
    const pane = panel().checkVisibility() ? "annotate" : "findings";
    const query = new URLSearchParams(location.search);
    if (Object.entries(address).every(([name, value]) => query.get(name) == value)) return;
    const carried = sessionStorage[shown.key];
    sessionStorage.removeItem(shown.key);
    flight.change({ ...address, pane });
    shown.asked = chosen();
    shown.key = keyOf(shown.asked);
    if (carried) sessionStorage[shown.key] = carried;
  }

  const post = (what, body) => forewarn.post(`/flights/${panel().dataset.flight}/${what}`, body);

  const described = () => ({ ...shown.asked, place: shown.place, samples: shown.samples });

  async function refresh(force = false) {
    const [own, subject] = [++turn, shown];
    const answer = await post("panel", described());
    if (!answer || subject !== shown || shown.panel !== panel() || (own !== turn && !force)) return;
    if (!isShown()) return follow();
    [shown.place, shown.samples] = [answer.place, answer.samples];
    if (answer.address && !shown.asked.span) move(answer.address);
    anchorDraft();
    draw(answer.parts, force);
    if (shown.focus) forms()[0]?.elements.verdict.focus();
    shown.focus = false;
  }

  function follow() {
    if (!panel()) return;
    if (!isShown()) {
      const [asked, key] = [chosen(), keyOf(chosen())];
      const { place, samples, span } = drafts(key).annotation ?? {};
      const markedAnew = asked.span && String(asked.span) !== String(span);
      shown = { panel: panel(), key, asked, parts: {}, place, samples: markedAnew ? null : samples, due: true };
      panel().replaceChildren();
    }
    // A draft must follow its finding through a new analysis even while the pane is shut.
    if (!shown.due || !(panel().checkVisibility() || sessionStorage[shown.key])) return;
    shown.due = false;
    refresh();
  }

  async function save(form, more = {}) {
    const [subject, name] = [shown, form.dataset.form];
    if (subject.saving) return;
    const whole = !Object.keys(more).length;
    const { version = +form.dataset.version, values = {} } = (whole && drafts()[name]) || {};
    const action = name === "annotation" ? null : +name;
    subject.saving = true;
    const answer = await post("annotate", { asked: described(), action, version, values, ...more });
    subject.saving = false;
    if (!answer) return;
    const draft = drafts(subject.key)[name];
    if (answer.refusal) {
      // Now that they have seen the other version, their next save is meant to replace it.
      if (draft && "version" in answer) keep(name, { ...draft, version: answer.version }, subject.key);
    } else if (whole) {
      const since = Object.entries(draft?.values ?? {}).filter(([field, value]) => values[field] !== value);
      keep(name, since.length ? { ...draft, version: answer.version, values: Object.fromEntries(since) } : undefined, subject.key);
    }
    if (subject !== shown || shown.panel !== panel()) {
      return answer.refusal && forewarn.fail("An annotation was not saved. Go back to it: your text is still there.");
    }
    if (answer.address) move(answer.address);
    await refresh(true);
    const drawn = forms().find((one) => one.dataset.form === name);
    if (!drawn || subject !== shown) return;
    if (!answer.refusal) return say(drawn, drafts()[name] ? "Not saved" : "Saved");
    const alert = drawn.querySelector("[role=alert]");
    alert.innerHTML = answer.refusal;
    drawn.closest("details")?.setAttribute("open", "");
    alert.scrollIntoView({ block: "center" });
  }

  forewarn.annotate = {
    hasDrafts: () => Object.keys(sessionStorage).some((key) => key.startsWith(`draft [${JSON.stringify(document.querySelector(".bar")?.dataset.user)},`)),
    follow,
    renew() {
      shown.due = true;
      follow();
    },
  };
  flight.on("drawn", follow);

  const formOf = ({ target }) => target.closest?.("#annotation-panel form");

  addEventListener("input", (event) => {
    const form = formOf(event);
    if (!form) return;
    const { version = +form.dataset.version, values } = drafts()[form.dataset.form] ?? {};
    keep(form.dataset.form, { ...described(), version, values: { ...values, [event.target.name]: event.target.value } });
    say(form, "Not saved");
  });

  addEventListener("submit", (event) => {
    if (!formOf(event)) return;
    event.preventDefault();
    save(event.target);
  });

  addEventListener("reset", (event) => {
    if (!formOf(event)) return;
    keep(event.target.dataset.form, undefined);
    refresh(true);
  });

  addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) formOf(event)?.requestSubmit();
    const plain = !(event.ctrlKey || event.metaKey || event.altKey);
    if (event.key === "a" && plain && event.target.id === "flight-plots") open({});
  });

  function open(state) {
    flight.change({ ...state, pane: "annotate" });
    follow();
    const form = forms()[0];
    form ? form.elements.verdict.focus() : (shown.focus = true);
  }

  addEventListener("click", async ({ target }) => {
    if (!panel()) return;
    const { annotate, finish, done } = target.dataset;
    if (annotate) {
      flight.select(annotate);
      open({});
    }
    if (finish) save(forms().find((form) => form.dataset.form === finish), { done: done === "true", version: null });
    const question = "Withdraw this annotation? Its verdict, assessment and note stop counting. Its history stays.";
    if (target.name === "withdraw" && (await forewarn.confirm(question, "Withdraw"))) save(forms()[0], { withdraw: true });
  });
})();
