/* xml.h - an XML document as a tree in an arena, which remembers what of it has been read.
 *
 * Names have no prefix. An attribute is a node too, so that a setting is the same thing whether
 * SSIS stores it as an attribute or as an element. */
#ifndef TL_RUNTIME_LOAD_DTSX_XML_H
#define TL_RUNTIME_LOAD_DTSX_XML_H

#include "agent/runtime/model/node.h"

typedef struct tl_xml {
    tl_place place;
    const char *name;
    const char *text; /* never NULL; empty for an element that has children */
    struct tl_xml *parent, *attributes, *children, *next;
    bool read; /* by tl_xml_attribute or tl_xml_member */
} tl_xml;

/* Refuses a DTD, so no entity is ever expanded or fetched. `file` must outlive the tree. */
int tl_xml_parse(const char *file, tl_span text, tl_arena *arena, tl_xml **root, tl_error *error);

/* Returns the first node with this name among `node` and the siblings after it, or NULL. */
tl_xml *tl_xml_find(tl_xml *node, const char *name);

/* These take NULL for `self`, and give NULL where there is no such thing. */
tl_xml *tl_xml_child(const tl_xml *self, const char *name);
tl_xml *tl_xml_attribute(const tl_xml *self, const char *name);

/* The child that is called `name` and whose attribute `key` has this value. */
tl_xml *tl_xml_member(const tl_xml *self, const char *name, const char *key, const char *value);

/* An attribute's text, or "". */
const char *tl_xml_get(const tl_xml *self, const char *name);

/* The text of a node, or "". */
static inline const char *tl_xml_text(const tl_xml *self)
{
    return self ? self->text : "";
}

/* The first element of a collection, such as `Variables`, that is a child of `self`. */
static inline tl_xml *tl_xml_first(const tl_xml *self, const char *collection)
{
    const tl_xml *found = tl_xml_child(self, collection);
    return found ? found->children : NULL;
}

#define TL_XML_EACH(item, self, collection)                                                        \
    for (tl_xml * (item) = tl_xml_first(self, collection); (item); (item) = (item)->next)

/* Goes through the children of `self` that have this name. */
#define TL_XML_NAMED(item, self, name)                                                             \
    for (const tl_xml *(item) = tl_xml_child(self, name); (item);                                  \
         (item) = tl_xml_find((item)->next, name))

size_t tl_xml_count(const tl_xml *self, const char *collection);

/* The element after `at` in the document, or NULL if that is outside `top`. */
tl_xml *tl_xml_following(const tl_xml *at, const tl_xml *top);

/* SSIS spells truth as True, true, 1 and -1. */
bool tl_xml_is_true(const tl_xml *self);

/* 0 for no node, and for one that holds no number. */
long tl_xml_number(const tl_xml *self);

static inline bool tl_xml_get_flag(const tl_xml *self, const char *name)
{
    return tl_xml_is_true(tl_xml_attribute(self, name));
}

static inline long tl_xml_get_number(const tl_xml *self, const char *name)
{
    return tl_xml_number(tl_xml_attribute(self, name));
}

#endif
