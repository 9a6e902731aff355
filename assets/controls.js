// Mends what Dash's controls tell a screen reader. Dash offers no props for any of it.
(() => {
  const CHOICES = ":is(.dash-radioitems, .dash-checklist)";
  let named = 0;
  function labelOf(control) {
    const words = control.closest("label")?.querySelector(":scope > span");
    return words ? (words.id ||= `label-${++named}`) : "";
  }

  function mend() {
    // Its tab stop is a hidden input, which libraries.css removes, and which also took its label.
    for (const button of document.querySelectorAll("button.dash-dropdown[tabindex='-1']")) {
      const names = `${labelOf(button)} ${button.getAttribute("aria-labelledby") ?? ""}`.trim();
      button.tabIndex = 0;
      if (names) button.setAttribute("aria-labelledby", names);
    }
    // Radio buttons and checkboxes come wrapped as the options of a list, which hides what they are.
    for (const list of document.querySelectorAll(`${CHOICES}[role=listbox]`)) {
      list.role = list.matches(".dash-checklist") ? "group" : "radiogroup";
      if (labelOf(list)) list.setAttribute("aria-labelledby", labelOf(list));
    }
    for (const option of document.querySelectorAll(`${CHOICES} > [aria-selected]`)) {
      option.removeAttribute("role");
      option.removeAttribute("aria-selected");
    }
    for (const dates of document.querySelectorAll(".dash-datepicker-input-wrapper[aria-expanded]")) {
      dates.role = "group";
      dates.removeAttribute("aria-expanded");
    }
    for (const clear of document.querySelectorAll(".dash-datepicker-clear:not([role])")) clear.role = "button";
  }

  new MutationObserver((changes) => {
    const ofControls = ({ type, addedNodes }) => type === "attributes" || [...addedNodes].some((node) => node instanceof HTMLElement);
    if (changes.some(ofControls)) mend();
  }).observe(document.documentElement, { childList: true, subtree: true, attributeFilter: ["aria-selected", "aria-expanded"] });
})();
