"""The plain parts of a page. Text given to them stays text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

from dash import dcc, html

from forewarn.engine.findings import Severity

Child = Any  # whatever Dash can draw: a component, text, None or a list of them
Tone = Literal["neutral", "info", "good", "low", "medium", "high", "simulated", "unknown"]


def attributes(**given: object) -> dict[str, Any]:
    """`data_x=` and `aria_x=` as HTML spells them, without those that are None."""
    return {
        name.replace("_", "-"): str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in given.items()
        if value is not None
    }


def page(*children: Child, wide: bool = False) -> html.Div:
    return html.Div(list(children), className="page wide" if wide else "page")


def heading(
    title: str, *tools: Child, note: Child = None, badges: Sequence[Child] = ()
) -> html.Header:
    words = [row(html.H1(title), *badges), html.Div(note, className="muted") if note else None]
    return html.Header([html.Div(words), row(*tools)], className="heading")


def card(
    title: Child, *children: Child, tools: Sequence[Child] = (), note: Child = None
) -> html.Section:
    head = html.Header([html.H2(title), row(*tools)]) if title else None
    explanation = html.P(note, className="muted note") if note else None
    return html.Section([head, explanation, *children], className="card")


def row(*children: Child) -> html.Div:
    return html.Div(list(children), className="row")


def stack(*children: Child) -> html.Div:
    return html.Div(list(children), className="stack")


def columns(*children: Child, widths: str | None = None) -> html.Div:
    """Side by side: equally wide, or as in `widths="2fr 1fr"`."""
    template = widths or f"repeat({len(children)}, 1fr)"
    return html.Div(list(children), className="columns", style={"gridTemplateColumns": template})


def muted(text: Child) -> html.Span:
    return html.Span(text, className="muted")


def stat(label: str, value: Child, note: Child = None) -> html.Div:
    return html.Div(
        [muted(label), html.Strong(value), html.Small(note, className="muted")], className="stat"
    )


def stats(*tiles: Child) -> html.Div:
    return html.Div(list(tiles), className="stats")


def badge(text: str, tone: Tone = "neutral", hint: str | None = None) -> html.Span:
    return html.Span(text, className=f"badge {tone}", title=hint)


def severity_badge(severity: Severity) -> html.Span:
    return badge(severity.capitalize(), severity)


def simulated_badge(simulated: bool = True) -> html.Span | None:
    hint = "Made by Forewarn's simulator. It says nothing about real flights."
    return badge("Simulated", "simulated", hint) if simulated else None


def callout(text: Child, *tools: Child, tone: Tone = "info") -> html.Div:
    return html.Div([html.Div(text), row(*tools)], className=f"callout {tone}")


def empty(title: str, advice: Child, *tools: Child) -> html.Div:
    """In place of what is not there yet: says so, and what to do next."""
    return html.Div([html.H3(title), html.P(advice), row(*tools)], className="empty")


def link(text: Child, href: str, *, as_button: bool = False) -> html.A:
    """Any link within the dashboard opens without a reload."""
    return html.A(text, href=href, className="button" if as_button else None)


def tabs(links: Mapping[str, str], current: str) -> html.Nav:
    """Addresses by label."""
    marked = {current: attributes(aria_current="page")}
    anchors = [html.A(text, href=href, **marked.get(text, {})) for text, href in links.items()]
    return html.Nav(anchors, className="tabs")


def menu(title: str, *children: Child) -> html.Details:
    """A button that opens a small panel."""
    summary = html.Summary([html.Span(title), "\N{NO-BREAK SPACE}▾"], className="button")
    return html.Details([summary, html.Div(list(children))], className="menu")


def table(
    headers: Sequence[Child], rows: Iterable[Sequence[Child]], numeric: Collection[int] = ()
) -> html.Div:
    """For up to some dozens of rows; `grid` takes more. `numeric` columns align right."""

    def cells(kind: Any, values: Sequence[Child]) -> html.Tr:
        aligned = ("number" if index in numeric else None for index in range(len(values)))
        return html.Tr([kind(v, className=name) for v, name in zip(values, aligned, strict=True)])

    body = html.Tbody([cells(html.Td, values) for values in rows])
    return html.Div(html.Table([html.Thead(cells(html.Th, headers)), body]), className="table")


def facts(items: Mapping[str, Child]) -> html.Dl:
    pairs = ((html.Dt(name), html.Dd(value)) for name, value in items.items() if value is not None)
    return html.Dl([part for pair in pairs for part in pair], className="facts")


def details(summary: Child, *children: Child, start_open: bool = False) -> html.Details:
    return html.Details([html.Summary(summary), *children], open=start_open)


def progress(fraction: float, label: str) -> html.Progress:
    return html.Progress(value=f"{fraction:.3f}", max=1, **attributes(aria_label=label))


def field(label: Child, control: Child, width: int | None = None) -> html.Label:
    return html.Label([html.Span(label), control], className="field", style={"width": width})


def unseen(text: str) -> html.Span:
    """Words that only a screen reader needs."""
    return html.Span(text, className="unseen")


def interval(lower: float, value: float, upper: float) -> html.Div:
    """Shares, from 0 to 1: the interval as a band, and the estimate as a dot on it."""
    band = html.I(style={"left": f"{lower:.1%}", "width": f"{upper - lower:.1%}"})
    return html.Div([band, html.B(style={"left": f"{value:.1%}"})], className="interval")


def download(text: str, href: str, *, as_button: bool = False) -> html.A:
    return html.A(text, href=href, download="", className="button" if as_button else None)


def entry(name: str, kind: Literal["text", "password", "number"] = "text", **more: Any) -> Child:
    """A field of an `actions.form`, which must be filled in."""
    more.setdefault("autoComplete", "off")
    return dcc.Input(name=name, type=kind, required=True, **more)


def select(
    id: Any,
    options: Mapping[Any, str] | Iterable[str],
    value: Any = None,
    *,
    placeholder: str | None = None,
    multi: bool = False,
) -> dcc.Dropdown:
    """Options are names, or values with their labels. With a placeholder it can be left empty."""
    listed = choices(options)
    return dcc.Dropdown(
        listed,
        value,
        id=id,
        multi=multi,
        placeholder=placeholder,
        clearable=placeholder is not None,
        searchable=len(listed) > 8 or not listed,
        maxHeight=340,
    )


def segmented(id: Any, options: Mapping[Any, str], value: Any) -> dcc.RadioItems:
    return dcc.RadioItems(choices(options), value, id=id, className="segmented", inline=True)


def choices(options: Mapping[Any, str] | Iterable[str]) -> list[Any]:
    labels = options if isinstance(options, Mapping) else {name: name for name in options}
    return [{"label": label, "value": value} for value, label in labels.items()]


def legend(entries: Mapping[str, str]) -> html.Div:
    """Labels by the CSS class of their swatch."""
    keys = [html.Span([html.I(className=f"key {key}"), label]) for key, label in entries.items()]
    return html.Div(keys, className="legend")


def graph(figure: dict[str, Any], id: Any = None, **config: Any) -> dcc.Graph:
    """As tall as its figure says, and as wide as its place."""
    # Plotly's own "Share chart" button would send the figure to its cloud.
    quiet: Any = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}
    return dcc.Graph(
        figure=figure,
        config=quiet | {"showTips": False} | config,
        responsive=True,
        style={"height": figure["layout"]["height"]},
        **({"id": id} if id else {}),
    )
