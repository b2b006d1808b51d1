// xxHash, compiled into each file that uses it.
#pragma once
#define XXH_INLINE_ALL
#include <xxhash.h>
