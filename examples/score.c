/* libralab in a program of your own: prints the cost of each function of a .ra file under one of
 * ralab's allocators, and with everything spilled.
 *
 *   cc score.c $(pkg-config --cflags --libs ralab) -o score && ./score gemm.ra greedy
 */
#include <ralab/ralab.h>

/* Without an allocator no value is given a lane. */
static bool print_cost(RalabFunction *function, const char *allocator)
{
    RalabResult result;
    RalabAllocation *allocation = ralab_allocation_new(function);
    if (!allocation)
        return false;
    if (allocator)
        ralab_run(allocation, allocator);
    bool right = ralab_check(allocation, &result) && result.violation_count == 0;
    if (right)
        printf("\t%g", result.cost);
    else
        printf("\t%s", result.violation_count ? result.violations[0].message
                                              : ralab_allocation_error(allocation));
    ralab_allocation_free(allocation);
    return right;
}

int main(int argc, char **argv)
{
    RalabError error = {"usage: score FILE.ra ALLOCATOR"};
    RalabModule *module = argc == 3 ? ralab_module_load(argv[1], &error) : NULL;
    bool right = module != NULL;
    for (uint32_t i = 0; right && i < ralab_module_size(module); i++) {
        RalabFunction *function = ralab_function_open(module, i, &error);
        printf("%s", function ? ralab_info(function).name : error.text);
        right = function && print_cost(function, argv[2]) && print_cost(function, NULL);
        printf("\n");
        ralab_function_close(function);
    }
    if (!module)
        fprintf(stderr, "%s\n", error.text);
    ralab_module_free(module);
    return right ? 0 : 1;
}
