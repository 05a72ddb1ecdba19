import { call, session } from "./api.js";
import { Pager, button, confirmed, empty, field, fill, h, meter, select, state, table } from "./dom.js";
import { bytes, count } from "./format.js";

function condition(host) {
  const [kind, words, reason] = !host.connected
    ? [host.donor ? "waiting" : "failed", "away"]
    : host.fault
      ? ["failed", "set aside", host.fault]
      : host.drained
        ? ["held", host.tasks > 0 ? "draining" : "drained", host.drained.replace(/^drained /, "")]
        : host.held_back
          ? ["waiting", "held back", host.held_back]
          : host.alarms.length > 0
            ? ["held", "overloaded", host.alarms.join("; ")]
            : host.tasks > 0
              ? ["running", "working"]
              : ["succeeded", "ready"];
  const note = [reason, host.maintenance].filter(Boolean).join("; ");
  return [state(kind, words), note && h("div.faint.small.clipped", { title: note }, note)];
}

function action(host, reload) {
  const send = (verb, body) =>
    call(`hosts/${encodeURIComponent(host.name)}/${verb}`, { method: "POST", body }).then(reload);
  const drain = async () => {
    const reason = h("input", { name: "reason" });
    if (
      await confirmed(
        `Drain ${host.name}?`,
        "Drain",
        h("p", "It finishes its tasks, and starts no more."),
        field("Reason", "shown to users", reason),
      )
    ) {
      await send("drain", { reason: reason.value });
    }
  };
  return (
    session.operator &&
    !session.read_only &&
    (host.drained ? button("Resume", () => send("resume")) : button("Drain", drain))
  );
}

const hostTable = (hosts, reload) =>
  table(
    [
      [
        "Host",
        (host) => [
          host.name,
          h("div.faint.small.clipped", [host.donor && "donor", ...host.groups].filter(Boolean).join(", ")),
        ],
      ],
      ["State", condition],
      [
        "Slots",
        (host) => [
          meter([["running", host.used_slots]], host.slots),
          `${count(host.used_slots)} of ${count(host.slots)}`,
        ],
        "roomy",
      ],
      ["Load", (host) => host.load !== null && host.load.toFixed(1), "number.roomy"],
      [
        "Memory",
        (host) => [host.memory_used_bytes !== null && `${bytes(host.memory_used_bytes)} of `, bytes(host.memory_bytes)],
        "number.roomy",
      ],
      ["Tasks run", (host) => count(host.attempts), "number.roomy"],
      [
        "Slot hours",
        (host) => host.slot_hours.toLocaleString(undefined, { minimumFractionDigits: 1, maximumFractionDigits: 1 }),
        "number.roomy",
      ],
      ["", (host) => action(host, reload), "number"],
    ],
    hosts,
    (host) => host.name,
  );

export function hostsPage(page) {
  const list = h("div.stack");
  const pager = new Pager(() => reload());
  const search = h("input", {
    type: "search",
    placeholder: "Search by name or group",
    "aria-label": "Search",
    oninput: () => pager.reset(),
  });
  const kind = select(
    "Kind",
    [
      ["all", "All hosts"],
      ["member", "Members"],
      ["donor", "Donors"],
    ],
    () => pager.reset(),
  );
  page.show(
    "Hosts",
    h("h1", "Hosts and donors"),
    h("section.card", h("div.bar", search, kind), list),
    h(
      "p.faint.small",
      "To add a host, run ",
      h("code", "nightjar invite"),
      ", or for a desktop ",
      h("code", "nightjar invite --donor"),
      ".",
    ),
  );
  const reload = page.live(
    async () => {
      const { hosts, next } = await page.get("hosts", {
        q: search.value.trim(),
        kind: kind.value,
        cursor: pager.cursor,
      });
      fill(list, hosts.length > 0 ? hostTable(hosts, reload) : empty("No host matches."), pager.controls(next));
    },
    () => true,
    2000,
  );
}
