#include "collector/answers/runs/verdict_notes.h"

#include "collector/answers/notes.h"
#include "collector/answers/runs/findings.h"
#include "collector/answers/runs/runs.h"
#include "collector/answers/verdict/finding.h"

void tl_note_verdict(tl_table *notes, const tl_value *run)
{
    const char *verdict = run[TL_RUN_VERDICT].text.data;
    long long count = run[TL_RUN_BASELINE_RUNS].integer;
    if (strcmp(verdict, "pending") == 0)
        tl_note(notes, "info", "the run has yet to be judged");
    else if (strcmp(verdict, "too few runs") == 0)
        tl_note(
            notes, "info",
            "there are too few runs to judge it: that takes %d earlier good ones, and it had %lld",
            TL_VERDICT_RUNS_NEEDED, count);
    else if (strcmp(verdict, "usual") == 0)
        tl_note(notes, "info", "nothing is unusual, compared with %lld earlier runs", count);
    else if (strcmp(verdict, "unusual") == 0 && count < TL_VERDICT_RUNS_NEEDED)
        tl_note(notes, "info",
                "only its checks and files judged the run; `tapline why %lld` says more",
                (long long)run[TL_RUN_ID].integer);
    else if (strcmp(verdict, "unusual") == 0)
        tl_note(notes, "info",
                "the run was compared with %lld earlier ones; `tapline why %lld` says more", count,
                (long long)run[TL_RUN_ID].integer);
}

void tl_note_mark(tl_table *notes, const tl_value *run)
{
    if (!run[TL_RUN_MARK].null)
        tl_note(notes, "info", "the run is marked %s", run[TL_RUN_MARK].text.data);
}

void tl_note_findings(tl_table *notes, tl_store *store, int64_t run)
{
    tl_table findings = {&tl_finding_schema};
    tl_findings_read(store, run, &findings);
    for (size_t i = 0; i < findings.rows; i++) {
        const tl_value *finding = tl_table_row(&findings, i);
        tl_note(notes, "warning", "unusual%s%s: %s", finding[TL_UNUSUAL_PATH].null ? "" : " on ",
                finding[TL_UNUSUAL_PATH].text.data, finding[TL_UNUSUAL_MESSAGE].text.data);
    }
    notes->cells.failed |= findings.cells.failed;
    tl_table_free(&findings);
}
