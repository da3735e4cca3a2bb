"use strict";
const {command, interrupted, metric, results} = readData();
const runsOf = result => metric ? result.metrics : result.seconds;
const medianOf = result => metric ? result.median_metric : result.median_seconds;
const show = metric ? value => String(+value.toPrecision(5)) : seconds;
const longest = greatest(results.flatMap(runsOf));

function chartRow(result) {
    const median = medianOf(result);
    if (median === null) return [result.label, "", "–", "–", result.verdict];
    const isBehind = ["slower", "worse", "dropped early"].includes(result.verdict);
    const drawn = bar(longest, [median, isBehind ? AMBER : BLUE]);
    for (const run of runsOf(result))
        drawn.append(element("div", {className: "run", title: show(run), style: `left: ${percent(run, longest)}`}));
    const best = medianOf(results[0]);
    const difference = `${median < best ? "" : "+"}${percent(median - best, Math.abs(best))}`;
    return [result.label, drawn, show(median), difference, result.verdict];
}

const title = metric ? `${metric.pattern} (${metric.higher_is_better ? "higher" : "lower"} is better)` : "Run time";
const failures = results.filter(result => result.failures).map(result =>
    warning(`${result.label}: ${result.failures} failed, the first with ${result.first_failure}`));

page(`Sweep of ${command.join(" ")}`,
    interrupted ? [warning("Interrupted: these are the runs that had finished.")] : [],
    [wide(section(title, note("A bar is the median, and each mark is a run."),
        table(["options", "", "median", "vs best", ""], results.map(chartRow)), failures))]);
