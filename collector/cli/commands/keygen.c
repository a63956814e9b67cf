#include <stdio.h>
#include <stdlib.h>

#include "collector/cli/options.h"
#include "proto/wire/remote.h"

static const struct argp argp = {
    NULL, NULL, "[FILE]",
    "Print this host's public key, first making a private one if it has none. With FILE, do so for "
    "a key kept there, such as one to hand to containers.\v"
    "Example:\n  tapline keygen"};

static int keep_key(const char *path, tl_error *error)
{
    tl_key_pair keys;
    bool made;
    int result = tl_key_pair_keep(path, &keys, &made, error);
    if (result < 0)
        return result;
    if (made)
        tl_say("the private key is in %s; this is the public one:", path);
    puts(tl_curve_key_text(&keys.public_key).text);
    return 0;
}

/* The key that the others must be told of is the one that shipping will use. */
static int keep_own_key(tl_error *error)
{
    tl_home home;
    tl_key_pair keys;
    const char *text = getenv(TL_PRIVATE_KEY_VARIABLE), *file = getenv(TL_KEY_FILE_VARIABLE);
    int result = tl_home_find(&home, error);
    if (result == 0 && text && *text) {
        if ((result = tl_key_pair_load(&home, &keys, error)) == 0)
            puts(tl_curve_key_text(&keys.public_key).text);
        return result;
    }
    if (file && *file)
        return keep_key(file, error);
    return result ?: tl_home_create(&home, error) ?: keep_key(tl_home_file(&home, "key").text, error);
}

static int command_main(tl_params *params)
{
    const char *file = tl_option_word(params, 0, NULL);
    tl_options_end(params);

    tl_error error;
    return tl_exit_status(file ? keep_key(file, &error) : keep_own_key(&error), &error);
}

const tl_command tl_command_keygen = {"keygen", "Make this host's key, and print its public half",
                                      TL_GROUP_OPERATING, &argp, command_main};
