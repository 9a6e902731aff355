// Files on their way in and out: chosen, dropped and downloaded.
(() => {
  const takers = {}; // by the id of a drop zone
  const zone = () => document.querySelector(".drop-zone");

  forewarn.files = {
    // `options` are those of a file input.
    choose(take, options) {
      const input = Object.assign(document.createElement("input"), { type: "file" }, options);
      input.onchange = () => take([...input.files]);
      input.click();
    },

    onDrop: (id, take) => (takers[id] = take),
  };

  // A drop anywhere on a page with a zone counts. On other pages it must not open the file.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = zone() ? "copy" : "none";
    zone()?.classList.add("over");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || zone()?.classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!zone() || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone().classList.remove("over");
    takers[zone().id](event.dataTransfer);
  });

  // Left to itself, the browser shows nothing while the file is written, and never why it was refused.
  addEventListener("click", async (event) => {
    const link = event.target.closest("a[download][href^='/']");
    if (!link) return;
    event.preventDefault();
    const waiting = forewarn.notify({ text: "Writing the file…", tone: "busy" });
    await forewarn.ask(link.href, {}, async (answer) => {
      const href = URL.createObjectURL(await answer.blob());
      const download = decodeURIComponent(answer.headers.get("X-File-Name") ?? link.pathname.split("/").at(-1));
      Object.assign(document.createElement("a"), { href, download }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
    waiting.remove();
  });
})();
