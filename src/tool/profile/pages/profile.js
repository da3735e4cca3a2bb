"use strict";
const {command, exit_status, machine, ranks, traffic, message_sizes, bytes_by_locality} = readData();
const LOCALITIES = {
    same_l3: [BLUE, "same L3"],
    same_node: [AMBER, "same node"],
    cross_node: [RED, "across nodes"],
    unknown: [GREY, "not known"],
};

function locality(a, b) {
    if (a.numa === null || b.numa === null) return "unknown";
    if (a.numa !== b.numa) return "cross_node";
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

function timeByRank() {
    const longest = greatest(ranks.map(r => Math.max(r.seconds, r.mpi_seconds)));
    return section("Time by rank",
        note(key(BLUE, "computing"), key(AMBER, "working in MPI"), key(RED, "waiting in MPI")),
        table(["rank", "", "total", "in MPI", "waiting"], ranks.map(r => [
            r.rank,
            bar(longest, [r.compute_seconds, BLUE], [r.mpi_seconds - r.wait_seconds, AMBER], [r.wait_seconds, RED]),
            seconds(r.seconds), percent(r.mpi_seconds, r.seconds), percent(r.wait_seconds, r.seconds)])));
}

function callTable(chosen) {
    const calls = groupBy(chosen.flatMap(r => r.calls), "name").map(([name, each]) => {
        const total = member => sum(each.map(call => call[member]));
        return {name, count: total("count"), time: total("seconds"), wait: total("wait_seconds")};
    }).sort((a, b) => b.time - a.time);
    return table(["call", "", "count", "time", "waiting"], calls.map(c => [
        c.name, bar(calls[0].time, [c.time - c.wait, AMBER], [c.wait, RED]),
        c.count.toLocaleString("en"), seconds(c.time), percent(c.wait, c.time)]));
}

function timeByCall() {
    const holder = element("div", {}, callTable(ranks));
    const choice = element("select", {ariaLabel: "ranks"}, element("option", {}, "all ranks"),
        ranks.map(r => element("option", {}, `rank ${r.rank}`)));
    choice.onchange = () =>
        holder.replaceChildren(callTable(choice.selectedIndex ? [ranks[choice.selectedIndex - 1]] : ranks));
    return section("Time by call", choice, holder);
}

function heatMap() {
    const size = ranks.length, most = greatest(traffic.map(pair => pair.bytes));
    const canvas = element("canvas", {width: size, height: size}), pen = canvas.getContext("2d");
    const pairs = new Map(traffic.map(pair => [pair.from * size + pair.to, pair]));
    for (const pair of traffic) {
        pen.globalAlpha = 0.15 + 0.85 * Math.sqrt(pair.bytes / (most || 1));
        pen.fillStyle = LOCALITIES[locality(ranks[pair.from], ranks[pair.to])][0];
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
    const total = sum(Object.values(bytes_by_locality));
    const keys = Object.entries(bytes_by_locality).filter(([name, amount]) => amount || name !== "unknown")
        .flatMap(([name, amount]) => key(LOCALITIES[name][0], `${LOCALITIES[name][1]} ${percent(amount, total)}`));
    const axis = className => element("div", {className}, element("span", {}, 0), element("span", {}, size - 1));
    const map = element("div", {className: "map"}, element("div", {}), axis("across"), axis("down"), canvas);
    return section(`Traffic: ${bytes(total)}`, note(keys), map, caption, pointed);
}

function messageSizes() {
    const most = greatest(message_sizes.map(size => size.messages));
    return section("Message sizes", table(["up to", "", "messages", "data"], message_sizes.map(size => [
        bytes(size.up_to_bytes), bar(most, [size.messages, BLUE]), size.messages.toLocaleString("en"),
        bytes(size.bytes)])));
}

// On a simulated machine, that is the first CPU that the plan gave it, if it was bound at all.
function mainCpu(rank) {
    if (machine.simulated) return rank.numa === null ? null : parseInt(rank.allowed_cpus);
    return rank.ran_on.reduce((a, b) => b.seconds > a.seconds ? b : a, {cpu: null, seconds: 0}).cpu;
}

function topology() {
    const homes = ranks.map(mainCpu);
    const core = cpus => element("div", {className: "box core"}, cpus.map(c => c.cpu).join(","),
        element("b", {}, ranks.filter(r => cpus.some(c => c.cpu === homes[r.rank])).map(r => r.rank).join(" ") || "·"));
    const boxes = (cpus, [level, ...lower]) => element("div", {className: "boxes"},
        groupBy(cpus, level).map(([index, within]) => {
            if (level === "core") return core(within);
            if (index === null) return boxes(within, lower);
            return element("div", {className: `box ${level}`}, `${level} ${index}`, boxes(within, lower));
        }));
    return wide(section("Topology",
        note("Each core shows its CPUs and, in bold, the ranks ",
            machine.simulated ? "whose planned CPUs start there." : "that ran there the most."),
        boxes(machine.cpus, ["package", "numa", "l3", "core"])));
}

function ranOn(rank) {
    const total = sum(rank.ran_on.map(on => on.seconds));
    const busiest = rank.ran_on.slice().sort((a, b) => b.seconds - a.seconds).slice(0, 4);
    const others = rank.ran_on.length - busiest.length;
    return busiest.map(on => `${on.cpu} (${percent(on.seconds, total)})`).join(", ") + (others ? `, ${others} more` : "");
}

function placement() {
    const pages = (rank, member) => rank.pages.filter(on => on[member])
        .map(on => `${bytes(on[member])} on ${on.numa}`).join(", ") || "–";
    return wide(section("Where ranks ran, and where their pages are",
        table(["rank", "allowed CPUs", "node", "L3", "ran on CPUs", "own memory by node", "shared memory by node"],
            ranks.map(r => [r.rank, r.allowed_cpus, r.numa ?? "–", r.l3 ?? "–", ranOn(r),
                pages(r, "own_bytes"), pages(r, "shared_bytes")]))));
}

function summary() {
    const total = member => sum(ranks.map(r => r[member])), unfinished = ranks.filter(r => !r.finalized).length;
    const count = number => `${number} rank${number === 1 ? "" : "s"}`;
    const share = member => percent(total(member), total("seconds"));
    return [
        note(`${count(ranks.length)}, ${seconds(greatest(ranks.map(r => r.seconds)))}: `,
            `${share("mpi_seconds")} of the time in MPI, and ${share("wait_seconds")} waiting.`),
        machine.simulated && note("The machine is simulated: places are as planned, but times, CPUs run on and pages are the real machine's."),
        (exit_status || unfinished) && warning(`The job ended with status ${exit_status}, and ${count(unfinished)} did not finalize.`),
    ].filter(Boolean);
}

page(`Profile of ${command.join(" ")}`, summary(),
    [timeByRank(), heatMap(), timeByCall(), messageSizes(), topology(), placement()]);
