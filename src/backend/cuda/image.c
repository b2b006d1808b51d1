// The driver is not told how long a binary is, so one that was cut short would have it read past the end.
#include "backend/cuda/cuda.h"

#include <elf.h>
#include <string.h>

static bool holds(struct bytes image, uint64_t offset, uint64_t bytes) {
    return offset <= image.count && bytes <= image.count - offset;
}

static bool is_whole_cubin(struct bytes image) {
    Elf64_Ehdr header;
    if (image.count < sizeof header) return false;
    memcpy(&header, image.data, sizeof header);
    if (!holds(image, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)) ||
        !holds(image, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, image.data + header.e_shoff + i * sizeof section, sizeof section);
        bool is_in_file = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
        if (is_in_file && !holds(image, section.sh_offset, section.sh_size)) return false;
    }
    return true;
}

static bool is_whole_fat_binary(struct bytes image) {
    struct {
        uint32_t magic;
        uint16_t version, header_bytes;
        uint64_t body_bytes;
    } header;
    if (image.count < sizeof header) return false;
    memcpy(&header, image.data, sizeof header);
    return holds(image, header.header_bytes, header.body_bytes);
}

gstep_status cuda_check_image(struct bytes image) {
    bool is_whole = !strncmp(image.data, ELFMAG, SELFMAG)         ? is_whole_cubin(image)
                    : !strncmp(image.data, "\x50\xED\x55\xBA", 4) ? is_whole_fat_binary(image)
                                                                  : strstr(image.data, ".version") != nullptr;
    if (is_whole) return GSTEP_OK;
    return FAIL(GSTEP_ERROR_SOURCE, "these %zu bytes are not PTX, a whole cubin or a whole fat binary; check `size`",
                image.count);
}
