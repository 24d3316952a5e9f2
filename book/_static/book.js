(() => {
  // Paper is white, so print in the light theme whichever is on the screen.
  const root = document.documentElement;
  let onScreen;
  function printing(starts) {
    if (starts) onScreen ??= root.dataset.theme;
    if (onScreen) root.dataset.theme = starts ? "light" : onScreen;
    if (!starts) onScreen = undefined;
  }
  addEventListener("beforeprint", () => printing(true));
  addEventListener("afterprint", () => printing(false));
  matchMedia("print").addEventListener("change", (media) => printing(media.matches));

  // Mark up a Markdown table for book.css.
  const PROSE = 50; // characters in the average row: more than a phone fits on one line
  function markTable(table) {
    const text = (cell) => cell.textContent.trim();
    const titles = [...(table.tHead?.rows[0].cells ?? [])].map(text);
    const lengths = [];
    for (const row of table.querySelectorAll("tbody tr")) {
      const [first, ...others] = row.cells;
      if (others.length && text(first) && !others.some(text)) {
        row.classList.add("subheading");
        first.colSpan = row.cells.length;
        others.forEach((cell) => cell.remove());
        continue;
      }
      lengths.push([...row.cells].map(text).join(" ").length);
      for (const cell of row.cells) {
        if (!text(cell)) cell.classList.add("blank");
        if (titles[cell.cellIndex]) cell.dataset.title = titles[cell.cellIndex];
      }
    }
    const average = lengths.reduce((sum, length) => sum + length, 0) / lengths.length;
    table.classList.toggle("cards", titles.length >= 3 && average > PROSE);
  }
  document.addEventListener("DOMContentLoaded", () => {
    document.querySelectorAll("table.table").forEach(markTable);
  });

  // A page opened from a file may neither fetch nor download its neighbours, but it may run them.
  // So each source has a twin, a script that hands its text to this function.
  window.saveSource = (name, text) => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
  };
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.btn-download-source-button");
    if (!link) return;
    link.download = "";
    if (location.protocol !== "file:") return;
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  });
})();
