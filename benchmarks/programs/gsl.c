// Numerics: dense matrices, an orbit, integrals and the roots of polynomials.
#include "driver.h"
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_integration.h>
#include <gsl/gsl_odeiv2.h>
#include <gsl/gsl_poly.h>
#include <math.h>

enum {
    SIDE = 90,
    DEGREE = 40
};

static void randomize(double *values, int count)
{
    for (int i = 0; i < count; i++)
        values[i] = (next_random() % 2001 - 1000.0) / 1000;
}

static void multiply_and_solve(void)
{
    static double a[SIDE * SIDE], b[SIDE * SIDE], c[SIDE * SIDE];
    randomize(a, SIDE * SIDE);
    randomize(b, SIDE * SIDE);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, SIDE, SIDE, SIDE, 1, a, SIDE, b, SIDE, 0,
                c, SIDE);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, SIDE, SIDE, 1, a, SIDE, 0, b, SIDE);
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, SIDE, SIDE, 1, b,
                SIDE, c, SIDE);
    note(c, sizeof c);
}

static int gravity(double time, const double *state, double *change, void *unused)
{
    double square = state[0] * state[0] + state[1] * state[1], cube = square * sqrt(square);
    change[0] = state[2];
    change[1] = state[3];
    change[2] = -state[0] / cube;
    change[3] = -state[1] / cube;
    return 0;
}

static void orbit(void)
{
    const gsl_odeiv2_step_type *methods[] = {gsl_odeiv2_step_rk8pd, gsl_odeiv2_step_rkf45};
    gsl_odeiv2_system system = {gravity, NULL, 4, NULL};
    for (int i = 0; i < 2; i++) {
        gsl_odeiv2_driver *driver =
            gsl_odeiv2_driver_alloc_y_new(&system, methods[i], 1e-3, 1e-10, 0);
        double time = 0, state[] = {0.4, 0, 0, 2};
        require(!gsl_odeiv2_driver_apply(driver, &time, 200, state));
        note(state, sizeof state);
        gsl_odeiv2_driver_free(driver);
    }
}

static double peak(double x, void *centre)
{
    double distance = x - *(double *)centre;
    return 1 / sqrt(x) + 1 / (1e-4 + distance * distance);
}

static void integrate(void)
{
    gsl_integration_workspace *space = gsl_integration_workspace_alloc(500);
    for (int i = 1; i < 200; i++) {
        double centre = i / 200.0, area, error;
        gsl_function function = {peak, &centre};
        require(!gsl_integration_qags(&function, 0, 1, 0, 1e-8, 500, space, &area, &error));
        note(&area, sizeof area);
    }
    gsl_integration_workspace_free(space);
}

static void find_roots(void)
{
    gsl_poly_complex_workspace *space = gsl_poly_complex_workspace_alloc(DEGREE + 1);
    for (int i = 0; i < 8; i++) {
        double coefficients[DEGREE + 1] = {[DEGREE] = 1}, roots[2 * DEGREE];
        randomize(coefficients, DEGREE);
        require(!gsl_poly_complex_solve(coefficients, DEGREE + 1, space, roots));
        note(roots, sizeof roots);
    }
    gsl_poly_complex_workspace_free(space);
}

static void work(void)
{
    multiply_and_solve();
    orbit();
    integrate();
    find_roots();
}
