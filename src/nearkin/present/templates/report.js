const config = { responsive: true, displaylogo: false, showSendToCloud: false };
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));

// Every figure takes its room before any is drawn, so that those in one row are equally tall.
const plots = [...document.querySelectorAll("figure")].flatMap((figure) => {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  if (layout.scene && !hasWebGL) {
    const excuse = figure.appendChild(document.createElement("p"));
    excuse.textContent = "The 3-D plot needs WebGL, which this browser has turned off.";
    return [];
  }
  const plot = figure.appendChild(document.createElement("div"));
  plot.style.minHeight = `${layout.height}px`;
  return [{ plot, data, layout: { ...layout, height: undefined } }];
});
for (const { plot, data, layout } of plots) Plotly.newPlot(plot, data, layout, config);
