#include "collector/ingest/intake.h"

#include "collector/ingest/catalog.h"

void tl_intake_refuse(tl_intake *self, const char *reason)
{
    if (self->damaged++ == 0)
        tl_error_set(&self->complaint, "%s", reason);
}

int64_t tl_intake_task(tl_intake *self, uint64_t key)
{
    if (!self->task || self->task_key != key) {
        self->task_key = key;
        self->task = tl_catalog_row(self->store, TL_CATALOG_TASKS, self->run, key);
    }
    return self->task;
}

static void take_loss(tl_intake *self, const Tapline__Loss *loss)
{
    tl_store_run(
        self->store,
        "UPDATE runs SET lost_records = max(lost_records, ?), loss_reason = ? WHERE id = ?",
        tl_sql_int(loss->records), tl_sql_text_or_null(loss->reason), tl_sql_int(self->run));
}

void tl_intake_record(tl_intake *self, const Tapline__Record *record)
{
    switch (record->kind_case) {
    case TAPLINE__RECORD__KIND_EVENT:
        tl_event_batch_add(self->events, self->run, tl_intake_task(self, record->task), self->clock,
                           self->time, record->event);
        break;
    case TAPLINE__RECORD__KIND_RUN_BEGIN:
        tl_intake_run_begin(self, record->run_begin);
        break;
    case TAPLINE__RECORD__KIND_TASK_BEGIN:
        tl_intake_task_begin(self, record->task, record->task_begin);
        break;
    case TAPLINE__RECORD__KIND_END:
        tl_intake_end(self, record->task, record->end);
        break;
    case TAPLINE__RECORD__KIND_VALUE:
        tl_intake_value(self, record->task, record->value);
        break;
    case TAPLINE__RECORD__KIND_PATH:
        tl_intake_path(self, record->task, record->path);
        break;
    case TAPLINE__RECORD__KIND_SCHEMA:
        tl_intake_schema(self, record->schema);
        break;
    case TAPLINE__RECORD__KIND_TAP:
        tl_catalog_describe_tap(
            self->store, tl_catalog_tap(self->store, self->run, record->tap->key), record->tap);
        break;
    case TAPLINE__RECORD__KIND_ROWS:
        tl_intake_rows(self, record->rows);
        break;
    case TAPLINE__RECORD__KIND_COUNT:
        tl_intake_count(self, record->count, record->clock != 0);
        break;
    case TAPLINE__RECORD__KIND_HOLD:
        tl_intake_hold(self, record->hold);
        break;
    case TAPLINE__RECORD__KIND_ABANDONED_TAP:
        tl_store_run(self->store, "UPDATE taps SET removed = 1 WHERE run = ? AND key = ?",
                     tl_sql_int(self->run), tl_sql_int(record->abandoned_tap));
        break;
    case TAPLINE__RECORD__KIND_LOSS:
        take_loss(self, record->loss);
        break;
    case TAPLINE__RECORD__KIND_VANISHED:
        tl_intake_vanished(self, record);
        break;
    case TAPLINE__RECORD__KIND_DAMAGED:
        tl_intake_refuse(self, "part of the spool was damaged");
        break;
    default:
        tl_intake_refuse(self, "a record was of no kind that this collector knows");
    }
}
