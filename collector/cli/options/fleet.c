#include "collector/cli/options/fleet.h"

#include "collector/cli/command.h"

error_t tl_fleet_parse_rest(int key, const char *text, struct argp_state *state,
                            tl_listing_style *style, const char **word, const char **url)
{
    if (key != TL_FLEET_KEY)
        return tl_format_parse_rest(key, text, state, style, word);
    *url = text;
    return 0;
}

int tl_fleet_show(tl_fleet_answer *answer, const tl_listing_style *style, bool limited, int result,
                  tl_error *error)
{
    result = result ?: tl_format_table(style, &answer->table, answer->grid, error);
    if (result == 0 && answer->more && !limited)
        tl_say("these are the newest %zu; --all or --limit shows more", answer->table.rows);
    else if (result == 0 && !answer->more && answer->table.rows == 0)
        tl_say("nothing in the fleet matches");
    tl_fleet_answer_free(answer);
    return tl_exit_status(result, error);
}
