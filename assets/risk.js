// Sends dropped or chosen registers to dashboard/pages/risk_data.py.
(() => {
  const zone = () => document.getElementById("register-drop");
  const fail = (text) => forewarn.notify({ text, tone: "error" });

  async function send(files) {
    const place = zone();
    let next;
    place.ariaBusy = "true";
    for (const body of files) {
      if (body.size > place.dataset.maxBytes) {
        fail(`${body.name} is over a register's limit of ${place.dataset.maxBytes / 2 ** 20} MiB.`);
        continue;
      }
      const address = `/risk/import?${new URLSearchParams({ name: body.name })}`;
      const answer = await fetch(address, { method: "POST", body }).catch(() => null);
      const result = answer?.ok ? await answer.json() : null;
      if (!result) fail(answer ? await answer.text() : `${body.name} could not be sent. Zip a folder first.`);
      else if (files.length > 1) forewarn.notify({ text: result.text, tone: "info" });
      next = result?.to ?? next;
    }
    place.ariaBusy = null;
    if (next) forewarn.go(next);
  }

  addEventListener("click", ({ target }) => {
    if (target.id !== "register-choose") return;
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
    input.onchange = () => send([...input.files]);
    input.click();
  });

  // Before upload.js, which refuses drops on every page but the fleet's.
  for (const type of ["dragover", "drop"]) {
    const take = (event) => {
      if (!zone() || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      zone().classList.toggle("over", type === "dragover");
      if (type === "drop") send([...event.dataTransfer.files]);
    };
    addEventListener(type, take, { capture: true });
  }
  addEventListener("dragleave", (event) => event.relatedTarget || zone()?.classList.remove("over"));
})();
