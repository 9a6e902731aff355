// Sends dropped or chosen registers to dashboard/pages/risk_data.py.
(() => {
  async function send(files) {
    const zone = document.getElementById("register-drop");
    let next;
    zone.ariaBusy = "true";
    for (const body of files) {
      if (body.size > zone.dataset.maxBytes) {
        forewarn.fail(`${body.name} is over a register’s limit of ${zone.dataset.maxBytes / 2 ** 20} MiB.`);
        continue;
      }
      const result = await forewarn.ask(`/risk/import?${new URLSearchParams({ name: body.name })}`, { method: "POST", body });
      if (result && files.length > 1) forewarn.notify({ text: result.text, tone: "info" });
      next = result?.to ?? next;
    }
    zone.ariaBusy = null;
    if (next) forewarn.go(next);
  }

  addEventListener("click", ({ target }) => target.id === "register-choose" && forewarn.files.choose(send, { multiple: true }));
  forewarn.files.onDrop("register-drop", ({ items, files }) => {
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory)) return forewarn.fail("Drop the folder’s files, or a zip of it.");
    send([...files]);
  });
})();
