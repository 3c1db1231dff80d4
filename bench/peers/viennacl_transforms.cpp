// ViennaCL in the transforms suite. Complex data is interleaved in real arrays.
#include <viennacl/circulant_matrix.hpp>
#include <viennacl/fft.hpp>
#include <viennacl/hankel_matrix.hpp>
#include <viennacl/linalg/norm_frobenius.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/toeplitz_matrix.hpp>
#include <viennacl/vandermonde_matrix.hpp>
// It relies on the headers above.
#include <viennacl/linalg/nmf.hpp>

#include "protocol.hpp"
#include "viennacl_device.hpp"

namespace linalg = viennacl::linalg;
using Host = std::vector<double>;
using Vector = viennacl::vector<double>;
using Matrix = viennacl::matrix<double>;

class Case {
 public:
  Case(const Settings& settings, std::string task)
      : settings_(settings), pattern_(settings.read<double>("pattern")), task_(task) {
    std::replace(task.begin(), task.end(), ':', ' ');
    std::istringstream(task) >> operation_ >> m_ >> n_ >> k_ >> batch_;
  }

  void run() const {
    if (operation_ == "fft" || operation_ == "rfft") return transform_rows();
    if (operation_ == "fft2") return transform_plane();
    if (operation_ == "convolve") return convolve();
    if (operation_ == "nmf") return factor();
    Host column = numbers(1, n_);
    const Host row = numbers(2, n_);
    if (operation_ == "circulant") return multiply<viennacl::circulant_matrix<double>>(column);
    if (operation_ == "vandermonde") {
      for (double& node : column) node = 0.995 + node / 100;
      return multiply<viennacl::vandermonde_matrix<double>>(column);
    }
    // Both take their 2n - 1 numbers along the first column and then along a row.
    if (operation_ == "toeplitz") std::reverse(column.begin(), column.end());
    column.insert(column.end(), row.begin() + 1, row.end());
    if (operation_ == "toeplitz") return multiply<viennacl::toeplitz_matrix<double>>(column);
    multiply<viennacl::hankel_matrix<double>>(column);
  }

 private:
  Host numbers(int operand, size_t count, double shift = 0) const {
    Host values(count);
    for (size_t i = 0; i < count; ++i) values[i] = pattern_[(i + 1000 * operand) % pattern_.size()] + shift;
    return values;
  }

  static Vector vector(const Host& values) {
    Vector result(values.size());
    viennacl::fast_copy(values, result);
    return result;
  }

  static Matrix matrix(const Host& values, size_t columns) {
    Matrix result(values.size() / columns, columns);
    Host padded(result.internal_size());
    for (size_t i = 0; i < result.size1(); ++i)
      std::copy_n(&values[i * columns], columns, &padded[i * result.internal_size2()]);
    viennacl::fast_copy(padded.data(), padded.data() + padded.size(), result);
    return result;
  }

  static void append(Host& values, const Matrix& A) {
    std::vector<Host> rows(A.size1(), Host(A.size2()));
    viennacl::copy(A, rows);
    for (const Host& row : rows) values.insert(values.end(), row.begin(), row.end());
  }

  // `at(i, part)` gives the real or the imaginary part of one of `size` elements.
  template <typename Run, typename At>
  void measure(Run run, size_t size, int parts, At at) const {
    run();
    Host values;
    const size_t samples = settings_.number("samples");
    for (size_t k = 0; k < samples; ++k) {
      for (int part = 0; part < parts; ++part) values.push_back(at((2 * k + 1) * size / (2 * samples), part));
    }
    Line().set("task", task_).set("seconds", time(run)).set("output", settings_.write(values)).print();
  }

  template <typename Run>
  double time(Run run) const {
    const auto repeat = [&] {
      for (size_t i = 0; i < batch_; ++i) run();
      viennacl::backend::finish();
    };
    return median_seconds(settings_.number("seconds"), repeat) / batch_;
  }

  // It has no real transform, so real data is made complex beforehand.
  void transform_rows() const {
    const bool is_real = operation_ == "rfft";
    Vector x = is_real ? complex(numbers(0, m_ * n_), m_ * n_) : vector(numbers(0, 2 * m_ * n_));
    Vector y(x.size());
    const size_t terms = is_real ? n_ / 2 + 1 : n_;
    measure([&] { viennacl::fft(x, y, m_); }, m_ * terms, 2,
            [&](size_t i, int part) -> double { return y(2 * (i / terms * n_ + i % terms) + part); });
  }

  void transform_plane() const {
    Matrix x = matrix(numbers(0, 2 * m_ * n_), 2 * n_), y(m_, 2 * n_);
    measure([&] { viennacl::fft(x, y); }, m_ * n_, 2,
            [&](size_t i, int part) -> double { return y(i / n_, 2 * (i % n_) + part); });
  }

  static Vector complex(const Host& values, size_t length) {
    Host pairs(2 * length);
    for (size_t i = 0; i < values.size(); ++i) pairs[2 * i] = values[i];
    return vector(pairs);
  }

  // Its convolution is cyclic and complex, so both operands are padded beforehand.
  void convolve() const {
    size_t period = 1;
    while (period < m_ + n_ - 1) period *= 2;
    Vector x = complex(numbers(0, m_), period), y = complex(numbers(1, n_), period), z(2 * period);
    measure([&] { linalg::convolve(x, y, z); }, m_ + n_ - 1, 1,
            [&](size_t i, int) -> double { return z(2 * i); });
  }

  template <typename Structured>
  void multiply(Host elements) const {
    Structured A(n_, n_);
    viennacl::copy(elements, A);
    Vector x = vector(numbers(0, n_)), y(n_);
    measure([&] { linalg::prod_impl(A, x, y); }, n_, 1, [&](size_t i, int) -> double { return y(i); });
  }

  // Untimed calls first find how many iterations reach the goal.
  void factor() const {
    Matrix left = matrix(numbers(0, m_ * k_, 0.5), k_), right = matrix(numbers(1, k_ * n_, 0.5), n_);
    left = linalg::element_prod(left, left);
    right = linalg::element_prod(right, right);
    const Matrix A = linalg::prod(left, right);
    const Matrix w0 = matrix(numbers(2, m_ * k_, 0.5), k_), h0 = matrix(numbers(3, k_ * n_, 0.5), n_);
    Matrix w = w0, h = h0;
    const auto iterate = [&](size_t count) { linalg::nmf(A, w, h, linalg::nmf_config(0, 0, count, count)); };
    const auto norm = [](const Matrix& M) -> double {
      return viennacl::scalar<double>(linalg::norm_frobenius(M));
    };
    size_t iterations = 0;
    for (Matrix misfit = A; norm(misfit) > settings_.number("goal") * norm(A); iterations += 10) {
      iterate(10);
      misfit = linalg::prod(w, h);
      misfit -= A;
    }
    const double seconds = time([&] {
      w = w0;
      h = h0;
      iterate(iterations);
    });
    Host factors;
    append(factors, w);
    append(factors, h);
    Line()
        .set("task", task_)
        .set("seconds", seconds)
        .set("iterations", iterations)
        .set("output", settings_.write(factors))
        .print();
  }

  const Settings& settings_;
  const Host pattern_;
  const std::string task_;
  std::string operation_;
  size_t m_, n_, k_, batch_;
};

int main(int argc, char** argv) {
  const Settings settings(argc, argv);
  Line().set("about", select_device(settings.text("device"))).print();
  for (const std::string& task : settings.list("tasks")) {
    try {
      Case(settings, task).run();
    } catch (const std::exception& error) {
      Line().set("task", task).set("error", error.what()).print();
    }
  }
}
