// ViennaCL in the dense suite: on OpenCL if VIENNACL_WITH_OPENCL is defined, else on OpenMP.
#include <functional>
#include <viennacl/linalg/inner_prod.hpp>
#include <viennacl/linalg/maxmin.hpp>
#include <viennacl/linalg/norm_2.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/linalg/sum.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/matrix_proxy.hpp>
#include <viennacl/vector_proxy.hpp>

#include "protocol.hpp"
#include "viennacl_device.hpp"

namespace linalg = viennacl::linalg;
using Vector = viennacl::vector_base<double>;
using Matrix = viennacl::matrix_base<double>;

class Benchmark {
 public:
  explicit Benchmark(const Settings& settings)
      : settings_(settings),
        pattern_(settings.read<double>("pattern")),
        step_(settings.number("step")),
        alpha_(settings.number("alpha")) {}

  void run_vectors(size_t n) const {
    auto x_view = vector(n, 0), y_view = vector(n, 1), z_view = vector(n, 1);
    Vector &x = x_view, &y = y_view, &z = z_view;
    const auto in_z = [&] { return sample(z); };
    double value = 0;
    const auto in_value = [&] { return std::vector<double>{value}; };
    measure(
        "axpy", [&] { z += alpha_ * x; }, in_z);
    measure(
        "fused", [&] { z = alpha_ * x + linalg::element_prod(x, y); }, in_z);
    measure(
        "sine", [&] { z = alpha_ * x + linalg::element_sin(y); }, in_z);
    measure(
        "dot", [&] { value = linalg::inner_prod(x, y); }, in_value);
    measure(
        "norm", [&] { value = linalg::norm_2(x); }, in_value);
    measure(
        "max", [&] { value = linalg::max(x); }, in_value);
    measure(
        "iamax", [&] { value = linalg::index_norm_inf(x); }, in_value);
    measure(
        "scan", [&] { linalg::inclusive_scan(x, z); }, in_z);
  }

  void run_matrices(size_t m, size_t n) const {
    auto x_view = vector(n, 0), y_view = vector(m, 1), u_view = vector(m, 2), v_view = vector(n, 3);
    auto a = matrix(m, n, 2), b = matrix(m, n, 3), c = matrix(m, n, 3), d = matrix(n, m, 3),
         e = matrix(n, m, 3);
    Vector &x = x_view, &y = y_view, &u = u_view, &v = v_view;
    Matrix &A = a, &B = b, &C = c, &D = d, &E = e;
    measure(
        "gemv", [&] { linalg::prod_impl(A, x, u); }, [&] { return sample(u); });
    measure(
        "gemv-t", [&] { linalg::prod_impl(trans(A), y, v); }, [&] { return sample(v); });
    measure(
        "row-sums", [&] { u = linalg::row_sum(A); }, [&] { return sample(u); });
    measure(
        "ger", [&] { C += alpha_ * linalg::outer_prod(y, x); }, [&] { return sample(C); });
    measure(
        "add", [&] { C = A + B; }, [&] { return sample(C); });
    measure(
        "transpose", [&] { E = trans(A); }, [&] { return sample(E); });
    measure(
        "add-t",
        [&] {
          E = trans(A);
          E += D;
        },
        [&] { return sample(E); });
  }

 private:
  double element(size_t index, int operand) const {
    return pattern_[(index + 1000 * operand) % pattern_.size()];
  }

  // With a step of 1, a slice runs the same kernels with the same arguments as a whole array.
  viennacl::vector_slice<viennacl::vector<double>> vector(size_t length, int operand) const {
    std::vector<double> host(step_ * length);
    for (size_t i = 0; i < length; ++i) host[step_ * i] = element(i, operand);
    viennacl::vector<double> whole(host.size());
    viennacl::fast_copy(host, whole);
    return {whole, viennacl::slice(0, step_, length)};
  }

  viennacl::matrix_slice<viennacl::matrix<double>> matrix(size_t rows, size_t columns, int operand) const {
    viennacl::matrix<double> whole(step_ * rows, step_ * columns);
    std::vector<double> host(whole.internal_size());
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < columns; ++j)
        host[step_ * (i * whole.internal_size2() + j)] = element(i * columns + j, operand);
    }
    viennacl::fast_copy(host.data(), host.data() + host.size(), whole);
    return {whole, viennacl::slice(0, step_, rows), viennacl::slice(0, step_, columns)};
  }

  std::vector<double> sample(size_t size, const std::function<double(size_t)>& at) const {
    std::vector<double> values(settings_.number("samples"));
    for (size_t k = 0; k < values.size(); ++k) values[k] = at(k * (size - 1) / (values.size() - 1));
    return values;
  }
  std::vector<double> sample(Vector& x) const {
    return sample(x.size(), [&](size_t k) -> double { return x(k); });
  }
  std::vector<double> sample(Matrix& A) const {
    return sample(A.size1() * A.size2(), [&](size_t k) -> double { return A(k / A.size2(), k % A.size2()); });
  }

  template <typename Run, typename Result>
  void measure(const std::string& task, Run run, Result result) const {
    const auto wanted = settings_.list("tasks");
    if (std::find(wanted.begin(), wanted.end(), task) == wanted.end()) return;
    run();
    const std::string output = settings_.write(result());
    const int batch = settings_.number("batch");
    const double seconds = median_seconds(settings_.number("seconds"), [&] {
      for (int i = 0; i < batch; ++i) run();
      viennacl::backend::finish();
    });
    Line().set("task", task).set("seconds", seconds / batch).set("output", output).print();
  }

  const Settings& settings_;
  const std::vector<double> pattern_;
  const size_t step_;
  const double alpha_;
};

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
  Line().set("about", select_device(settings.text("device"))).print();
  const auto shape = settings.list("shape");
  if (shape.size() == 1) {
    Benchmark(settings).run_vectors(std::stoul(shape[0]));
  } else {
    Benchmark(settings).run_matrices(std::stoul(shape[0]), std::stoul(shape[1]));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << std::endl;
  return 1;
}
