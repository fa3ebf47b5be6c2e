# shellcheck shell=bash disable=SC2154
# The units of the corpus that checks whether tuning carries over. Fit no constant to it. The unit
# held_out is all of them.

unit_zstd() {
    unpack_source libzstd
    local path
    for path in compress/{zstd_opt,zstd_double_fast,huf_compress} decompress/zstd_decompress_block; do
        for_cpus "zstd_${path##*/}" -DZSTD_DISABLE_ASM "libzstd/lib/$path.c"
    done
}

unit_regex() {
    unpack_source pcre2
    cp pcre2/src/config.h{.generic,}
    cp pcre2/src/pcre2.h{.generic,}
    local name
    for name in match compile; do
        for_cpus "pcre2_$name" -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 "pcre2/src/pcre2_$name.c"
    done
}

# Usage: for_all NAME ARGUMENT...
for_all() {
    for_cpus "$@"
    for_gpus "$@" -fno-builtin -idirafter /usr/aarch64-linux-gnu/include
}

unit_codecs() {
    unpack_source brotli
    unpack_source libgsm
    unpack_source kissfft
    unpack_source cjson
    for_all brotli_decode -Ibrotli/c/include brotli/c/dec/decode.c
    local name
    for name in lpc long_term rpe short_term; do
        for_all "gsm_$name" -Ilibgsm/inc -DNeedFunctionPrototypes=1 -DSASR "libgsm/src/$name.c"
    done
    for_all kissfft kissfft/kiss_fft.c
    for_all cjson cjson/cJSON.c
}

# UFO's filters for tomography.
unit_imaging() {
    unpack ufo-filters-data
    local kernel
    for kernel in backproject complex cumsum denoise fft gradient interpolator lamino_kernel \
        morphology nlm phase-retrieval reductor segment; do
        for_gpus "ufo_$kernel" -cl-std=CL1.2 "ufo-filters-data/usr/share/ufo/$kernel.cl"
    done
}

unit_held_out() {
    local unit
    for unit in zstd regex codecs imaging; do "unit_$unit"; done
}
