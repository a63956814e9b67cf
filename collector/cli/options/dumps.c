#include "collector/cli/options/dumps.h"

#include "collector/cli/options.h"
#include "proto/wire/path_match.h"

static const struct argp_option options[] = {
    {"tap", 't', "PATH[=FILE]", 0, "Keep this path's rows, and write them to FILE as CSV"},
    {0},
};

static error_t add_dump(struct argp_state *state, tl_dump_options *self, const char *text)
{
    const char *sign = strchrnul(text, '=');
    if (sign == text || (*sign && !sign[1]))
        argp_error(state, "--tap takes PATH or PATH=FILE, not '%s'", text);
    tl_dump *dump = &self->dumps[self->count++];
    dump->file = *sign ? tl_option_output(sign + 1) : NULL;
    if (!(dump->tap.path = tl_arena_copy(&self->shared.arena, text, (size_t)(sign - text))))
        return ENOMEM;
    if (dump->file && strcmp(dump->tap.path, TL_EVERY_PATH) == 0)
        argp_error(state, "a file takes the rows of one path, and * is every path");
    return 0;
}

static error_t share_options(struct argp_state *state, tl_dump_options *self)
{
    const Tapline__Tap *shared = &self->shared.tap;
    if (self->shared.given && self->count == 0)
        argp_error(state, "--%s is for a tap; add --tap PATH", self->shared.given);
    for (tl_dump *dump = self->dumps; dump < self->dumps + self->count; dump++) {
        char *path = dump->tap.path;
        dump->tap = *shared;
        dump->tap.path = path;
        dump->tap.n_mask = 0;
    }
    return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    tl_dump_options *self = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &self->shared;
        self->dumps = tl_arena_array(&self->shared.arena, (size_t)state->argc, sizeof(tl_dump));
        return self->dumps ? 0 : ENOMEM;
    case 't':
        return add_dump(state, self, text);
    case ARGP_KEY_END:
        return share_options(state, self);
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp tl_dump_options_argp = {
    options,
    parse_option,
    .children =
        (const struct argp_child[]){
            {&tl_tap_options_argp, 0, "For each tap (--mask covers every path):"}, {0}},
};

void tl_dump_options_free(tl_dump_options *self)
{
    tl_dumps_close(self->dumps, self->count);
    tl_tap_options_free(&self->shared);
}
