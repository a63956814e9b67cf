#include "proto/wire/remote.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zmq.h>

#include "lazy/zmq.h"
#include "proto/base/file.h"
#include "proto/base/id.h"

bool tl_curve_key_parse(const char *text, size_t size, tl_curve_key *key)
{
    if (size != 2 * sizeof key->bytes)
        return false;
    for (size_t i = 0; i < sizeof key->bytes; i++, text += 2) {
        if (tl_hex_byte(text) < 0)
            return false;
        key->bytes[i] = (uint8_t)tl_hex_byte(text);
    }
    return true;
}

tl_curve_text tl_curve_key_text(const tl_curve_key *key)
{
    tl_curve_text text;
    for (size_t i = 0; i < sizeof key->bytes; i++)
        snprintf(text.text + 2 * i, 3, "%02x", key->bytes[i]);
    return text;
}

/* No message quotes the text, which may be nearly a private key. */
static int pair_from_text(const char *text, const char *source, tl_key_pair *pair, tl_error *error)
{
    char private_z85[41], public_z85[41];
    text += strspn(text, " \t\r\n");
    if (!tl_curve_key_parse(text, strcspn(text, " \t\r\n"), &pair->private_key))
        return tl_fail(error, -EINVAL,
                       "%s holds no key of 64 hexadecimal digits; `tapline keygen` makes one",
                       source);
    zmq_z85_encode(private_z85, pair->private_key.bytes, sizeof pair->private_key.bytes);
    if (zmq_curve_public(public_z85, private_z85) < 0)
        return tl_fail(error, -ENOTSUP, "this ZeroMQ was built without CURVE");
    zmq_z85_decode(pair->public_key.bytes, public_z85);
    return 0;
}

static int pair_from_file(const char *path, tl_key_pair *pair, tl_error *error)
{
    char text[256];
    int result = tl_read_start(path, text, sizeof text);
    if (result == 0)
        return pair_from_text(text, path, pair, error);
    tl_error_set_system(error, result, "cannot read the key %s", path);
    if (result == -ENOENT)
        tl_error_append(error, "; `tapline keygen` makes one");
    return result;
}

int tl_key_pair_load(const tl_home *home, tl_key_pair *pair, tl_error *error)
{
    const char *text = secure_getenv(TL_PRIVATE_KEY_VARIABLE),
               *file = secure_getenv(TL_KEY_FILE_VARIABLE);
    if (text && *text)
        return pair_from_text(text, TL_PRIVATE_KEY_VARIABLE, pair, error);
    return pair_from_file(file && *file ? file : tl_home_file(home, "key").text, pair, error);
}

/* Of two processes that try, one writes it. Returns -EEXIST to the other. */
static int write_once(const char *path, const char *text, tl_error *error)
{
    tl_output output = {0};
    int result = access(path, F_OK) == 0 ? -EEXIST : tl_output_open(&output, path, 0600, error);
    if (result == 0)
        result = tl_output_write(&output, text, strlen(text), error);
    output.durable = true;
    if (result == 0)
        result = tl_output_keep_new(&output, error);
    tl_output_close(&output);
    return result;
}

int tl_key_pair_keep(const char *path, tl_key_pair *pair, bool *made, tl_error *error)
{
    char public_z85[41], private_z85[41], line[sizeof(tl_curve_text) + 1];
    if (zmq_curve_keypair(public_z85, private_z85) < 0)
        return tl_fail(error, -ENOTSUP, "this ZeroMQ was built without CURVE");
    zmq_z85_decode(pair->private_key.bytes, private_z85);
    snprintf(line, sizeof line, "%s\n", tl_curve_key_text(&pair->private_key).text);
    int result = write_once(path, line, error);
    *made = result == 0;
    return result == 0 || result == -EEXIST ? pair_from_file(path, pair, error) : result;
}

int tl_address_parse(const char *text, tl_address *address, tl_error *error)
{
    const char *host = strncmp(text, "tcp://", 6) == 0 ? text + 6 : text;
    const char *colon = strrchr(host, ':');
    char *end = NULL;
    long port = colon && isdigit((unsigned char)colon[1]) ? strtol(colon + 1, &end, 10) : -1;
    if (colon == host || port < 0 || port > UINT16_MAX || *end || strpbrk(host, "/; \t\n") ||
        snprintf(address->text, sizeof address->text, "tcp://%s", host) >=
            (int)sizeof address->text)
        return tl_fail(error, -EINVAL, "'%s' is no address; write it as tcp://HOST:PORT", text);
    return 0;
}

int tl_destination_read(const tl_home *home, tl_destination *destination, tl_error *error)
{
    char text[512], *rest;
    tl_file_name file = tl_home_file(home, "destination");
    int result = tl_read_start(file.text, text, sizeof text);
    if (result == -ENOENT || result == -ENOTDIR)
        return -ENOENT;
    if (result < 0) {
        tl_error_set_system(error, result, "cannot read %s", file.text);
        return result;
    }
    const char *address = strtok_r(text, " \n", &rest), *key = strtok_r(NULL, " \n", &rest);
    const char *shipper = strtok_r(NULL, " \n", &rest);
    if (!shipper || tl_address_parse(address, &destination->address, NULL) < 0 ||
        !tl_curve_key_parse(key, strlen(key), &destination->collector))
        return tl_fail(error, -EINVAL, "%s cannot be read; `tapline ship --forget` removes it",
                       file.text);
    destination->shipper = strtoull(shipper, NULL, 16);
    return 0;
}

int tl_home_check_local(const tl_home *home, tl_error *error)
{
    tl_destination destination;
    if (tl_destination_read(home, &destination, NULL) < 0)
        return 0;
    return tl_fail(error, -EREMOTE, "%s ships its runs to %s, so that is where to ask", home->path,
                   destination.address.text);
}

int tl_destination_record(const tl_home *home, tl_destination *destination, tl_error *error)
{
    int result = tl_home_create(home, error);
    if (result < 0)
        return result;
    if (access(tl_home_file(home, "store.db").text, F_OK) == 0)
        return tl_fail(error, -EEXIST,
                       "%s keeps its runs in a store of its own; set TAPLINE_HOME to another "
                       "folder for those that are to be shipped",
                       home->path);
    char line[512];
    snprintf(line, sizeof line, "%s %s %" PRIx64 "\n", destination->address.text,
             tl_curve_key_text(&destination->collector).text, tl_key_new());
    result = write_once(tl_home_file(home, "destination").text, line, error);
    tl_destination recorded;
    if (result == 0 || result == -EEXIST)
        result = tl_destination_read(home, &recorded, error);
    if (result < 0)
        return result;
    if (strcmp(recorded.address.text, destination->address.text) != 0 ||
        memcmp(&recorded.collector, &destination->collector, sizeof recorded.collector) != 0)
        return tl_fail(error, -EEXIST,
                       "%s already ships to %s, whose key is %s; `tapline ship --forget` ends that",
                       home->path, recorded.address.text,
                       tl_curve_key_text(&recorded.collector).text);
    *destination = recorded;
    return 0;
}
