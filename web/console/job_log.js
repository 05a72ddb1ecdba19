// A task's output, followed as it grows.

import { call, pause } from "./api.js";
import { card, h, select } from "./dom.js";
import { bytes } from "./format.js";

const tailBytes = 128 * 1024;
const mostCharacters = 500000;

export function logCard(page, job) {
  const [first, last, step] = (job.array || "1-1:1").split(/[-:]/).map(Number);
  const running = job.rows.find((row) => row.host && row.tasks);
  const text = h("pre.log", { id: "log", tabindex: 0, "aria-label": "Output" });
  const note = h("p.faint.small");
  const task = h("input", {
    type: "number",
    min: first,
    max: last,
    step,
    value: running ? running.tasks : first,
    onchange: () => open(),
  });
  const stream = select(
    "Stream",
    [
      ["stdout", "Output"],
      ["stderr", "Errors"],
    ],
    () => open(),
  );
  let reading = new AbortController();
  let position = { attempt: null, offset: -tailBytes };
  let isRunning = false;
  let isDue = false;

  function add(piece) {
    const isAtEnd = text.scrollTop + text.clientHeight >= text.scrollHeight - 4;
    if (position.offset < 0) text.textContent = piece.offset > 0 ? `[${bytes(piece.offset)} before this]\n` : "";
    if (piece.text) text.append(piece.text);
    while (text.childNodes.length > 1 && text.textContent.length > mostCharacters) text.firstChild.remove();
    if (isAtEnd) text.scrollTop = text.scrollHeight;
    note.textContent = piece.note
      ? `Nothing to show: ${piece.note}.`
      : piece.running
        ? "Following…"
        : piece.size === 0
          ? "It wrote nothing here."
          : "";
    const isFarBehind = piece.size - piece.next_offset > 4 * tailBytes;
    position = { attempt: piece.attempt, offset: piece.note || isFarBehind ? -tailBytes : piece.next_offset };
  }

  async function read() {
    reading.abort();
    const { signal } = (reading = new AbortController());
    try {
      for (let wait = false; ; wait = true) {
        const query = { stream: stream.value, offset: position.offset, wait };
        const piece = await call(`jobs/${job.id}/tasks/${Number(task.value)}/log`, { query, signal });
        if (position.offset >= 0 && (piece.attempt !== position.attempt || piece.offset < position.offset))
          return open();
        add(piece);
        isRunning = piece.running;
        if (document.hidden || (!piece.running && piece.next_offset >= piece.size)) return;
        await pause(piece.note ? 2000 : 300);
      }
    } catch (error) {
      if (signal.aborted) return;
      note.textContent = error.message;
      await pause(2000);
      if (!signal.aborted && !(error.status < 429)) read();
    }
  }

  function open() {
    position = { attempt: null, offset: -tailBytes };
    text.replaceChildren();
    read();
  }

  const element = card("Log", [job.array && h("label", "Task", task), stream], text, note);
  page.signal.addEventListener("abort", () => reading.abort());
  document.addEventListener("visibilitychange", read, { signal: page.signal });
  return {
    element,
    show(number) {
      task.value = number;
      open();
      element.scrollIntoView({ block: "nearest" });
    },
    // A task may have run again unseen. In an array that keeps changing, that is checked only now and then.
    notice(now) {
      const runs = now.rows.some((row) => row.host && (row.tasks || "1") === task.value);
      if (runs !== isRunning || (!runs && (!job.array || now.ended_at || position.attempt === null))) return read();
      if (runs || isDue) return;
      isDue = true;
      pause(4000).then(() => {
        isDue = false;
        if (!isRunning && !page.signal.aborted) read();
      });
    },
  };
}
