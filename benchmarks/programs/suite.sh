# shellcheck shell=bash disable=SC2034
# Each build_NAME fetches one program and names its sources.

tuning=(bzip2 lua lz4 pcre2 stb zlib zstd gsl muparser oniguruma sqlite tommath)
# These check whether tuning carries over. Fit no constant to them.
held_out=(brotli expat kissfft picosat yaml)

build_bzip2() {
    unpack_source bzip2
    program bzip2 -Ibzip2 bzip2/{blocksort,huffman,crctable,randtable,compress,decompress,bzlib}.c
}

build_lua() {
    unpack_source lua5.4
    mkdir -p lua5.4/stub && touch lua5.4/stub/lua5.4-deb-multiarch.h
    rm -f lua5.4/src/{lua,luac}.c
    program lua -Ilua5.4/src -Ilua5.4/stub '-DDEB_HOST_MULTIARCH=""' '-Dluai_makeseed(L)=1' lua5.4/src/*.c
}

build_lz4() {
    unpack_source lz4
    program lz4 -Ilz4/lib lz4/lib/{lz4,lz4hc}.c
}

build_pcre2() {
    unpack_source pcre2
    cp pcre2/src/config.h{.generic,}
    cp pcre2/src/pcre2.h{.generic,}
    cp pcre2/src/pcre2_chartables.c{.dist,}
    program pcre2 -Ipcre2/src -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 pcre2/src/pcre2_{auto_possess,chartables}.c \
        pcre2/src/pcre2_{compile,context,extuni,find_bracket,match,match_data,newline,ord2utf,script_run}.c \
        pcre2/src/pcre2_{string_utils,study,tables,ucd,valid_utf,xclass}.c
}

build_stb() {
    unpack_source libstb
    program stb -Ilibstb
}

build_zlib() {
    unpack_source zlib
    program zlib -Izlib zlib/{adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,uncompr,zutil}.c
}

build_zstd() {
    unpack_source libzstd
    program zstd -Ilibzstd/lib -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0 \
        libzstd/lib/{common,compress,decompress}/*.c
}

build_gsl() {
    unpack_source gsl
    mkdir -p gsl/include/gsl
    cp gsl/gsl_*.h gsl/*/gsl_*.h gsl/include/gsl
    printf '#include <math.h>\n#define RETURN_IF_NULL(x) if (!x) return\n' >gsl/include/config.h
    program gsl -Igsl/include -DHAVE_INLINE '-DGSL_COERCE_DBL(x)=(x)' \
        gsl/cblas/{dgemm,dsyrk,dtrsm,xerbla}.c gsl/err/{error,stream}.c \
        gsl/ode-initval2/{control,cscal,cstd,driver,evolve,rk8pd,rkf45,step}.c \
        gsl/integration/{qags,qk,qk15,qk21,workspace}.c gsl/poly/zsolve{,_init}.c
}

build_muparser() {
    unpack_source muparser
    program muparser -Imuparser/include -DMUPARSER_STATIC \
        muparser/src/muParser{,Base,Bytecode,Callback,Error,TokenReader}.cpp
}

build_oniguruma() {
    unpack_source libonig
    printf '#define %s\n' HAVE_{ALLOCA,ALLOCA_H,STDINT_H,INTTYPES_H,SYS_TYPES_H} 'SIZEOF_INT 4' \
        SIZEOF_{LONG,LONG_LONG,VOIDP}' 8' >libonig/src/config.h
    program oniguruma -Ilibonig/src libonig/src/reg{comp,enc,error,exec,parse,syntax}.c \
        libonig/src/{ascii,st,unicode,unicode_{unfold,fold1,fold2,fold3}_key}.c
}

# Fossil carries SQLite as one file, which SQLite's own package needs Tcl to generate.
# Unless it is told, it takes any PowerPC for big-endian.
build_sqlite() {
    unpack_source fossil
    program sqlite -Ifossil/extsrc -DSQLITE_THREADSAFE=0 -DSQLITE_TEMP_STORE=3 -DSQLITE_BYTEORDER=1234 \
        -DSQLITE_OMIT_{LOAD_EXTENSION,RANDOMNESS,JSON,WAL,DEPRECATED} fossil/extsrc/sqlite3.c
}

# One file compiles much faster than its 150 parts.
build_tommath() {
    unpack_source libtommath
    printf '#include "%s"\n' libtommath/bn_*.c >tommath_whole.c
    program tommath -Ilibtommath tommath_whole.c
}

build_brotli() {
    unpack_source brotli
    program brotli -Ibrotli/c/include brotli/c/{common,dec,enc}/*.c
}

build_expat() {
    unpack_source expat
    mkdir -p expat/stub && touch expat/stub/expat_config.h
    program expat -Iexpat/{stub,expat/lib} -DXML_{NS,DTD,GE=1,POOR_ENTROPY,CONTEXT_BYTES=1024} \
        -DBYTEORDER=1234 expat/expat/lib/xml{parse,role,tok}.c
}

build_kissfft() {
    unpack_source kissfft
    program kissfft -Ikissfft kissfft/kiss_fft.c
}

build_picosat() {
    unpack_source picosat
    program picosat -Ipicosat -DNGETRUSAGE picosat/picosat.c
}

build_yaml() {
    unpack_source yaml-cpp
    printf '#include "%s"\n' yaml-cpp/src/*.cpp >yaml_whole.cpp
    program yaml -Iyaml-cpp/include -DYAML_CPP_STATIC_DEFINE yaml_whole.cpp
}
