// Draws a page's charts so that they can be read on any screen. The site and the report share it.
(() => {
  const SMALLEST_TEXT = 9.1; // pixels
  const FINGER = 24; // pixels: how far from a point a tap may land
  const NARROWEST = 160; // pixels: the least to which a panel is trimmed
  const MOST_ZOOM = 1.4; // by which a small chart is enlarged to fill the column
  const SWATCH = 28; // pixels that a legend's entry takes beside its label
  const WIDE = ".chart, .wide, .text_html, .pst-scrollable-table-container, div.math mjx-container";

  // The width under which a chart's smallest text would be too small.
  function leastWidth(svg) {
    const sizes = [...svg.querySelectorAll("text")].map((text) => text.getAttribute("font-size"));
    return (svg.getAttribute("width") * SMALLEST_TEXT) / Math.min(12, ...sizes.map(parseFloat));
  }

  // The same chart with its panels in at most so many columns, and its legends under them. Each
  // panel loses `trim` pixels of its width, unless it is square: then its axes share a scale.
  function stacked({ datasets, ...spec }, columns, legendColumns, trim) {
    const layout = { bottom: { direction: "vertical", anchor: "end" } }; // may reach under the axis
    const narrow = JSON.parse(JSON.stringify(spec), (key, part) => {
      if (part?.hconcat) {
        part.vconcat = part.hconcat;
        delete part.hconcat;
      }
      const column = part?.facet?.column;
      if (column && column.header !== null && !part.facet.row) {
        [part.facet, part.columns] = [column, columns];
      }
      // A row is only ever cut into equal pieces, so that a grid's rows stay together.
      if (part?.columns > columns) part.columns = part.columns % columns ? 1 : columns;
      if (part?.width > NARROWEST && part.width !== part.height) {
        part.width = Math.max(NARROWEST, part.width - trim);
      }
      if (part?.legend && key !== "resolve") {
        Object.assign(part.legend, { orient: "bottom", columns: legendColumns });
      }
      return part;
    });
    narrow.config.legend.layout = layout;
    narrow.padding = { left: 5, right: 5, top: 5, bottom: 20 }; // or a colour bar loses its labels
    return { ...narrow, datasets };
  }

  function legendColumns(chart) {
    const labels = [...chart.querySelectorAll(".role-legend-label text")];
    const widest = Math.max(0, ...labels.map((label) => label.getBBox().width)) || 120; // if folded
    return Math.max(1, Math.floor(room(chart) / (widest + SWATCH)));
  }

  // A folded cell has no width yet, so take that of what holds it.
  const room = (element) => element.clientWidth || room(element.parentElement);

  async function draw(source) {
    const chart = source.previousElementSibling;
    const spec = JSON.parse(source.textContent);
    readAddress(spec);
    const embed = (layout) => vegaEmbed(chart, layout, { renderer: "svg", actions: false });
    let drawn = await embed(spec);
    for (const [columns, trims] of [[2, false], [1, false], [1, true]]) {
      const svg = chart.querySelector("svg");
      const excess = Math.ceil(svg.getAttribute("width") * (1 - room(chart) / leastWidth(svg)));
      if (excess <= 0 || room(chart) > 600) break;
      const layout = stacked(spec, columns, legendColumns(chart), trims ? excess : 0);
      drawn.finalize();
      drawn = await embed(layout);
    }
    // Above the chart, since on a phone its top is out of sight from its foot.
    chart.prepend(...chart.querySelectorAll(".vega-bindings"));
    // After Back, a browser would restore the controls' last values without telling the chart.
    for (const control of chart.querySelectorAll("input, select")) control.autocomplete = "off";
    const svg = chart.querySelector("svg");
    const fit = () => {
      svg.style.setProperty("--least-width", `${leastWidth(svg)}px`);
      svg.style.setProperty("--most-width", `${MOST_ZOOM * svg.getAttribute("width")}px`);
    };
    fit();
    new MutationObserver(fit).observe(svg, { attributeFilter: ["width"] });
    svg.addEventListener("click", (event) => showNearest(drawn.view, svg, event));
    limitControls(drawn.view, chart, spec.usermeta?.limits ?? {});
    writeAddress(drawn.view, spec);
    chart.dataset.drawn = "";
  }

  // A reader's choices stand in the page's address, so that they can be shared and survive Back.
  const controls = (spec) => (spec.params ?? []).filter((each) => each.bind?.input);
  const keyOf = (control) => control.bind.name.trim().replaceAll(" ", "_");

  function readAddress(spec) {
    const address = new URLSearchParams(location.search);
    for (const control of controls(spec)) {
      const [given, { options, min, max }] = [address.get(keyOf(control)), control.bind];
      if (options?.includes(given)) control.value = given;
      else if (given && +given >= min && +given <= max) control.value = +given;
    }
  }

  function writeAddress(view, spec) {
    let waiting; // browsers limit how often an address may change
    for (const control of controls(spec)) {
      view.addSignalListener(control.name, () => {
        const address = new URL(location);
        for (const each of controls(spec)) address.searchParams.set(keyOf(each), view.signal(each.name));
        clearTimeout(waiting);
        waiting = setTimeout(() => history.replaceState(null, "", address), 100);
      });
    }
  }

  // A finger does not hover, and is wider than a point.
  function showNearest(view, svg, event) {
    let item = event.target.__data__?.tooltip ? event.target.__data__ : null;
    let reach = item ? 0 : FINGER;
    for (const point of svg.querySelectorAll(".mark-symbol.role-mark > path")) {
      const { x, y, width, height } = point.getBoundingClientRect();
      const gap = Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
      if (gap < reach && point.__data__.tooltip) [item, reach] = [point.__data__, gap];
    }
    view.tooltip()(null, event, item, item?.tooltip);
    const hide = () => view.tooltip()(null, event, null, null);
    for (const change of ["scroll", "input"]) {
      document.addEventListener(change, hide, { once: true, capture: true });
    }
  }

  // Vega-Lite fixes what a control offers. `limits` names, for a control, the signal that holds a
  // slider's end or a menu's choices.
  function limitControls(view, chart, limits) {
    for (const [name, signal] of Object.entries(limits)) {
      const control = chart.querySelector(`[name="${name}"]`);
      const limit = () => {
        const allowed = view.signal(signal);
        if (control.options) {
          for (const each of control.options) each.hidden = each.disabled = !allowed.includes(each.value);
          if (!allowed.includes(control.value)) control.value = allowed[0];
        } else control.max = allowed;
        if (String(view.signal(name)) === control.value) return;
        control.dispatchEvent(new Event(control.options ? "change" : "input"));
      };
      limit();
      view.addSignalListener(signal, () => setTimeout(limit));
    }
  }

  // Phones draw no scroll bar, so say in words when there is more to the side.
  function markWide() {
    const observer = new ResizeObserver((entries) => {
      for (const { target } of entries) {
        target.sign.hidden = target.scrollWidth <= target.clientWidth + 2;
      }
    });
    for (const box of document.querySelectorAll(WIDE)) {
      if (box.sign || box.querySelector(WIDE)) continue;
      box.sign = document.createElement("div");
      Object.assign(box.sign, { className: "more", textContent: "Scroll sideways for more →" });
      (box.closest("div.math") ?? box).before(box.sign);
      observer.observe(box);
    }
  }

  document.addEventListener("DOMContentLoaded", async () => {
    await Promise.all([...document.querySelectorAll("script.chart-spec")].map(draw));
    markWide();
    window.MathJax?.startup?.promise?.then(markWide);
  });
})();
