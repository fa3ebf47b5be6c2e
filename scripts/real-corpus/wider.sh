# shellcheck shell=bash disable=SC2154
# The units of a second corpus to tune on, of other kinds of code. The unit wider is all of them.

# Debian's packaging generates this header, for the paths of modules.
unpack_lua() {
    unpack_source lua5.4
    echo '#define DEB_HOST_MULTIARCH ""' >inc/lua5.4-deb-multiarch.h
}

# Usage: hashcat KERNEL VECTOR_SIZE. Unrolled hashes, with the settings that hashcat would pass.
hashcat() {
    local folder=hashcat-data/usr/share/hashcat/OpenCL
    unpack hashcat-data
    sed -i 's/^#define DECLSPEC$/& static inline/' "$folder/inc_vendor.h"
    for_gpus "hashcat_$1" -cl-std=CL1.2 -DINCLUDE_PATH=. '-DXM2S(x)=#x' '-DM2S(x)=XM2S(x)' \
        -DKERNEL_STATIC -DVENDOR_ID=64 -DDEVICE_TYPE=4 -DLOCAL_MEM_TYPE=1 "-DVECT_SIZE=$2" \
        -DDGST_R{0=0,1=1,2=2,3=3} -DDGST_ELEM=16 -DATTACK_{EXEC=11,KERN=3,MODE=3} -D_unroll \
        "$folder/$1-optimized.cl"
}

unit_interpreters() {
    unpack_lua
    local name
    for name in lvm lgc lstrlib; do for_cpus "lua_$name" "lua5.4/src/$name.c"; done
}

# Lua's interpreter with its helpers inlined, as link-time optimization would have it, and a hash on
# vectors of four: the functions of about 20,000 instructions.
unit_giants() {
    unpack_lua
    printf '#include "%s.c"\n' lvm ltable ltm lobject ldo lfunc >lua_whole.c
    for_cpus lua_whole -Ilua5.4/src -mllvm -inline-threshold=1500 lua_whole.c
    hashcat m01700_a3 4
}

# Portable C on the GPUs. It borrows a CPU's headers, and its calls to the C library stay calls.
unit_portable() {
    unpack_lua
    unpack_source zlib
    unpack_source libyaml
    local path
    for path in zlib/{deflate,inflate,trees} libyaml/src/scanner lua5.4/src/{lgc,lparser}; do
        for_gpus "portable_${path##*/}" -fno-builtin -idirafter /usr/aarch64-linux-gnu/include \
            -Ilibyaml/include "$path.c"
    done
}

unit_parsers() {
    unpack_lua
    unpack_source libyaml
    for_cpus lua_lparser lua5.4/src/lparser.c
    for_cpus yaml_scanner -Ilibyaml/include libyaml/src/scanner.c
}

unit_compression() {
    unpack_source zlib
    unpack_source bzip2
    unpack_source lz4
    local name
    for name in deflate inflate trees; do for_cpus "zlib_$name" "zlib/$name.c"; done
    for name in compress decompress blocksort; do for_cpus "bzip2_$name" "bzip2/$name.c"; done
    for_cpus lz4 lz4/lib/lz4.c
}

unit_crypto() {
    unpack_source libtomcrypt
    local path
    for path in ciphers/{aes/aes,camellia} hashes/{blake2b,rmd320,sha2/sha256,sha3,tiger} \
        mac/poly1305/poly1305 stream/chacha/chacha_crypt; do
        for_cpus "tomcrypt_${path##*/}" -DLTC_NO_ASM -DLTC_NO_TEST -DLTC_SOURCE \
            -Ilibtomcrypt/src/headers "libtomcrypt/src/$path.c"
    done
}

unit_containers() {
    for_cpus containers containers.cpp
}

unit_hashcat() {
    local kernel
    for kernel in m00100_a3 m00600_a3 m17400_a3; do hashcat $kernel 1; done
}

# GEGL's image operations.
unit_gegl() {
    unpack_source gegl
    local kernel
    for kernel in alien-map bilateral-filter{,-fast} box-blur box-max c2g noise-cell color-exchange \
        color-to-alpha colors{,-8bit-lut} diffraction-patterns edge-laplace gblur-1d \
        motion-blur-{circular,linear} noise-{reduction,simplex} oilify pixelize hue-chroma \
        snn-mean stretch-contrast vignette; do
        for_gpus "gegl_$kernel" -cl-std=CL1.2 "gegl/opencl/$kernel.cl"
    done
}

# Scientific kernels: sorting networks, tomography, histograms.
unit_silx() {
    unpack python3-silx
    local folder=python3-silx/usr/lib/python3/dist-packages/silx/resources/opencl kernel
    for kernel in bitonic backproj proj convolution codec/byte_offset; do
        for_gpus "silx_${kernel##*/}" -cl-std=CL1.2 "$folder/$kernel.cl"
    done
}

unit_wider() {
    local unit
    for unit in interpreters parsers compression crypto containers giants portable hashcat gegl silx; do
        "unit_$unit"
    done
}
