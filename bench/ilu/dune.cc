/* The CPU baseline: dune-istl's SeqILU, as it comes and with its `resort` option. */
#include <dune/istl/bcrsmatrix.hh>
#include <dune/istl/bvector.hh>
#include <dune/istl/preconditioners.hh>

#include "baseline.h"

using matrix = Dune::BCRSMatrix<Dune::FieldMatrix<double, 3, 3>>;
using vector = Dune::BlockVector<Dune::FieldVector<double, 3>>;
using preconditioner = Dune::SeqILU<matrix, vector, vector>;

static matrix convert(const block_matrix &from) {
  matrix a(from.rows, from.rows, from.starts[from.rows], matrix::row_wise);
  for (auto row = a.createbegin(); row != a.createend(); ++row)
    for (int k = from.starts[row.index()]; k < from.starts[row.index() + 1]; k++) row.insert(from.columns[k]);
  const double *value = from.values;
  for (auto &row : a)
    for (auto &block : row)
      for (int i = 0; i < 9; i++) block[i / 3][i % 3] = *value++;
  return a;
}

int main(int argc, char **argv) {
  const auto nothing = [] {};
  std::printf("%-14s %12s %9s %9s %14s\n", "dune-istl, ms", "constructor", "in place", "apply", "apply, resort");
  for (int k = 1; k < argc; k++) {
    const linear_system system(argv[k]);
    const matrix a = convert(system.a);
    vector r(a.N()), z(a.N());
    for (size_t i = 0; i < 3 * a.N(); i++) r[i / 3][i % 3] = system.b[i];
    const auto time_apply = [&](bool resort) {
      preconditioner ilu(a, 1.0, resort);
      return milliseconds([&] { ilu.apply(z, r); }, nothing);
    };
    /* In memory that is there already, as in a simulator's later Newton iterations. */
    matrix factors = a;
    const double factorisation = milliseconds(
        [&] {
          std::memcpy(&(*factors.begin()->begin())[0][0], system.a.values, matrix_numbers(&system.a) * sizeof(double));
          Dune::ILU::blockILU0Decomposition(factors);
        },
        nothing);
    const double construction = milliseconds([&] { preconditioner ilu(a, 1.0); }, nothing);
    const double plain = time_apply(false), resorted = time_apply(true);
    std::printf("%-14s %12.4f %9.4f %9.4f %14.4f\n", argv[k], construction, factorisation, plain, resorted);
    std::fflush(stdout);
  }
}
