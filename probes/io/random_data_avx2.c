/* Random data, 32 bytes at a time. */
#define MAKE random_data_make_avx2
#define VECTOR_BYTES 32
#include "probes/io/random_data_loop.h"
