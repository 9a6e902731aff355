// Sends dropped or chosen files to dashboard/uploads.py. The browser streams each from disk.
(() => {
  const zone = () => document.getElementById("drop-zone");
  const megabytes = (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 });
  const { fail } = forewarn;

  function send(method, address, { body, signal, onProgress } = {}) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => request.abort());
      request.upload.onprogress = ({ loaded }) => onProgress?.(loaded);
      request.onload = () => (request.status < 400 ? resolve(request.response) : reject(new Error(request.response)));
      request.onerror = request.onabort = () => reject(new Error(`${body?.name ?? "The upload"} could not be sent.`));
      request.open(method, address);
      request.send(body);
    });
  }

  async function* filesIn(entry) {
    if (entry.isFile) {
      yield [entry.fullPath.slice(1), await new Promise((...settle) => entry.file(...settle))];
      return;
    }
    const reader = entry.createReader();
    // A folder is listed a hundred entries at a time.
    for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length; ) {
      for (const child of some) yield* filesIn(child);
    }
  }

  async function upload(offered, maxBytes) {
    const files = offered.filter(([name, file]) => {
      if (file.size > maxBytes) fail(`${name} was left out: it is over the limit of ${maxBytes / 2 ** 30} GiB a file.`);
      return file.size <= maxBytes;
    });
    if (!offered.length) fail("There are no files in that folder.");
    if (!files.length) return;

    const panel = document.getElementById("upload-template").content.firstElementChild.cloneNode(true);
    const [words, bar, cancel] = panel.children;
    const stop = new AbortController();
    const leaving = (event) => event.preventDefault();
    cancel.onclick = () => stop.abort();
    document.getElementById("notices").append(panel);
    addEventListener("beforeunload", leaving);
    const total = files.reduce((sum, [, file]) => sum + file.size, 0);
    let sent = 0;
    let drop;
    try {
      drop = `/uploads/${await send("POST", "/uploads")}`;
      for (const [index, [name, body]] of files.entries()) {
        const onProgress = (bytes) => {
          bar.value = (sent + bytes) / (total || 1);
          words.textContent = `Uploading ${index + 1} of ${files.length}: ${megabytes(sent + bytes)} of ${megabytes(total)} MB`;
        };
        onProgress(0);
        await send("PUT", `${drop}?${new URLSearchParams({ name })}`, { body, signal: stop.signal, onProgress });
        sent += body.size;
      }
      await send("POST", drop, { signal: stop.signal });
    } catch (error) {
      if (!stop.signal.aborted) fail(`${error.message} Nothing of this upload was imported.`);
      if (drop) await send("DELETE", drop).catch(() => {});
    } finally {
      removeEventListener("beforeunload", leaving);
      panel.remove();
    }
  }

  addEventListener("click", (event) => {
    const what = event.target.dataset.choose;
    if (!what) return;
    const { maxBytes } = zone().dataset;
    const take = (files) => upload(files.map((file) => [file.webkitRelativePath || file.name, file]), maxBytes);
    forewarn.files.choose(take, { multiple: true, webkitdirectory: what === "folder" });
  });

  forewarn.files.onDrop("drop-zone", async ({ items }) => {
    const { maxBytes } = zone().dataset;
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    const files = [];
    try {
      for (const entry of entries) for await (const found of filesIn(entry)) files.push(found);
    } catch (error) {
      return fail(`The drop could not be read: ${error.message}`);
    }
    upload(files, maxBytes);
  });
})();
