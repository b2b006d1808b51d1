// Compiled code on disk. Each file is the code and then a checksum; it appears by a rename, so no lock is needed.
#include "runtime/runtime.h"

#include "support/hash.h"

#include <string.h>

constexpr uint64_t MOST_CACHE_BYTES = 256 << 20;
constexpr int TRIM_ONE_IN = 16;

struct trailer {
    int64_t spill_bytes;
    uint64_t checksum;
};

struct code generated_code(const char *source) { return (struct code){.text = {source, strlen(source)}}; }

static uint64_t mix(uint64_t seed, const char *string) {
    return string ? XXH3_64bits_withSeed(string, strlen(string), seed) : seed;
}

struct cache_key cache_key_of(const gstep_device *device, const struct code *code) {
    uint64_t seed = mix(mix(mix(2 * code->origin + code->debug, device->compiler), code->name), code->file_name);
    for (int i = 0; i < code->option_count; i++) seed = mix(seed, code->options[i]);
    XXH128_hash_t hash = XXH3_128bits_withSeed(code->text.data, code->text.count, seed);
    return (struct cache_key){hash.high64, hash.low64};
}

// Null if there is none that is ours alone: whoever can write there can run code as us.
static const char *cache_directory(struct arena *arena) {
    const char *path = os_environment("GRIDSTEP_CACHE_DIR"), *shared = os_environment("XDG_CACHE_HOME"),
               *home = os_environment("HOME");
    if (!path && shared) path = arena_format(arena, "%s/gridstep", shared);
    if (!path && home) path = arena_format(arena, "%s/.cache/gridstep", home);
    return path && *path && os_private_directory(arena, path) ? path : nullptr;
}

static const char *entry_path(struct arena *arena, const char *directory, struct cache_key key) {
    if (!directory) return nullptr;
    return arena_format(arena, "%s/%016llx%016llx.kernel", directory, (unsigned long long)key.high,
                        (unsigned long long)key.low);
}

const char *cache_text(struct arena *arena, struct bytes text) {
    XXH128_hash_t hash = XXH3_128bits(text.data, text.count);
    const char *path = entry_path(arena, cache_directory(arena), (struct cache_key){hash.high64, hash.low64});
    return path && *path && os_write_file(path, &text, 1) ? path : nullptr;
}

static uint64_t checksum(struct cache_key key, const struct binary *binary) {
    return XXH3_64bits_withSeed(binary->code.data, binary->code.count, key.low + (uint64_t)binary->spill_bytes);
}

static bool read_entry(struct arena *arena, const char *path, struct cache_key key, struct binary *out) {
    struct bytes file;
    struct trailer trailer;
    if (!os_read_file(arena, path, &file) || file.count < sizeof trailer) return false;
    memcpy(&trailer, file.data + file.count - sizeof trailer, sizeof trailer);
    *out = (struct binary){{file.data, file.count - sizeof trailer}, (int)trailer.spill_bytes, path};
    return trailer.checksum == checksum(key, out);
}

static void write_entry(struct arena *arena, const char *directory, struct cache_key key, struct binary *binary) {
    const char *path = entry_path(arena, directory, key);
    struct trailer trailer = {binary->spill_bytes, checksum(key, binary)};
    if (!*path || !os_write_file(path, (struct bytes[]){binary->code, {(const char *)&trailer, sizeof trailer}}, 2))
        return;
    binary->path = path;
    if (key.high % TRIM_ONE_IN == 0) os_trim_directory(arena, directory, ".kernel", MOST_CACHE_BYTES);
}

void cache_remember(struct arena *arena, struct cache_key key, const void *value, size_t bytes) {
    const char *directory = cache_directory(arena);
    if (directory && !arena->failed) write_entry(arena, directory, key, &(struct binary){{value, bytes}});
}

void cache_recall(struct arena *arena, struct cache_key key, void *value, size_t bytes) {
    const char *path = entry_path(arena, cache_directory(arena), key);
    struct binary entry;
    if (!path || arena->failed || !read_entry(arena, path, key, &entry) || entry.code.count != bytes) return;
    memcpy(value, entry.code.data, bytes);
    os_touch(path);
}

gstep_status binary_obtain_code(gstep_device *device, const struct code *code, struct arena *arena,
                                struct binary *out) {
    if (!device->backend->compile || code->origin == ORIGIN_BINARY) {
        *out = (struct binary){code->text, -1, nullptr};
        return GSTEP_OK;
    }
    struct cache_key key = cache_key_of(device, code);
    const char *directory = code->reads_files ? nullptr : cache_directory(arena),
               *path = entry_path(arena, directory, key);
    if (path && read_entry(arena, path, key, out)) {
        os_touch(path);
        return GSTEP_OK;
    }
    TRY(arena_status(arena));
    TRY(device->backend->compile(device, code, arena, out));
    if (path) write_entry(arena, directory, key, out);
    return GSTEP_OK;
}

gstep_status binary_obtain(gstep_device *device, const char *source, struct arena *arena, struct binary *out) {
    struct code code = generated_code(source);
    return binary_obtain_code(device, &code, arena, out);
}
