// The Review page's queue. The next episodes are fetched ahead and verdicts are sent behind, so that
// a key never waits for the server.
(() => {
  const { ask } = forewarn;
  const AHEAD = 3;
  const byId = (id) => document.getElementById(`review-${id}`);
  const isOpen = () => forewarn.isCurrent(queue?.list);
  const ticked = () => queue.items.filter(({ row }) => row.firstChild.checked);
  const waiting = (item) => item.verdict === queue.verdict;
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  let queue = null;
  let sending = Promise.resolve(); // verdicts go one after another, so that an undo cannot overtake
  let unsent = 0;
  let pointing = false; // the mouse was used last

  function filters() {
    const query = new URLSearchParams(location.search);
    query.delete("at");
    return String(query);
  }

  async function open(anew = false) {
    if (!byId("list") || (!anew && isOpen() && queue.filters === filters())) return;
    const own = (queue = { list: byId("list"), filters: filters(), items: [], undo: [], at: null, more: true });
    const wanted = new URLSearchParams(location.search).get("at");
    await sending;
    await extend();
    if (own === queue && isOpen()) show(queue.items.find(({ key }) => key === wanted) ?? queue.items[0]);
  }

  function extend() {
    const own = queue;
    return (own.extending ??= (async () => {
      const after = own.items.at(-1)?.key;
      const answer = await ask(`/review/episodes?${own.filters}${after ? `&after=${after}` : ""}`);
      own.extending = null;
      if (!answer || own !== queue || !isOpen()) return;
      if (!after) {
        Object.assign(own, answer.queue);
        own.list.replaceChildren();
      }
      own.more = answer.more;
      for (const { html, ...item } of answer.episodes) {
        own.list.insertAdjacentHTML("beforeend", html);
        own.items.push({ ...item, verdict: own.verdict, row: own.list.lastChild });
      }
      tally();
    })());
  }

  function cardOf(item) {
    const address = `/review/flights/${item.flight}?finding=${item.findings.join("&finding=")}&height=${byId("card").clientHeight}`;
    return (item.card ??= ask(address).then((html) => (item.html = html)));
  }

  const following = (item) => queue.items.slice(queue.items.indexOf(item) + 1).filter(waiting);

  async function show(item) {
    const own = queue;
    if (own.at) own.at.row.ariaCurrent = null;
    own.at = item;
    const address = new URL(location);
    item ? address.searchParams.set("at", item.key) : address.searchParams.delete("at");
    history.replaceState(null, "", address);
    tally();
    const card = byId("card");
    card.dataset.episode = item?.html ? item.key : "";
    card.innerHTML = item ? (item.html ?? item.row.lastChild.innerHTML) : (own.items.length ? own.finished : own.nothing) ?? "";
    if (!item) return;
    item.row.ariaCurrent = true;
    const top = item.row.offsetTop - own.list.scrollTop;
    if (top < 0 || top > own.list.clientHeight - 2 * item.row.offsetHeight) own.list.scrollTop = item.row.offsetTop - 100;
    if (own.more && following(item).length < 10) extend();
    if (!item.html) {
      const html = await cardOf(item);
      if (!html) item.card = null;
      if (own !== queue || own.at !== item || !isOpen()) return;
      if (!html) return html === null && open(true); // its flight has been analysed again, or deleted
      card.innerHTML = item.html;
      card.dataset.episode = item.key;
    }
    for (const next of following(item).slice(0, AHEAD)) if (own === queue && own.at === item && isOpen()) await cardOf(next);
  }

  function tally() {
    const left = queue.count - queue.items.filter((item) => !waiting(item)).length;
    const marked = ticked().length;
    byId("count").textContent = queue.capped ? `Over ${counted(queue.count - 1, "episode")}` : counted(left || 0, "episode");
    byId("scope").textContent = marked ? `For the ${marked} ticked` : "";
    byId("tick").querySelector("input").checked = marked > 0 && queue.items.filter(waiting).every(({ row }) => row.firstChild.checked);
    byId("more").hidden = !queue.more;
    byId("undo").ariaDisabled = !queue.undo.length;
    for (const button of byId("verdicts").querySelectorAll("[data-verdict]")) {
      button.ariaDisabled = !queue.at && !marked;
      button.ariaPressed = !marked && queue.at?.verdict === button.dataset.verdict;
    }
  }

  const labelOf = (verdict) => byId("verdicts")?.querySelector(`[data-verdict="${verdict}"] span`)?.textContent ?? "No verdict";

  function mark(item, verdict) {
    item.verdict = verdict;
    item.row.classList.toggle("decided", !waiting(item));
    Object.assign(item.row.querySelector(".given"), { textContent: labelOf(verdict), hidden: waiting(item) });
  }

  // Shown at once. If the server does not take it, the queue is read again and shows what stands.
  function send(items, verdict, comment = "") {
    const own = queue;
    const body = {
      findings: items.flatMap((item) => item.findings),
      was: items.flatMap((item) => item.findings.map(() => item.verdict)),
      verdict,
      comment,
    };
    for (const item of items) mark(item, verdict);
    unsent++;
    sending = sending.then(async () => {
      const answer = await forewarn.post("/review/verdicts", body);
      unsent--;
      if (answer?.trouble) forewarn.fail(answer.trouble);
      if (own !== queue || !isOpen()) return;
      if (comment && !answer?.kept) byId("comment").querySelector("input").value ||= comment;
      if (!answer || answer.trouble) open(true);
      else if (comment) {
        for (const item of items) item.card = item.html = null;
        if (items.includes(own.at)) show(own.at); // gone back to before the comment was saved
      }
    });
  }

  async function decide(verdict) {
    const own = queue;
    const items = ticked().length ? ticked() : own.at ? [own.at] : [];
    if (!items.length) return;
    const comment = byId("comment").querySelector("input");
    own.undo.push(items.map((item) => [item, item.verdict]));
    send(items, verdict, comment.value.trim());
    comment.value = "";
    for (const { row } of items) row.firstChild.checked = false;
    byId("said").textContent = `${labelOf(verdict)}: ${items.length > 1 ? counted(items.length, "episode") : items[0].name}`;
    if (own.at && !items.includes(own.at)) return tally();
    if (own.more && !following(own.at).length) {
      const last = own.at;
      own.at = null;
      await extend();
      if (own !== queue || !isOpen()) return;
      own.at = last;
    }
    show(following(own.at)[0] ?? own.items.find(waiting));
  }

  function undo() {
    const before = queue.undo.pop();
    if (!before) return;
    for (const [verdict, group] of Map.groupBy(before, ([, verdict]) => verdict)) send(group.map(([item]) => item), verdict);
    byId("said").textContent = `Undone: ${before.length > 1 ? counted(before.length, "episode") : before[0][0].name}`;
    show(before[0][0]);
  }

  function step(side) {
    const { items, at } = queue;
    const next = at ? items[items.indexOf(at) + side] : items.at(side > 0 ? 0 : -1);
    if (next) show(next);
  }

  function tick(items, checked) {
    for (const { row } of items) row.firstChild.checked = checked;
    tally();
  }

  const keys = {
    j: () => step(1),
    k: () => step(-1),
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    x: () => queue.at && (tick([queue.at], !queue.at.row.firstChild.checked), step(1)),
    u: undo,
    n: () => byId("comment").querySelector("input").focus(),
    o: () => byId("open")?.click(),
    a: () => byId("annotate")?.click(),
    Escape: () => tick(queue.items, false),
  };

  addEventListener("keydown", (event) => {
    pointing = false;
    if (!isOpen() || event.altKey) return;
    const { target } = event;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (target.closest("#review-comment, #review-filters") && ["Enter", "Escape"].includes(key)) return byId("card").focus();
    if (target.closest("input:not([type=checkbox]), textarea, select, dialog, .menu[open]")) return;
    if (event.ctrlKey || event.metaKey) return void (key === "z" && undo());
    const verdict = [...byId("verdicts").querySelectorAll("[data-verdict]")].find(({ dataset }) => dataset.keys.split(" ").includes(key));
    const act = verdict ? () => decide(verdict.dataset.verdict) : keys[key];
    // A key that is held down must not decide episodes that nobody has seen.
    if (!act || (event.repeat && (verdict || key === "u"))) return;
    event.preventDefault();
    act();
  });

  addEventListener("click", (event) => {
    if (!isOpen()) return;
    const { target } = event;
    const verdict = target.closest("#review-verdicts [data-verdict]");
    const item = queue.items.find(({ row }) => row.contains(target));
    if (verdict) decide(verdict.dataset.verdict);
    if (target.closest("#review-undo")) undo();
    if (target.id === "review-more") extend();
    if (target.name === "all") tick(target.checked ? queue.items.filter(waiting) : queue.items, target.checked);
    if (item && target !== item.row.firstChild) show(item);
    if (item && target === item.row.firstChild) {
      const ends = [item, event.shiftKey ? (queue.anchor ?? item) : item].map((end) => queue.items.indexOf(end));
      tick(queue.items.slice(Math.min(...ends), Math.max(...ends) + 1), target.checked);
      queue.anchor = item;
    }
  });

  let typing = null;
  addEventListener("input", ({ target }) => {
    if (!isOpen() || !target.closest("#review-filters")) return;
    clearTimeout(typing);
    const fields = [...byId("filters").querySelectorAll("[name]")];
    const apply = () => {
      if (!isOpen()) return;
      forewarn.remember(fields.map(({ name }) => name), fields.map(({ value }) => value));
      open();
    };
    target.matches("select") ? apply() : (typing = setTimeout(apply, 250));
  });

  // A filter that was set with the mouse must not keep the keys, where F would choose in its list.
  addEventListener("pointerdown", () => (pointing = true));
  addEventListener("change", ({ target }) => pointing && target.matches("#review-filters select") && byId("card").focus());

  addEventListener("beforeunload", (event) => unsent && event.preventDefault());

  forewarn.review = {
    start(fields) {
      for (const [id, html] of Object.entries(fields)) byId(id).innerHTML = html;
      open();
    },
    // The list stays still under the hand that works through it, unless there is nothing in it.
    renew: () => isOpen() && !queue.items.length && !queue.extending && open(true),
  };
})();
