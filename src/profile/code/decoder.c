#include "profile/code/decode.h"

int decoder_open(struct decoder *decoder, struct error *err)
{
#if defined(__x86_64__)
    cs_err status = lib.cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle);
#else
    cs_err status = lib.cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder->handle);
#endif
    if (status != CS_ERR_OK)
        return error_set(err, ERR_MACHINE, "this build of Capstone cannot decode this CPU's code");
    lib.cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->scratch = lib.cs_malloc(decoder->handle);
    return 0;
}

void decoder_close(struct decoder *decoder)
{
    lib.cs_free(decoder->scratch, 1);
    lib.cs_close(&decoder->handle);
}
