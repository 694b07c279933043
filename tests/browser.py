"""Opens a page in headless Chromium, and says what a reader would find there."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

# It runs before the page's own scripts. Once they are done, it points at a row of each plot.
PROBE = """<script>
const errors = [];
console.error = (...parts) => errors.push(parts.join(" "));
addEventListener("error", (event) => errors.push(event.message ?? "a resource failed"), true);
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
addEventListener("load", () => setTimeout(() => {
  const plots = [...document.querySelectorAll(".js-plotly-plot")].map((plot) => {
    const curveNumber = plot.data.findIndex((trace) => trace.type === "scatter" && trace.hovertext);
    if (curveNumber >= 0) Plotly.Fx.hover(plot, [{ curveNumber, pointNumber: 0 }]);
    return {
      title: plot.querySelector(".gtitle").textContent,
      marks: plot.querySelectorAll(".point, .hm image, .gl-container canvas").length,
      hover: plot.querySelector(".hovertext")?.textContent,
      text: plot.textContent,
    };
  });
  const tags = [...new Set([...document.querySelectorAll("main *")].map((node) => node.localName))];
  document.title = JSON.stringify({ errors, plots, tags, text: document.body.innerText });
  document.body.remove();
}, 1000));
</script>"""


def open_page(path):
    probed = path.with_name("probed.html")
    probed.write_bytes(path.read_bytes().replace(b"<title>", PROBE.encode() + b"<title>", 1))
    profile = f"--user-data-dir={path.parent / 'profile'}"
    options = [*FLAGS, profile, "--window-size=1400,900", "--virtual-time-budget=5000"]
    command = [CHROMIUM, *options, "--dump-dom", probed.as_uri()]
    page = subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", page, re.DOTALL)[1]))
