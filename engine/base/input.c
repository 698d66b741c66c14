#include "base/input.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BUFFER_SIZE = 64 << 10,
    GZIP_ONLY = 16 + MAX_WBITS,
};

/* Bytes that one step has made and the next has yet to use. */
struct stage {
    size_t (*make)(struct input *input, char *out, size_t room); /* 0 at the end, or on a fault */
    char *at;
    size_t left;
    char bytes[BUFFER_SIZE];
};

/* zlib's gzread() would drop whatever follows the gzipped data, without a word. */
struct input {
    FILE *file;
    const char *name, *fault;
    struct stage raw, unpacked, decoded, *encoded, *text;
    z_stream gzip;
    bool in_member;
    iconv_t utf16;
};

/* Whether there is more. */
static bool refill(struct input *input, struct stage *stage) {
    if (stage->left > 0)
        memmove(stage->bytes, stage->at, stage->left);
    stage->at = stage->bytes;
    size_t made =
        input->fault ? 0 : stage->make(input, stage->bytes + stage->left, BUFFER_SIZE - stage->left);
    stage->left += made;
    return made > 0;
}

static bool starts_with(struct input *input, struct stage *stage, const char *two_bytes) {
    while (stage->left < 2)
        if (!refill(input, stage))
            return false;
    return memcmp(stage->at, two_bytes, 2) == 0;
}

static void fail(struct input *input, const char *fault) {
    input->fault = input->fault ? input->fault : fault;
}

static size_t read_file(struct input *input, char *out, size_t room) {
    size_t length = fread(out, 1, room, input->file);
    if (ferror(input->file))
        fail(input, strerror(errno));
    return length;
}

/* Padding and a last newline may follow a member. */
static bool begin_member(struct input *input) {
    struct stage *raw = &input->raw;
    for (; (raw->left > 0 || refill(input, raw)) && strchr("\r\n", *raw->at); raw->left--)
        raw->at++;
    input->in_member = starts_with(input, raw, "\x1F\x8B");
    if (raw->left > 0 && !input->in_member)
        fail(input, "other text follows the gzipped data; give each part as a file of its own");
    inflateReset(&input->gzip);
    return input->in_member;
}

static size_t unpack(struct input *input, char *out, size_t room) {
    struct stage *raw = &input->raw;
    z_stream *gzip = &input->gzip;
    gzip->next_out = (Bytef *)out;
    gzip->avail_out = (uInt)room;
    while (gzip->avail_out == room && !input->fault && (input->in_member || begin_member(input))) {
        if (raw->left == 0)
            refill(input, raw);
        gzip->next_in = (Bytef *)raw->at;
        gzip->avail_in = (uInt)raw->left;
        int status = inflate(gzip, Z_NO_FLUSH);
        raw->at = (char *)gzip->next_in;
        raw->left = gzip->avail_in;
        memory_check(status == Z_MEM_ERROR ? NULL : input);
        input->in_member = status != Z_STREAM_END;
        if (status != Z_OK && status != Z_STREAM_END)
            fail(input, status == Z_BUF_ERROR
                            ? "the gzipped data is cut short; get it again, whole"
                            : "the gzipped data is damaged; get it again, as a binary file");
    }
    return room - gzip->avail_out;
}

static size_t decode(struct input *input, char *out, size_t room) {
    struct stage *encoded = input->encoded;
    size_t left = room;
    bool damaged = false;
    do
        damaged =
            iconv(input->utf16, &encoded->at, &encoded->left, &out, &left) == SIZE_MAX && errno == EILSEQ;
    while (left == room && !damaged && refill(input, encoded));
    if (left == room && encoded->left > 0)
        fail(input,
             "the UTF-16 is damaged, cut short or joined to other text; get it again, or save it as UTF-8");
    return room - left;
}

static void choose_stages(struct input *input) {
    input->raw.make = read_file;
    input->unpacked.make = unpack;
    input->decoded.make = decode;
    input->text = &input->raw;
    if (starts_with(input, input->text, "\x1F\x8B")) {
        memory_check(inflateInit2(&input->gzip, GZIP_ONLY) == Z_OK ? input : NULL);
        input->text = &input->unpacked;
    }
    if (!starts_with(input, input->text, "\xFF\xFE") && !starts_with(input, input->text, "\xFE\xFF"))
        return;
    input->utf16 = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)input->utf16 == -1) {
        fail(input, "this system's C library cannot decode UTF-16; save it as UTF-8");
        return;
    }
    input->encoded = input->text;
    input->text = &input->decoded;
}

struct input *input_open(const char *path, struct error *error) {
    bool standard = text_equal(path, "-");
    const char *name = standard ? "standard input" : path;
    int descriptor = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    FILE *file = descriptor < 0 ? NULL : memory_check_errno(fdopen(descriptor, "rb"));
    if (!file) {
        error_set(error, ERROR_INPUT, "cannot read %s: %s", name, strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    struct input *input = memory_zeroed(1, sizeof *input);
    input->file = file;
    input->name = name;
    choose_stages(input);
    return input;
}

const char *input_name(const struct input *input) {
    return input->name;
}

size_t input_read(struct input *input, char *buffer, size_t size) {
    struct stage *text = input->text;
    size_t length = 0;
    while (length < size && (text->left > 0 || refill(input, text))) {
        size_t part = text->left < size - length ? text->left : size - length;
        memcpy(buffer + length, text->at, part);
        text->at += part;
        text->left -= part;
        length += part;
    }
    return length;
}

bool input_close(struct input *input, struct error *error) {
    bool fine =
        !input->fault || error_set(error, ERROR_INPUT, "cannot read %s: %s", input->name, input->fault);
    if (input->encoded)
        iconv_close(input->utf16);
    inflateEnd(&input->gzip);
    fclose(input->file);
    free(input);
    return fine;
}
