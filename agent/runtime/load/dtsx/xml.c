#include "agent/runtime/load/dtsx/xml.h"

#include <libxml/parser.h>

#include <stdlib.h>

#include "lazy/xml2.h"
#include "proto/base/names.h"

/* ---- Parsing ---- */

enum { ATTRIBUTES_MAX = 1000, FIELDS_OF_ATTRIBUTE = 5, FIELDS_OF_NAMESPACE = 2 };

typedef struct {
    const char *file;
    tl_span unread;
    tl_arena *arena;
    xmlParserCtxt *parser;
    tl_xml *root, *open;
    tl_xml **link;  /* where the next element goes */
    tl_buffer text; /* since the last tag */
    int result;
    tl_error *error;
} reader;

static tl_place current_place(const reader *self)
{
    return (tl_place){self->file, (size_t)self->parser->input->line};
}

static void stop_parsing(reader *self, int result)
{
    self->result = result;
    xmlStopParser(self->parser);
}

static int refuse_attributes(const reader *self)
{
    return tl_refuse(current_place(self), self->error, "an XML element has at most %d attributes",
                     ATTRIBUTES_MAX);
}

/* libxml2 compares each attribute of an element with every other before it hands any over. So it is
 * given the text in pieces, and no more once it has made room for too many, which it does by
 * doubling. */
static int feed(void *context, char *out, int most)
{
    reader *self = context;
    const xmlParserCtxt *parser = self->parser;
    if (self->result == 0 && parser &&
        (parser->maxatts > 4 * FIELDS_OF_ATTRIBUTE * ATTRIBUTES_MAX ||
         parser->nsNr > 4 * FIELDS_OF_NAMESPACE * ATTRIBUTES_MAX))
        self->result = refuse_attributes(self);
    tl_span piece = tl_span_first(self->unread, self->result ? 0 : (size_t)most);
    memcpy(out, piece.data, piece.size);
    self->unread = tl_span_after(self->unread, piece.size);
    return (int)piece.size;
}

static tl_xml *add_node(reader *self, tl_xml **link, const xmlChar *name, tl_span text)
{
    tl_xml *node = tl_arena_take(self->arena, sizeof *node);
    if (node)
        *node = (tl_xml){current_place(self), tl_arena_text(self->arena, (const char *)name),
                         tl_arena_copy(self->arena, text.data, text.size), self->open};
    if (node && node->name && node->text)
        return *link = node;
    stop_parsing(self, tl_fail_memory(self->error));
    return NULL;
}

static void begin_element(void *context, const xmlChar *name,
                          __attribute__((unused)) const xmlChar *prefix,
                          __attribute__((unused)) const xmlChar *uri, int namespace_count,
                          __attribute__((unused)) const xmlChar **namespaces, int count,
                          __attribute__((unused)) int defaulted, const xmlChar **attributes)
{
    enum { NAME, VALUE = 3, VALUE_END };
    reader *self = context;
    if (count + namespace_count > ATTRIBUTES_MAX) {
        stop_parsing(self, refuse_attributes(self));
        return;
    }
    tl_xml *element = add_node(self, self->link, name, tl_span_of(""));
    if (!element)
        return;
    self->open = element;
    self->link = &element->children;
    tl_buffer_clear(&self->text);
    for (tl_xml **link = &element->attributes; count--; attributes += FIELDS_OF_ATTRIBUTE) {
        tl_span value = {(const char *)attributes[VALUE],
                         (size_t)(attributes[VALUE_END] - attributes[VALUE])};
        if (!add_node(self, link, attributes[NAME], value))
            return;
        link = &(*link)->next;
    }
}

static void end_element(void *context, __attribute__((unused)) const xmlChar *name,
                        __attribute__((unused)) const xmlChar *prefix,
                        __attribute__((unused)) const xmlChar *uri)
{
    reader *self = context;
    tl_xml *element = self->open;
    if (!element->children)
        element->text = tl_arena_text(self->arena, tl_buffer_text(&self->text));
    if (!element->text || self->text.failed)
        stop_parsing(self, tl_fail_memory(self->error));
    self->open = element->parent;
    self->link = &element->next;
}

static void add_text(void *context, const xmlChar *text, int size)
{
    tl_buffer_add(&((reader *)context)->text, text, (size_t)size);
}

static void refuse_dtd(void *context, __attribute__((unused)) const xmlChar *name,
                       __attribute__((unused)) const xmlChar *public_id,
                       __attribute__((unused)) const xmlChar *system_id)
{
    reader *self = context;
    stop_parsing(self,
                 tl_refuse(current_place(self), self->error,
                           "SSIS writes no DOCTYPE, and entities are not expanded; take it out"));
}

/* Without a handler, libxml2 prints. */
static void keep_quiet(__attribute__((unused)) void *context,
                       __attribute__((unused)) xmlError *cause)
{
}

static int explain(const reader *self)
{
    const xmlError *cause = xmlCtxtGetLastError(self->parser);
    const char *text = cause && cause->message ? cause->message : "it is empty";
    return tl_refuse(((tl_place){self->file, cause ? (size_t)cause->line : 1}), self->error,
                     "this is not well-formed XML: %.*s", (int)strcspn(text, "\n"), text);
}

/* A package, a manifest or any other file of a project that is encrypted as a whole. */
static int check_clear(const tl_xml *root, tl_error *error)
{
    if (strcmp(root->name, "EncryptedData") != 0)
        return 0;
    return tl_refuse(root->place, error,
                     "this file is encrypted (ProtectionLevel EncryptAllWithPassword or "
                     "EncryptAllWithUserKey); save it again with DontSaveSensitive");
}

int tl_xml_parse(const char *file, tl_span text, tl_arena *arena, tl_xml **root, tl_error *error)
{
    if (text.size == 0)
        return tl_fail(error, -EINVAL, "%s is empty", file);
    reader self = {file, text, arena, .link = &self.root, .error = error};
    self.parser = xmlCreateIOParserCtxt(NULL, NULL, feed, NULL, &self, XML_CHAR_ENCODING_NONE);
    if (!self.parser)
        return tl_fail_memory(error);
    /* With no DTD, the only entities to replace are XML's own five. */
    xmlCtxtUseOptions(self.parser, XML_PARSE_NONET | XML_PARSE_NOENT);
    *self.parser->sax = (xmlSAXHandler){
        .initialized = XML_SAX2_MAGIC,
        .internalSubset = refuse_dtd,
        .startElementNs = begin_element,
        .endElementNs = end_element,
        .characters = add_text,
        .ignorableWhitespace = add_text,
        .serror = keep_quiet,
    };
    self.parser->userData = &self;
    xmlParseDocument(self.parser);
    if (self.result == 0 && (!self.parser->wellFormed || !self.root || self.open))
        self.result = explain(&self);
    if (self.result == 0)
        self.result = check_clear(self.root, error);
    xmlFreeParserCtxt(self.parser);
    tl_buffer_free(&self.text);
    if (self.result == 0)
        *root = self.root;
    return self.result;
}

/* ---- Looking ---- */

tl_xml *tl_xml_find(tl_xml *node, const char *name)
{
    while (node && strcmp(node->name, name) != 0)
        node = node->next;
    return node;
}

tl_xml *tl_xml_child(const tl_xml *self, const char *name)
{
    return self ? tl_xml_find(self->children, name) : NULL;
}

tl_xml *tl_xml_attribute(const tl_xml *self, const char *name)
{
    tl_xml *found = self ? tl_xml_find(self->attributes, name) : NULL;
    if (found)
        found->read = true;
    return found;
}

const char *tl_xml_get(const tl_xml *self, const char *name)
{
    return tl_xml_text(tl_xml_attribute(self, name));
}

tl_xml *tl_xml_member(const tl_xml *self, const char *name, const char *key, const char *value)
{
    tl_xml *found = tl_xml_child(self, name);
    while (found && strcmp(tl_xml_get(found, key), value) != 0)
        found = tl_xml_find(found->next, name);
    if (found)
        found->read = true;
    return found;
}

size_t tl_xml_count(const tl_xml *self, const char *collection)
{
    size_t count = 0;
    TL_XML_EACH (item, self, collection)
        count++;
    return count;
}

tl_xml *tl_xml_following(const tl_xml *at, const tl_xml *top)
{
    if (at->children)
        return at->children;
    while (at != top && !at->next)
        at = at->parent;
    return at == top ? NULL : at->next;
}

long tl_xml_number(const tl_xml *self)
{
    return strtol(tl_xml_text(self), NULL, 10);
}

bool tl_xml_is_true(const tl_xml *self)
{
    return tl_name_equal(tl_xml_text(self), "true") || tl_xml_number(self) != 0;
}
