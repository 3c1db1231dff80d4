// ViennaCL in the spectral suite: its QR method, SVD, bisection, power iteration and Lanczos.
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/bisect_gpu.hpp>
#include <viennacl/linalg/lanczos.hpp>
#include <viennacl/linalg/power_iter.hpp>
#include <viennacl/linalg/qr-method.hpp>
#include <viennacl/linalg/svd.hpp>

#include "protocol.hpp"
#include "viennacl_device.hpp"

namespace linalg = viennacl::linalg;
using Doubles = std::vector<double>;
using Columns = std::vector<Doubles>;
using Csr = viennacl::compressed_matrix<double>;
using Matrix = viennacl::matrix<double>;
using Vector = viennacl::vector<double>;

Columns columns_of(const Matrix& A) {
  Columns columns(A.size2(), Doubles(A.size1()));
  viennacl::copy(Matrix(viennacl::trans(A)), columns);
  return columns;
}

Doubles joined(Doubles head, const Columns& columns) {
  for (const Doubles& column : columns) head.insert(head.end(), column.begin(), column.end());
  return head;
}

Doubles download(const Vector& x) {
  Doubles values(x.size());
  viennacl::copy(x, values);
  return values;
}

class Benchmark {
 public:
  Benchmark(const Settings& settings, const std::string& task)
      : settings_(settings), task_(task), matrix_(task.substr(task.find(':') + 1)) {}

  void run() {
    const std::string operation = task_.substr(0, task_.find(':'));
    if (operation == "power") return power();
    if (operation == "extremes") return lanczos();
    if (operation == "bisect") return bisect();
    // These calls are long, so a tiny matrix warms their kernels up.
    const auto decompose = operation == "svd" ? &Benchmark::svd : operation == "eig" ? &Benchmark::eig : &Benchmark::eigh;
    const Doubles entries = settings_.read<double>(matrix_ + "-entries");
    const size_t n = std::stoul(matrix_);
    (this->*decompose)(corner(entries, n, std::min<size_t>(n, 8), operation == "eigh"), 0);
    const Doubles output = (this->*decompose)(corner(entries, n, n, operation == "eigh"), settings_.number("seconds"));
    report("", output);
  }

 private:
  static Matrix corner(const Doubles& entries, size_t pitch, size_t n, bool is_symmetric) {
    Columns rows(n, Doubles(n));
    for (size_t i = 0; i < n; ++i)
      for (size_t j = 0; j < n; ++j) rows[i][j] = entries[i * pitch + j] + is_symmetric * entries[j * pitch + i];
    Matrix A(n, n);
    viennacl::copy(rows, A);
    return A;
  }

  template <typename Run>
  void time(double budget, Run run) {
    seconds_ = median_seconds(std::max(budget, 1e-9), [&] {
      run();
      viennacl::backend::finish();
    });
  }

  void report(const std::string& variant, const Doubles& output) const {
    Line().set("task", task_).set("variant", variant).set("seconds", seconds_).set("output", settings_.write(output)).print();
  }

  Doubles eigh(const Matrix& given, double budget) {
    Matrix A(given), Q(given);
    Doubles values(A.size1());
    time(budget, [&] { linalg::qr_method_sym(A = given, Q, values); });
    return joined(values, columns_of(Q));
  }

  // The vector of a complex value is stored as its real part and, in the next column, its imaginary part.
  Doubles eig(const Matrix& given, double budget) {
    const size_t n = given.size1();
    Matrix A(given), Q(given);
    Doubles re(n), im(n), output;
    time(budget, [&] { linalg::qr_method_nsm(A = given, Q, re, im); });
    const Columns parts = columns_of(Q);
    for (size_t j = 0; j < n; ++j) output.insert(output.end(), {re[j], im[j]});
    for (size_t j = 0; j < n; ++j) {
      const int sign = (im[j] > 0) - (im[j] < 0);
      const size_t first = j - (sign < 0);
      for (size_t i = 0; i < n; ++i) output.insert(output.end(), {parts[first][i], sign * parts[first + (sign != 0)][i]});
    }
    return output;
  }

  Doubles svd(const Matrix& given, double budget) {
    Matrix A(given), U(given), V(given);
    time(budget, [&] { linalg::svd(A = given, U, V); });
    return joined(joined(download(Vector(viennacl::diag(A))), columns_of(U)), columns_of(V));
  }

  // Both of its bisections want a zero before the off-diagonal.
  void bisect() {
    const Doubles d = settings_.read<double>(matrix_ + "-diagonal"), e = joined({0}, {settings_.read<double>(matrix_ + "-beside")});
    Doubles values(d.size());
    if (settings_.text("variant") == "host") {
      time(settings_.number("seconds"), [&] { values = linalg::bisect(d, e); });
    } else {
      linalg::bisect(d, e, values);
      time(settings_.number("seconds"), [&] { linalg::bisect(d, e, values); });
    }
    std::sort(values.begin(), values.end());
    report("", values);
  }

  Csr sparse() const {
    const auto pointers = settings_.read<unsigned>(matrix_ + "-rowPointers");
    const auto indices = settings_.read<unsigned>(matrix_ + "-columnIndices");
    const auto values = settings_.read<double>(matrix_ + "-values");
    Csr A;
    A.set(pointers.data(), indices.data(), values.data(), pointers.size() - 1, pointers.size() - 1, values.size());
    return A;
  }

  // Neither method stops on a residual, so untimed calls find a number of steps that just suffices.
  template <typename Run, typename Suffices>
  std::string time_enough(size_t steps, size_t most, Run run, Suffices suffices) {
    for (run(steps); !suffices() && steps < most; run(steps)) steps += steps / 4;
    time(settings_.number("seconds"), [&] { run(steps); });
    return std::to_string(steps) + " steps";
  }

  void power() {
    const Csr A = sparse();
    Vector x(A.size1());
    double value;
    const auto run = [&](size_t steps) { value = linalg::eig(A, linalg::power_iter_tag(0, steps), x); };
    const std::string steps = time_enough(8, 20000, run, [&] {
      Vector residual = linalg::prod(A, x);
      residual -= value * x;
      return linalg::norm_2(residual) <= settings_.number("rtol") * value * linalg::norm_2(x);
    });
    report(steps, joined({value}, {download(x)}));
  }

  // Its values stop at 1e-6, and its vectors get worse as they converge. So it is asked only for values, and for enough
  // of them to make up for the spurious copies that come without reorthogonalization.
  void lanczos() {
    const Csr A = sparse();
    const std::string variant = settings_.text("variant");
    const int method = variant == "partial" ? linalg::lanczos_tag::partial_reorthogonalization
                       : variant == "full"  ? linalg::lanczos_tag::full_reorthogonalization
                                            : linalg::lanczos_tag::no_reorthogonalization;
    const size_t count = 4 * settings_.number("k");
    viennacl::matrix<double, viennacl::column_major> no_vectors(1, 1);
    Doubles values;
    const auto run = [&](size_t steps) {
      std::srand(1);
      values = linalg::eig(A, no_vectors, linalg::lanczos_tag(0.75, count, method, steps), false);
    };
    const auto expected = settings_.list("expected");
    const std::string steps = time_enough(64, 1500, run, [&] {
      size_t found = 0;
      for (double value : values)
        found += found < expected.size() && std::abs(value - std::stod(expected[found])) <= settings_.number("atol");
      return found == expected.size();
    });
    report(steps, values);
  }

  const Settings& settings_;
  const std::string task_, matrix_;
  double seconds_ = 0;
};

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
  Line().set("about", select_device(settings.text("device"))).print();
  for (const std::string& task : settings.list("tasks")) Benchmark(settings, task).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << std::endl;
  return 1;
}
