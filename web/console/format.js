export const count = (number, digits = 0) => number.toLocaleString(undefined, { maximumFractionDigits: digits });
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (part, whole) => `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;

export function duration(seconds) {
  if (seconds < 59.5) return `${count(seconds, seconds < 1 ? 3 : seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  const [size, unit, part, partUnit] = [
    [86400, "d", 3600, "h"],
    [3600, "h", 60, "min"],
    [60, "min", 1, "s"],
  ].find(([each]) => whole >= each);
  const rest = Math.floor((whole % size) / part);
  return `${Math.floor(whole / size)} ${unit}${rest > 0 ? ` ${rest} ${partUnit}` : ""}`;
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${count(size / 1024 ** power, 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const clock = (time, more = {}) =>
  new Date(time).toLocaleString(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23", ...more });

export function moment(time) {
  if (!time) return "";
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return clock(time, { second: "2-digit" });
  return clock(time, {
    day: "numeric",
    month: "short",
    year: date.getFullYear() === new Date().getFullYear() ? undefined : "numeric",
  });
}
