const config = { responsive: true, displaylogo: false, showSendToCloud: false };
const hasWebGL = Boolean(document.createElement("canvas").getContext("webgl"));

for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  if (layout.scene && !hasWebGL) {
    const excuse = figure.appendChild(document.createElement("p"));
    excuse.textContent = "The 3-D plot needs WebGL, which this browser has turned off.";
  } else {
    const plot = figure.appendChild(document.createElement("div"));
    plot.style.height = `${layout.height}px`;
    Plotly.newPlot(plot, data, layout, config);
  }
}
