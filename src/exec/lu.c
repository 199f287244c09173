#include "exec/lu.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <suitesparse/klu.h>

enum { LARGEST_DENSE = 24 };

// A pivot this far below the largest entry of its row comes of cancellation or of mixed scales.
static const double SMALL_PIVOT = 1e-7;

// The matrix is singular if rounding its entries can move a solution by this share.
static const double LARGEST_UNCERTAINTY = 1.0 / 128;

struct Lu {
    int size;
    int *column_starts;
    int *rows;
    double *entries;
    bool factored; // the rest describes `entries`
    bool regular;
    bool delicate; // it has a small pivot
    double *work;  // [size]
    double *probe; // [size]
    // Rows with one entry that is not zero, as a branch that says `v = 0` has.
    struct Lone {
        int row;
        int column;
        double entry;
        double solution;
    } * lones; // [size]
    int lone_count;
    // When dense: L and U by rows, with the reciprocal pivots on the diagonal.
    double *factors;
    int *swaps; // [size] the row that was exchanged with each
    // When sparse.
    klu_common common;
    klu_symbolic *symbolic;
    klu_numeric *numeric;
};

Lu *lu_new(int size, const int *column_starts, const int *rows)
{
    int count = column_starts[size];
    Lu *lu = g_new0(Lu, 1);
    lu->size = size;
    lu->column_starts = g_memdup2(column_starts, sizeof(int) * (size + 1));
    lu->rows = g_memdup2(rows, sizeof(int) * count);
    lu->entries = g_new(double, count + 1);
    lu->work = g_new(double, size);
    lu->probe = g_new(double, size);
    lu->lones = g_new(struct Lone, size);
    if (size <= LARGEST_DENSE) {
        lu->factors = g_new(double, size *size + 1);
        lu->swaps = g_new(int, size);
    } else {
        klu_defaults(&lu->common);
        lu->common.tol = 0.1; // the default trusts the diagonal, as only circuits deserve
        lu->symbolic = klu_analyze(size, lu->column_starts, lu->rows, &lu->common);
    }
    return lu;
}

void lu_free(Lu *lu)
{
    if (!lu) {
        return;
    }
    klu_free_numeric(&lu->numeric, &lu->common);
    klu_free_symbolic(&lu->symbolic, &lu->common);
    g_free(lu->column_starts);
    g_free(lu->rows);
    g_free(lu->entries);
    g_free(lu->work);
    g_free(lu->probe);
    g_free(lu->lones);
    g_free(lu->factors);
    g_free(lu->swaps);
    g_free(lu);
}

static void swap(double *a, double *b)
{
    double kept = *a;
    *a = *b;
    *b = kept;
}

// Spreads the entries over `factors`, and gives each row a weight that brings its largest to 1.
static void spread(Lu *lu, double *weights)
{
    int n = lu->size;
    memset(lu->factors, 0, sizeof(double) * n * n);
    for (int j = 0; j < n; j++) {
        for (int k = lu->column_starts[j]; k < lu->column_starts[j + 1]; k++) {
            lu->factors[lu->rows[k] * n + j] = lu->entries[k];
        }
    }
    for (int i = 0; i < n; i++) {
        double largest = DBL_MIN;
        for (int j = 0; j < n; j++) {
            largest = MAX(largest, fabs(lu->factors[i * n + j]));
        }
        weights[i] = 1 / largest;
    }
}

// Elimination with scaled partial pivoting. Returns the smallest pivot, relative to its row.
static double factor_dense(Lu *lu)
{
    int n = lu->size;
    double *a = lu->factors;
    double *weights = lu->work;
    spread(lu, weights);

    double smallest = 1;
    for (int k = 0; k < n; k++) {
        int best = k;
        double pivot = 0;
        for (int i = k; i < n; i++) {
            double candidate = fabs(a[i * n + k]) * weights[i];
            if (candidate > pivot) {
                pivot = candidate;
                best = i;
            }
        }
        if (pivot == 0) {
            return 0;
        }
        smallest = MIN(smallest, pivot);
        lu->swaps[k] = best;
        weights[best] = weights[k];
        for (int j = 0; best != k && j < n; j++) {
            swap(&a[k * n + j], &a[best * n + j]);
        }

        double reciprocal = a[k * n + k] = 1 / a[k * n + k];
        for (int i = k + 1; i < n; i++) {
            double multiple = a[i * n + k] *= reciprocal;
            for (int j = k + 1; multiple != 0 && j < n; j++) {
                a[i * n + j] -= multiple * a[k * n + j];
            }
        }
    }
    return smallest;
}

// Pivots are chosen afresh each time, for old ones would make the result depend on earlier calls.
static double factor_sparse(Lu *lu)
{
    klu_free_numeric(&lu->numeric, &lu->common);
    lu->numeric = klu_factor(lu->column_starts, lu->rows, lu->entries, lu->symbolic, &lu->common);
    if (!lu->numeric) {
        return 0;
    }
    const double *pivots = lu->numeric->Udiag; // KLU scales rows as `spread` does
    double smallest = 1;
    for (int i = 0; i < lu->size; i++) {
        smallest = MIN(smallest, fabs(pivots[i]));
    }
    return smallest;
}

static void substitute(Lu *lu, double *x)
{
    int n = lu->size;
    const double *a = lu->factors;
    if (!a) {
        klu_solve(lu->symbolic, lu->numeric, n, 1, x, &lu->common);
        return;
    }
    for (int i = 0; i < n; i++) {
        double sum = x[lu->swaps[i]];
        x[lu->swaps[i]] = x[i];
        for (int j = 0; j < i; j++) {
            sum -= a[i * n + j] * x[j];
        }
        x[i] = sum;
    }
    for (int i = n - 1; i >= 0; i--) {
        double sum = x[i];
        for (int j = n - 1; j > i; j--) {
            sum -= a[i * n + j] * x[j];
        }
        x[i] = sum * a[i * n + i];
    }
}

void lu_term_sizes(const Lu *lu, const double *x, double *out)
{
    memset(out, 0, sizeof(double) * lu->size);
    for (int j = 0; j < lu->size; j++) {
        for (int k = lu->column_starts[j]; k < lu->column_starts[j + 1]; k++) {
            out[lu->rows[k]] += fabs(lu->entries[k] * x[j]);
        }
    }
}

// Whether a small pivot is mere rounding. The power method estimates how much the inverse magnifies
// a relative change of the entries, which no scaling of rows or columns alters (Skeel, 1979).
static bool is_singular(Lu *lu)
{
    double *x = lu->probe;
    double *next = lu->work;
    for (int i = 0; i < lu->size; i++) {
        x[i] = 1;
    }
    uint32_t noise = 1;
    for (int round = 0; round < 4; round++) {
        lu_term_sizes(lu, x, next);
        for (int i = 0; i < lu->size; i++) {
            noise = noise * 1664525 + 1013904223;
            next[i] *= (int32_t)noise * 0x1p-31;
        }
        substitute(lu, next);
        double growth = DBL_MIN;
        for (int i = 0; i < lu->size; i++) {
            growth = MAX(growth, fabs(next[i]));
        }
        // The first round only finds the scales of the unknowns.
        if (!isfinite(growth) || (round > 0 && growth * DBL_EPSILON > LARGEST_UNCERTAINTY)) {
            return true;
        }
        for (int i = 0; i < lu->size; i++) {
            x[i] = next[i] / growth;
        }
    }
    return false;
}

static void find_lones(Lu *lu)
{
    enum { NO_ENTRY = -1, MANY = -2 };
    for (int i = 0; i < lu->size; i++) {
        lu->lones[i].column = NO_ENTRY;
    }
    for (int j = 0; j < lu->size; j++) {
        for (int k = lu->column_starts[j]; k < lu->column_starts[j + 1]; k++) {
            struct Lone *lone = &lu->lones[lu->rows[k]];
            if (lu->entries[k] != 0) {
                *lone = (struct Lone){lu->rows[k], lone->column == NO_ENTRY ? j : MANY,
                                      lu->entries[k], 0};
            }
        }
    }
    lu->lone_count = 0;
    for (int i = 0; i < lu->size && lu->size > 1; i++) {
        if (lu->lones[i].column >= 0) {
            lu->lones[lu->lone_count++] = lu->lones[i];
        }
    }
}

bool lu_factor(Lu *lu, const double *entries)
{
    int count = lu->column_starts[lu->size];
    if (lu->factored && (count == 0 || memcmp(entries, lu->entries, sizeof(double) * count) == 0)) {
        return lu->regular;
    }
    bool finite = true;
    for (int k = 0; k < count; k++) {
        lu->entries[k] = entries[k];
        finite &= isfinite(entries[k]) != 0;
    }
    double pivot = !finite ? 0 : lu->factors ? factor_dense(lu) : factor_sparse(lu);
    find_lones(lu);
    lu->factored = true;
    lu->delicate = pivot < SMALL_PIVOT;
    lu->regular = pivot > 0 && !(lu->delicate && is_singular(lu));
    return lu->regular;
}

static void solve_refined(Lu *lu, double *x)
{
    if (!lu->delicate) {
        substitute(lu, x);
        return;
    }
    // One round of refinement makes small unknowns accurate beside large ones (Skeel, 1980).
    double *rest = memcpy(lu->work, x, sizeof(double) * lu->size);
    substitute(lu, x);
    for (int j = 0; j < lu->size; j++) {
        for (int k = lu->column_starts[j]; k < lu->column_starts[j + 1]; k++) {
            rest[lu->rows[k]] -= lu->entries[k] * x[j];
        }
    }
    substitute(lu, rest);
    for (int i = 0; i < lu->size; i++) {
        x[i] += rest[i];
    }
}

// Elimination would leave rounding in an unknown that one row fixes, and a guard may read its sign.
void lu_solve(Lu *lu, double *x)
{
    for (struct Lone *lone = lu->lones; lone < lu->lones + lu->lone_count; lone++) {
        lone->solution = x[lone->row] / lone->entry;
    }
    solve_refined(lu, x);
    for (const struct Lone *lone = lu->lones; lone < lu->lones + lu->lone_count; lone++) {
        x[lone->column] = lone->solution;
    }
}
