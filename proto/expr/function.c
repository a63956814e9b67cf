#include "proto/expr/function.h"

#include "proto/base/names.h"

static const tl_function *const families[] = {
    tl_logic_functions, tl_compare_functions, tl_arithmetic_functions,
    tl_math_functions,  tl_text_functions,    tl_date_functions,
};

const tl_function *tl_function_find(const char *name, tl_error *error)
{
    for (size_t i = 0; i < TL_COUNT(families); i++)
        for (const tl_function *function = families[i]; function->name; function++)
            if (tl_name_equal(function->name, name))
                return function;

    tl_nearest nearest = {.wanted = name};
    for (size_t i = 0; i < TL_COUNT(families); i++)
        for (const tl_function *function = families[i]; function->name; function++)
            if (*function->name >= 'A' && *function->name <= 'Z')
                tl_nearest_offer(&nearest, function->name);
    tl_nearest_explain(&nearest, "function", error);
    return NULL;
}
