// The cells of dashboard/components/grid.py.
window.dashAgGridComponentFunctions = {
  Cell({ value }) {
    const element = React.createElement;
    const { text, note, badges = [], href, faint } = value;
    const words = element(href ? "a" : "span", { href, tabIndex: href && -1, className: faint ? "muted" : null }, text);
    return element(
      "span",
      { className: "cell", title: note ? `${text}\n${note}` : text },
      ...badges.map(([label, tone]) => element("span", { className: `badge ${tone}` }, label)),
      element("span", { className: note ? "noted" : "words" }, words, note && element("small", null, note)),
    );
  },
};

window.dashAgGridFunctions = {
  compareCells(...cells) {
    const [a, b] = cells.map(({ order, text }) => order ?? text.toLowerCase());
    return (a > b) - (a < b);
  },

  // The server has put the rows in order.
  keepOrder: () => 0,

  sortOnServer({ api }) {
    const sorted = api.getColumnState().find(({ sort }) => sort);
    forewarn.remember(["sort", "page"], [sorted && (sorted.sort === "desc" ? "-" : "") + sorted.colId]);
  },

  reportTicks({ api, type }, store) {
    const data = api.getSelectedRows().map(({ id }) => +id);
    if (data.length || type === "selectionChanged") forewarn.set(store, { data });
  },

  openRow({ event, data, colDef }) {
    const asked = event.type === "click" ? !event.target.closest("a") : event.key === "Enter";
    if (asked && colDef.field && data.href) forewarn.go(data.href);
  },
};

// The buttons of dashboard/components/paging.py.
addEventListener("click", ({ target }) => {
  const step = target.closest("[data-paging]");
  if (!step) return;
  const asked = new URLSearchParams(step.dataset.paging);
  forewarn.remember([...asked.keys()], [...asked.values()]);
  // The grid's script loads after the page, and so after these buttons.
  document.getElementById("catalog")?.scrollIntoView({ block: "start" });
});
