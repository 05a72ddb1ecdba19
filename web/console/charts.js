import { h } from "./dom.js";
import { clock } from "./format.js";

export const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export const axis = (more = {}, ticks = {}) => ({
  type: "linear",
  grid: { color: colour("line"), drawBorder: false, tickLength: 0 },
  ticks: { color: colour("faint"), maxTicksLimit: 6, maxRotation: 0, padding: 8, ...ticks },
  ...more,
});

// With ticks on round times.
export function timeAxis(min, max) {
  const step =
    1000 *
    ([1, 2, 5, 15, 30, 60, 180, 300, 900, 1800, 3600, 10800, 21600, 43200, 86400].find(
      (each) => max - min <= 1000 * each * (innerWidth < 720 ? 3 : 6),
    ) || 86400 * Math.ceil((max - min) / 6 / 86400000));
  const offset = new Date(max).getTimezoneOffset() * 60000;
  const afterBuildTicks = (scale) => {
    scale.ticks = [];
    for (let value = Math.ceil((min - offset) / step) * step + offset; value <= max; value += step)
      scale.ticks.push({ value });
  };
  const form = step < 60000 ? { second: "2-digit" } : step >= 43200000 ? { day: "numeric", month: "short" } : {};
  return axis({ min, max, afterBuildTicks }, { callback: (value) => clock(value, form), maxTicksLimit: 8 });
}

// `describe` gives a point's tooltip.
export function chart(page, type, label, describe) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  let drawn;
  page.signal.addEventListener("abort", () => drawn && drawn.destroy());
  return {
    element: h("div.chart", canvas),
    draw(data, options) {
      Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
      drawn = drawn || new Chart(canvas, { type });
      drawn.data = data;
      const tooltip = {
        displayColors: false,
        callbacks: { title: () => "", label: ({ raw, dataset }) => describe(raw, dataset) },
      };
      drawn.options = {
        animation: false,
        maintainAspectRatio: false,
        plugins: { legend: { display: false }, tooltip },
        ...options,
      };
      drawn.update();
    },
  };
}
