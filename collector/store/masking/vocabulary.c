#include "collector/store/masking/vocabulary.h"

#include <ctype.h>

enum { LONGEST = 48 };

/* Each has a space on either side. */
static const char words[] =
    " a abort aborted about access account add address after again all allocate allowed already "
    "an and another any are argument as at attribute authentication available bad batch be "
    "because been before beginning between big bool broken buffer busy but by byte bytes call "
    "callable can canceled cancelled cannot character check child cleanup close closed closing "
    "code codec column columns command compute condition connect connecting connection "
    "constraint conversion convert converted core could count create cursor data database date "
    "deadlock decimal decode denied derive detected device did directory disk division do does "
    "done double dumped duplicate during each empty encode encoding end ended error errors "
    "exceeded exception execute exist exists exit exited expected expired failed failure fatal "
    "fault field fields file files find finished first float for foreign format found from "
    "function give got has have header holds host if ignored illegal import in index input "
    "insert int integer internal into invalid is it its json key kill killed large last left "
    "length limit line lines list literal load loaded lock locked longer lookup lost malformed "
    "many match memory mismatch missing module more most must name named needs network never "
    "new no nor not null number numeric object occurred of on one only open operand operation "
    "or out output over overflow parse parsed past path peer permission permitted phase pipe "
    "port position prepare probe process query quote range reached read received recent record "
    "records redirected refused relation request required reset resolve resource retry retrying "
    "returned route row rows run segmentation server should signal since size skipped space "
    "start started status stopped string succeeded such supported syntax table task text than "
    "that the there this time timed timeout timestamp to too traceback transaction truncated "
    "type unable unavailable undefined unexpected unique unknown unreachable unsupported update "
    "user using valid validation value values variable violates violation waiting warning was "
    "were when where which while with without write written wrong wrote zero ";

static bool names_exception(const char *spaced)
{
    return isupper((uint8_t)spaced[1]) && !strpbrk(spaced, "0123456789") &&
           (strstr(spaced, "Error ") || strstr(spaced, "Exception ") || strstr(spaced, "Warning "));
}

bool tl_vocabulary_has(tl_span word, bool begins)
{
    char spaced[LONGEST + 3] = " ";
    if (word.size > LONGEST)
        return false;
    *(char *)mempcpy(spaced + 1, word.data, word.size) = ' ';
    if (names_exception(spaced))
        return true;
    for (size_t i = 1; begins && i <= word.size; i++)
        spaced[i] = (char)tolower((uint8_t)spaced[i]);
    return strstr(words, spaced);
}
