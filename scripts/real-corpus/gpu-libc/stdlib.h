/* Just enough of libc to compile plain C for a GPU. The calls stay external. */
#pragma once
#include <stddef.h>
void *malloc(size_t), *realloc(void *, size_t), free(void *);
void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t),
    *memmove(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t), strcmp(const char *, const char *),
    strncmp(const char *, const char *, size_t), abs(int);
long strtol(const char *, char **, int);
size_t strlen(const char *);
double pow(double, double), ldexp(double, int), floor(double), ceil(double), sqrt(double),
    fabs(double), fmod(double, double), cos(double), acos(double);
#define assert(x) ((void)0)
