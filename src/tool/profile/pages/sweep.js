"use strict";
const {command, interrupted, results} = readData();
const longest = greatest(results.flatMap(result => result.seconds));

function chartRow(result) {
    const median = result.median_seconds;
    if (median === null) return [result.label, "", "–", "–", result.verdict];
    const drawn = bar(longest, [median, result.verdict === "slower" ? AMBER : BLUE]);
    for (const time of result.seconds)
        drawn.append(element("div", {className: "run", title: seconds(time), style: `left: ${percent(time, longest)}`}));
    const best = results[0].median_seconds;
    return [result.label, drawn, seconds(median), `+${percent(median - best, best)}`, result.verdict];
}

const failures = results.filter(result => result.failures).map(result =>
    warning(`${result.label}: ${result.failures} failed, the first with ${result.first_failure}`));

page(`Sweep of ${command.join(" ")}`,
    interrupted ? [warning("Interrupted: these are the runs that had finished.")] : [],
    [wide(section("Run time", note("A bar is the median, and each mark is a run."),
        table(["options", "", "median", "vs best", ""], results.map(chartRow)), failures))]);
