// The cells of dashboard/components/grid.py.
window.dashAgGridComponentFunctions = {
  Cell({ value }) {
    const element = React.createElement;
    const { text, badges, href, faint } = value;
    return element(
      "span",
      { className: "cell", title: text },
      ...badges.map(([label, tone]) => element("span", { className: `badge ${tone}` }, label)),
      element(href ? "a" : "span", { href, tabIndex: -1, className: faint ? "muted" : null }, text),
    );
  },
};

window.dashAgGridFunctions = {
  compareCells: (a, b) => (a.order > b.order) - (a.order < b.order),

  openRow({ event, data, colDef }) {
    const asked = event.type === "click" ? !event.target.closest("a") : event.key === "Enter";
    if (asked && colDef.field && data.href) forewarn.go(data.href);
  },
};
