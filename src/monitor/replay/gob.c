/* The wire format of gob: unsigned numbers, and everything that is built from them. */
#include "monitor/replay/gob.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "monitor/replay/recording.h"

#define DEPTH_LIMIT 32
#define LONGEST_NUMBER_BYTES 9

/* The types that every stream knows. */
enum {
    TYPE_BOOL = 1,
    TYPE_INT,
    TYPE_UINT,
    TYPE_FLOAT,
    TYPE_BYTES,
    TYPE_STRING,
    TYPE_COMPLEX,
    FIRST_DEFINED_TYPE = 64
};

/* The fields of a definition, of which it has one. */
enum {
    WIRE_ARRAY,
    WIRE_SLICE,
    WIRE_STRUCT,
    WIRE_MAP,
    WIRE_GOB_ENCODER,
    WIRE_BINARY_MARSHALER,
    WIRE_TEXT_MARSHALER,
    WIRE_KINDS
};

void gob_complain(struct gob *gob, const char *problem)
{
    if (!gob->problem)
        gob->problem = problem;
    gob->at = gob->end;
}

/* Under 128 it is one byte. Otherwise the first byte is minus the count of big-endian bytes. */
static uint64_t read_unsigned(struct gob *gob)
{
    if (gob->at < gob->end && *gob->at < 0x80)
        return *gob->at++;
    size_t count = gob->at < gob->end ? 256U - *gob->at++ : SIZE_MAX;
    if (count > sizeof(uint64_t) || count > (size_t)(gob->end - gob->at)) {
        gob_complain(gob, "a number is malformed");
        return 0;
    }
    uint64_t value = 0;
    while (count-- > 0)
        value = value << 8 | *gob->at++;
    return value;
}

static int64_t read_signed(struct gob *gob)
{
    uint64_t bits = read_unsigned(gob);
    return (int64_t)(bits & 1 ? ~(bits >> 1) : bits >> 1);
}

/* Every item takes a byte at least, which bounds all loops by the size of the message. */
static size_t read_length(struct gob *gob)
{
    uint64_t length = read_unsigned(gob);
    if (length > (uint64_t)(gob->end - gob->at))
        gob_complain(gob, "a length reaches past its record");
    return gob->problem ? 0 : (size_t)length;
}

static int checked_type(struct gob *gob, int64_t id)
{
    if (id <= 0 || id >= GOB_TYPE_LIMIT)
        gob_complain(gob, "a type's number is out of range");
    return gob->problem ? 0 : (int)id;
}

static bool step_field(struct gob *gob, size_t field_count, int *index)
{
    uint64_t step = read_unsigned(gob);
    if (step > field_count - (size_t)(*index + 1))
        gob_complain(gob, "a field is not one of its type");
    if (step == 0 || gob->problem)
        return false;
    *index += (int)step;
    return true;
}

const struct gob_field *gob_next_field(struct gob *gob, int type, int *index)
{
    const struct gob_type *known = &gob->types[type];
    if (known->kind != GOB_STRUCT)
        gob_complain(gob, "a structure was expected");
    return step_field(gob, known->field_count, index) ? &known->fields[*index] : NULL;
}

size_t gob_count(struct gob *gob, int type)
{
    if (gob->types[type].kind != GOB_LIST && gob->types[type].kind != GOB_MAP)
        gob_complain(gob, "a list was expected");
    return read_length(gob);
}

int64_t gob_integer(struct gob *gob, int type)
{
    if (type != TYPE_INT && type != TYPE_UINT)
        gob_complain(gob, "a whole number was expected");
    return type == TYPE_INT ? read_signed(gob) : (int64_t)read_unsigned(gob);
}

const unsigned char *gob_bytes(struct gob *gob, int type, size_t *length)
{
    if (type != TYPE_BYTES && type != TYPE_STRING && gob->types[type].kind != GOB_OPAQUE)
        gob_complain(gob, "a string was expected");
    *length = read_length(gob);
    gob->at += *length;
    return gob->at - *length;
}

void gob_text(struct gob *gob, int type, char *text, size_t size)
{
    size_t length;
    const unsigned char *bytes = gob_bytes(gob, type, &length);
    if (length >= size || memchr(bytes, '\0', length)) {
        gob_complain(gob, "a name is too long, or is not text");
        length = 0;
    }
    memcpy(text, bytes, length);
    text[length] = '\0';
}

static void skip_nested(struct gob *gob, int type, unsigned depth)
{
    const struct gob_type *known = &gob->types[type];
    size_t length;
    if (depth > DEPTH_LIMIT) {
        gob_complain(gob, "values are nested beyond the limit of 32");
    } else if (type >= TYPE_BOOL && type <= TYPE_FLOAT) {
        read_unsigned(gob);
    } else if (type == TYPE_COMPLEX) {
        read_unsigned(gob);
        read_unsigned(gob);
    } else if (known->kind == GOB_STRUCT) {
        int index = -1;
        for (const struct gob_field *field; (field = gob_next_field(gob, type, &index));)
            skip_nested(gob, field->type, depth + 1);
    } else if (known->kind == GOB_LIST || known->kind == GOB_MAP) {
        for (size_t left = read_length(gob); left > 0 && !gob->problem; left--) {
            if (known->kind == GOB_MAP)
                skip_nested(gob, known->key, depth + 1);
            skip_nested(gob, known->element, depth + 1);
        }
    } else if (type == TYPE_BYTES || type == TYPE_STRING || known->kind == GOB_OPAQUE) {
        gob_bytes(gob, type, &length);
    } else {
        gob_complain(gob, "a value is of a type that was never defined");
    }
}

void gob_skip(struct gob *gob, int type)
{
    skip_nested(gob, type, 0);
}

/* A name and a type's number: how a type and each of its fields introduce themselves. Names are
 * only compared with short ones, so a long one is cut. */
static struct gob_field read_named(struct gob *gob)
{
    struct gob_field named = {0};
    for (int index = -1; step_field(gob, 2, &index);) {
        size_t length;
        if (index == 1) {
            named.type = checked_type(gob, read_signed(gob));
        } else {
            const unsigned char *name = gob_bytes(gob, TYPE_STRING, &length);
            memcpy(named.name, name, length < GOB_NAME_BYTES ? length : GOB_NAME_BYTES - 1);
        }
    }
    return named;
}

static void read_struct_fields(struct gob *gob, struct gob_type *type)
{
    size_t count = read_length(gob);
    if (count > GOB_FIELD_LIMIT)
        gob_complain(gob, "a type has more fields than the limit of 256");
    while (count-- > 0 && !gob->problem)
        APPEND(type->fields, type->field_count, read_named(gob));
}

static void read_definition(struct gob *gob, struct gob_type *type)
{
    static const size_t part_counts[WIRE_KINDS] = {3, 2, 2, 3, 1, 1, 1};
    int wire = -1;
    if (type->kind != GOB_UNDEFINED || !step_field(gob, WIRE_KINDS, &wire)) {
        gob_complain(gob, "a type is defined twice, or as nothing");
        return;
    }
    type->kind = wire <= WIRE_SLICE    ? GOB_LIST
                 : wire == WIRE_STRUCT ? GOB_STRUCT
                 : wire == WIRE_MAP    ? GOB_MAP
                                       : GOB_OPAQUE;
    for (int part = -1; step_field(gob, part_counts[wire], &part);) {
        if (part == 0)
            memcpy(type->name, read_named(gob).name, sizeof type->name);
        else if (wire == WIRE_STRUCT)
            read_struct_fields(gob, type);
        else if (wire == WIRE_ARRAY && part == 2)
            read_signed(gob); /* its length, which each value repeats */
        else if (wire == WIRE_MAP && part == 1)
            type->key = checked_type(gob, read_signed(gob));
        else
            type->element = checked_type(gob, read_signed(gob));
    }
    if (read_unsigned(gob) != 0)
        gob_complain(gob, "a type is defined as two things");
}

int gob_check(struct gob *gob, struct error *err)
{
    if (gob->at != gob->end)
        gob_complain(gob, "a record is longer than its contents");
    if (!gob->problem)
        return 0;
    return error_set(err, ERR_INPUT,
                     "the PerfMonger data is damaged at byte %" PRIu64 ": %s; copy the file again",
                     gob->offset, gob->problem);
}

static int next_message(struct gob *gob, struct error *err)
{
    struct input *input = gob->input;
    input_consume(input, gob->message_bytes);
    gob->offset += gob->message_bytes;
    gob->message_bytes = 0;
    if (input_need(input, LONGEST_NUMBER_BYTES, err) < 0)
        return -1;
    gob->torn = input->window.size > 0 || input->cut_short;
    gob->at = (const unsigned char *)input->window.data;
    gob->end = gob->at + input->window.size;
    uint64_t length = read_unsigned(gob);
    if (gob->problem && input->window.size < LONGEST_NUMBER_BYTES)
        return 0;
    if (length > RECORDING_LINE_LIMIT)
        gob_complain(gob, "a record is longer than the limit of 32 MiB");
    if (gob->problem)
        return gob_check(gob, err);

    size_t prefix = (size_t)(gob->at - (const unsigned char *)input->window.data);
    if (input_need(input, prefix + length, err) < 0)
        return -1;
    if (input->window.size < prefix + length)
        return 0;
    gob->torn = false;
    gob->message_bytes = prefix + length;
    gob->at = (const unsigned char *)input->window.data + prefix;
    gob->end = gob->at + length;
    return 1;
}

int gob_next_value(struct gob *gob, int *type, struct error *err)
{
    int status;
    while ((status = next_message(gob, err)) > 0) {
        int64_t id = read_signed(gob);
        if (id >= 0) {
            *type = checked_type(gob, id);
            return 1;
        }
        int defined = checked_type(gob, id > -FIRST_DEFINED_TYPE || id == INT64_MIN ? 0 : -id);
        if (defined)
            read_definition(gob, &gob->types[defined]);
        if (gob_check(gob, err) < 0)
            return -1;
    }
    return status;
}

void gob_free(struct gob *gob)
{
    for (size_t i = 0; i < GOB_TYPE_LIMIT; i++)
        free(gob->types[i].fields);
}
