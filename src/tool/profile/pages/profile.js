"use strict";
// The earliest profiles lack the members that have defaults here.
const {command, findings, machine = {cpus: []}, ranks, traffic = [], message_sizes = [], bytes_by_distance,
    sites = [], communicators = [], shared_cores = []} = readData();
const MANY_RANKS = 32, MOST_ROWS = 200;
const DISTANCES = {
    same_l3: [BLUE, "within an L3"],
    same_node: [AMBER, "across L3s"],
    same_package: [RED, "across nodes"],
    cross_package: [PURPLE, "across packages"],
    unknown: [GREY, "not known"],
};
const whole = number => number.toLocaleString("en");
const rankAxis = className => element("div", {className}, element("span", {}, 0), element("span", {}, ranks.length - 1));

function distance(a, b) {
    if (a.package !== null && b.package !== null && a.package !== b.package) return "cross_package";
    if (a.numa === null || b.numa === null) return "unknown";
    if (a.numa !== b.numa) return "same_package";
    return a.l3 !== null && a.l3 === b.l3 ? "same_l3" : "same_node";
}

function groupBy(items, member) {
    const groups = new Map();
    for (const item of items) {
        if (!groups.has(item[member])) groups.set(item[member], []);
        groups.get(item[member]).push(item);
    }
    return [...groups];
}

// A column for each rank. `partsOf` gives its parts as [amount, colour], and `describe` its figures.
function columns(partsOf, describe) {
    const heights = ranks.map(r => sum(partsOf(r).map(([amount]) => amount))), most = greatest(heights);
    const pointed = note(`The tallest is ${seconds(most)}. Point at a rank for its figures.`);
    const column = r => element("div", {onmouseenter: () => { pointed.textContent = `Rank ${r.rank}: ${describe(r)}.`; }},
        partsOf(r).map(([amount, colour]) => element("div", {style: `height: ${percent(amount, most)}; background: ${colour}`})));
    return [element("div", {className: `columns ${ranks.length > MANY_RANKS ? "" : "few"}`}, ranks.map(column)),
        rankAxis("across"), pointed];
}

function timeByRank() {
    const keys = note(key(BLUE, "computing"), key(AMBER, "working in MPI"), key(RED, "waiting in MPI"));
    const partsOf = r => [[r.compute_seconds, BLUE], [r.mpi_seconds - r.wait_seconds, AMBER], [r.wait_seconds, RED]];
    if (ranks.length > MANY_RANKS)
        return wide(section("Time by rank", keys, columns(partsOf, r =>
            `${seconds(r.compute_seconds)} computing, ${seconds(r.mpi_seconds)} in MPI, ${seconds(r.wait_seconds)} of it waiting`)));
    const longest = greatest(ranks.map(r => Math.max(r.seconds, r.mpi_seconds)));
    return section("Time by rank", keys, table(["rank", "", "total", "in MPI", "waiting"], ranks.map(r => [
        r.rank, bar(longest, ...partsOf(r)),
        seconds(r.seconds), percent(r.mpi_seconds, r.seconds), percent(r.wait_seconds, r.seconds)])));
}

function lateRanks() {
    const title = "How long each rank kept others waiting", most = greatest(ranks.map(r => r.caused_wait_seconds));
    if (!most) return [];
    if (ranks.length > MANY_RANKS)
        return wide(section(title, columns(r => [[r.caused_wait_seconds, PURPLE]], r => seconds(r.caused_wait_seconds))));
    return section(title, note("A rank that waits as long itself may only pass a delay on."),
        table(["rank", "", "others", "itself"], ranks.map(r => [
            r.rank, bar(most, [r.caused_wait_seconds, PURPLE]), seconds(r.caused_wait_seconds), seconds(r.wait_seconds)])));
}

// The items are sorted, costliest first. `cellsOf` gives the cells before and after the figures.
function usageTable(items, [first, ...last], cellsOf) {
    return table([first, "", "time", "waiting", "calls", "data", ...last], items.slice(0, MOST_ROWS).map(item => {
        const [name, ...rest] = cellsOf(item), data = item.bytes || item.received_bytes;
        return [name, bar(items[0].seconds, [item.seconds - item.wait_seconds, AMBER], [item.wait_seconds, RED]),
            seconds(item.seconds), percent(item.wait_seconds, item.seconds), whole(item.count),
            data ? bytes(data) : "–", ...rest];
    }));
}

const cutNote = items => items.length > MOST_ROWS ? note(`These are the costliest ${MOST_ROWS} of ${whole(items.length)}.`) : [];

function siteByRank(site) {
    const positions = new Map(site.by_rank.rank.map((rank, i) => [rank, i]));
    const of = (r, member) => site.by_rank[member][positions.get(r.rank)] ?? 0;
    return [note(`${site.call} at ${site.place}, by rank. Choose a row above for another site.`),
        ...columns(r => [[of(r, "seconds") - of(r, "wait_seconds"), AMBER], [of(r, "wait_seconds"), RED]],
            r => `${whole(of(r, "count"))} calls, ${seconds(of(r, "seconds"))}, ${bytes(of(r, "bytes"))}`)];
}

function callSites() {
    if (!sites.length) return [];
    const late = site => site.late_ranks.filter(l => l.seconds >= 0.05 * site.seconds).slice(0, 3)
        .map(l => `${l.rank} (${seconds(l.seconds)})`).join(", ") || "–";
    const list = usageTable(sites, ["call site", "late ranks"], site => [`${site.call} at ${site.place}`, late(site)]);
    const rows = [...list.querySelectorAll("tr")].slice(1), holder = element("div", {});
    const choose = index => {
        rows.forEach((row, i) => row.classList.toggle("chosen", i === index));
        holder.replaceChildren(...siteByRank(sites[index]));
    };
    rows.forEach((row, i) => { row.onclick = () => choose(i); });
    list.classList.add("named", "choices");
    choose(0);
    return wide(section("Time by call site", list, cutNote(sites), holder));
}

function scopes() {
    if (!communicators.length) return [];
    const brief = list => element("span", {title: list}, list.length > 30 ? `${list.slice(0, 30)}…` : list);
    const list = usageTable(communicators, ["name", "kind", "ranks"], c => [c.name, c.kind, brief(c.ranks)]);
    list.classList.add("named");
    return wide(section("Time by communicator, window and file", list, cutNote(communicators)));
}

function callTable(chosen) {
    const calls = groupBy(chosen.flatMap(r => r.calls), "name").map(([name, each]) => ({name,
        ...Object.fromEntries(["count", "seconds", "wait_seconds", "bytes", "received_bytes"]
            .map(member => [member, sum(each.map(call => call[member] ?? 0))]))}));
    return usageTable(calls.sort((a, b) => b.seconds - a.seconds), ["function"], call => [call.name]);
}

function timeByCall() {
    const holder = element("div", {}, callTable(ranks));
    const choice = element("select", {ariaLabel: "ranks"}, element("option", {}, "all ranks"),
        ranks.map(r => element("option", {}, `rank ${r.rank}`)));
    choice.onchange = () =>
        holder.replaceChildren(callTable(choice.selectedIndex ? [ranks[choice.selectedIndex - 1]] : ranks));
    return section("Time by function", choice, holder);
}

function heatMap() {
    const size = ranks.length, most = greatest(traffic.map(pair => pair.bytes));
    const canvas = element("canvas", {width: size, height: size}), pen = canvas.getContext("2d");
    const pairs = new Map(traffic.map(pair => [pair.from * size + pair.to, pair]));
    for (const pair of traffic) {
        pen.globalAlpha = 0.15 + 0.85 * Math.sqrt(pair.bytes / (most || 1));
        pen.fillStyle = DISTANCES[distance(ranks[pair.from], ranks[pair.to])][0];
        pen.fillRect(pair.to, pair.from, 1, 1);
    }
    const caption = note(`Rows send and columns receive. The darkest is ${bytes(most)}.`);
    const pointed = note("Point at a cell for its figures.");
    canvas.onmousemove = event => {
        const rankAt = offset => Math.max(0, Math.min(size - 1, Math.floor(offset / canvas.clientWidth * size)));
        const from = rankAt(event.offsetY), to = rankAt(event.offsetX);
        const pair = pairs.get(from * size + to) ?? {bytes: 0, messages: 0};
        pointed.textContent = `Rank ${from} to rank ${to}: ${bytes(pair.bytes)} in ${pair.messages} messages.`;
    };
    const total = sum(Object.values(bytes_by_distance));
    const keys = Object.entries(bytes_by_distance).filter(([, amount]) => amount)
        .flatMap(([name, amount]) => key(DISTANCES[name][0], `${DISTANCES[name][1]} ${percent(amount, total)}`));
    const map = element("div", {className: `map ${size > MANY_RANKS ? "large" : ""}`},
        element("div", {}), rankAxis("across"), rankAxis("down"), canvas);
    return section(`Data from rank to rank: ${bytes(total)}`, note(keys), map, caption, pointed,
        note("Reductions and files have no one destination, and are not in this map."));
}

function messageSizes() {
    const most = greatest(message_sizes.map(size => size.messages));
    return section("Message sizes", table(["up to", "", "messages", "data"], message_sizes.map(size => [
        bytes(size.up_to_bytes), bar(most, [size.messages, BLUE]), whole(size.messages),
        bytes(size.bytes)])));
}

const mainCpu = ranOn => ranOn.reduce((a, b) => b.seconds > a.seconds ? b : a, ranOn[0] ?? {cpu: null}).cpu;

// On a simulated machine, that is the first CPU that the plan gave it, if it was bound at all.
function homeCpus(rank) {
    if (machine.simulated) return rank.numa === null ? [] : [parseInt(rank.allowed_cpus)];
    const busy = (rank.threads ?? []).filter(thread => sum(thread.ran_on.map(on => on.seconds)) > 0.02 * rank.seconds);
    return (busy.length ? busy : [rank]).map(each => mainCpu(each.ran_on));
}

function topology() {
    const homes = ranks.map(homeCpus);
    const core = cpus => {
        const here = ranks.filter((_, i) => cpus.some(c => homes[i].includes(c.cpu))).map(r => r.rank);
        const shared = shared_cores.find(each => each.core === cpus[0].core && each.core !== null);
        return element("div", {className: `box core ${shared ? "shared" : ""}`, title: here.join(" ")},
            cpus.map(c => c.cpu).join(","), element("b", {}, here.length > 12 ? `${here.length} ranks` : here.join(" ") || "·"));
    };
    const boxes = (cpus, [level, ...lower]) => element("div", {className: "boxes"},
        groupBy(cpus, level).map(([index, within]) => {
            if (level === "core") return core(within);
            if (index === null) return boxes(within, lower);
            return element("div", {className: `box ${level}`}, `${level} ${index}`, boxes(within, lower));
        }));
    return wide(section("Topology",
        note("Each core shows its CPUs and, in bold, the ranks ",
            machine.simulated ? "whose planned CPUs start there." : "with a thread that ran there the most. A red core was shared."),
        boxes(machine.cpus, ["package", "numa", "l3", "core"])));
}

function ranOn(stays) {
    const total = sum(stays.map(on => on.seconds));
    const busiest = stays.slice().sort((a, b) => b.seconds - a.seconds).slice(0, 4);
    const others = stays.length - busiest.length;
    return busiest.map(on => `${on.cpu} (${percent(on.seconds, total)})`).join(", ") + (others ? `, ${others} more` : "");
}

function threadsOf(rank) {
    if (!(rank.threads?.length > 1)) return ranOn(rank.ran_on);
    const total = (thread, member) => seconds(sum(thread.ran_on.map(on => on[member])));
    return element("details", {}, element("summary", {}, `${rank.threads.length} threads`), rank.threads.map(thread =>
        element("div", {}, `${thread.name} ${thread.id}: ${ranOn(thread.ran_on)}; `,
            `ran ${total(thread, "seconds")}, queued ${total(thread, "queued_seconds")}`)));
}

function placement() {
    const pages = (rank, member) => rank.pages.filter(on => on[member])
        .map(on => `${bytes(on[member])} on ${on.numa}`).join(", ") || "–";
    return wide(section("Where ranks ran, and where their pages are",
        table(["rank", "allowed CPUs", "package", "node", "L3", "ran on CPUs", "own memory by node", "shared memory by node"],
            ranks.map(r => [r.rank, r.allowed_cpus, r.package ?? "–", r.numa ?? "–", r.l3 ?? "–", threadsOf(r),
                pages(r, "own_bytes"), pages(r, "shared_bytes")]))));
}

const summary = element("dl", {className: "findings"}, findings.flatMap(({topic, text, is_warning}) =>
    [element("dt", {}, topic), element("dd", {className: is_warning ? "warning" : ""}, text)]));

page(`Profile of ${command.join(" ")}`, [summary], [timeByRank(), lateRanks(), callSites(), scopes(), heatMap(),
    element("div", {}, timeByCall(), messageSizes()), topology(), placement()].flat());
