/* A C job that records itself. Run it, then ask `tapline report orders`. To see its rows, first say
 * `tapline tap add --next orders priced`, and afterwards `tapline export orders priced`. */
#include <tapline.h>

int main(void)
{
    static const char *const items[] = {"bolt", "nut", "washer"};
    static const tapline_field fields[] = {
        {"id", TAPLINE_INT}, {"item", TAPLINE_TEXT}, {"price", TAPLINE_DOUBLE}};

    tapline_task *run = tapline_run("orders", NULL);
    tapline_parameter(run, "currency", "EUR");
    tapline_path *priced = tapline_path_open(run, "priced", fields, 3);
    for (int id = 1; id <= 100; id++)
        tapline_row(priced, (tapline_value[]){tapline_int(id), tapline_text(items[id % 3]),
                                              tapline_double(id * 0.25)});
    tapline_info(run, "priced %d orders", 100);
    tapline_end(run, TAPLINE_SUCCEEDED);
    return 0;
}
