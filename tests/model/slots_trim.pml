/* A member publishes in its region in three runs, another reads each payload, and the trimming
 * thread clears the region whenever it may. Every access is to one word with acquire and release,
 * so there are no store buffers.
 *
 * Mirrors slots_trim_mark, is_idle and trim_slots in coll/slots_trim.c.
 *
 * Holds: the reader finds every payload as it was written. */

#define RUNS 3
#define CLEAN 0
#define CLEARING 255

byte mark, serving = 1, flag, own_finished, reader_finished;
byte region[RUNS + 1];

active proctype writer()
{
    byte run_number;
    for (run_number : 1 .. RUNS) {
#ifdef FAULT_MARKS_WHILE_CLEARING
        mark = run_number;
#else
        d_step { mark != CLEARING; mark = run_number }
#endif
        region[run_number] = run_number;
        flag = run_number;
        own_finished = run_number;
        serving = run_number + 1
    }
}

active proctype reader()
{
    byte step;
    for (step : 1 .. RUNS) {
        flag >= step;
        assert(region[step] == step);
        reader_finished = step
    }
}

#ifdef FAULT_RUN_MAY_BE_UNDER_WAY
#define has_ended true
#else
#define has_ended (serving != loaded)
#endif

#ifdef FAULT_READERS_NOT_AWAITED
#define all_finished true
#else
#define all_finished (reader_finished >= seen_step)
#endif

active proctype trimmer()
{
    byte loaded, seen_mark, seen_step;
end:
    do
    :: d_step { mark != CLEAN; loaded = mark }
        if
        :: loaded != seen_mark ->
            seen_mark = (has_ended -> loaded : CLEAN);
            seen_step = own_finished
        :: loaded == seen_mark && all_finished ->
            if
            :: d_step { mark == loaded; mark = CLEARING }
                d_step { region[1] = 0; region[2] = 0; region[3] = 0; seen_mark = CLEAN }
                mark = CLEAN
            :: mark != loaded
            fi
        :: else
        fi
    od
}
