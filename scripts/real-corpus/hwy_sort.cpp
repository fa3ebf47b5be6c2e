// Highway's vectorized quicksort.
#include "hwy_target.h"

#include <hwy/contrib/sort/traits-inl.h>
#include <hwy/contrib/sort/vqsort-inl.h>
template <class T, class O> void vqsort(T *k, size_t n, T *buf)
{
    Sort(SortTag<T>(), detail::SharedTraits<detail::TraitsLane<O>>(), k, n, buf);
}
template void vqsort<int32_t, detail::OrderAscending<int32_t>>(int32_t *, size_t, int32_t *);
template void vqsort<double, detail::OrderDescending<double>>(double *, size_t, double *);
