// ViennaCL in the gemm suite, or with WITH_CLBLAST, CLBlast's product on ViennaCL's matrices.
#include <viennacl/linalg/direct_solve.hpp>
#include <viennacl/linalg/lu.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/matrix_proxy.hpp>

#ifdef WITH_CLBLAST
#include <clblast.h>
#endif

#include "protocol.hpp"
#include "viennacl_device.hpp"

namespace linalg = viennacl::linalg;

class Case {
 public:
  Case(const Settings& settings, std::string task) : settings_(settings), pattern_(settings.read<double>("pattern")) {
    line_.set("task", task);
    std::replace(task.begin(), task.end(), ':', ' ');
    std::istringstream(task) >> operation_ >> m_ >> n_ >> k_ >> form_ >> batch_;
  }

  void run() {
    try {
      const auto result = operation_ == "dgemm"   ? multiply<double>()
                          : operation_ == "sgemm" ? multiply<float>()
                                                  : solve();
      line_.set("output", settings_.write(result));
    } catch (const std::exception& error) {
      line_.set("error", error.what());
    }
    line_.print();
  }

 private:
  template <typename T>
  viennacl::matrix<T> patterned(size_t operand, size_t rows, size_t columns, size_t step = 1, T shift = 0) const {
    viennacl::matrix<T> matrix(step * rows, step * columns);
    std::vector<T> host(matrix.internal_size());
    for (size_t i = 0; i < rows; ++i)
      for (size_t j = 0; j < columns; ++j)
        host[step * (i * matrix.internal_size2() + j)] =
            pattern_[(i * columns + j + 1000 * operand) % pattern_.size()] + (i == j ? shift : 0);
    viennacl::backend::memory_write(matrix.handle(), 0, host.size() * sizeof(T), host.data());
    return matrix;
  }

  template <typename Call>
  void time(Call call) {
    const auto repeat = [&] {
      for (size_t i = 0; i < batch_; ++i) call();
      viennacl::backend::finish();
    };
    repeat();
    line_.set("seconds", median_seconds(settings_.number("seconds"), repeat) / batch_);
  }

  template <typename T>
  std::vector<double> multiply() {
    const bool left = form_ == "tn" || form_ == "tt", right = form_ == "nt" || form_ == "tt";
    const size_t step = form_ == "strided" ? 2 : 1;
    auto A = patterned<T>(0, left ? k_ : m_, left ? m_ : k_, step);
    auto B = patterned<T>(1, right ? n_ : k_, right ? k_ : n_, step);
    auto C = patterned<T>(2, m_, n_, step);
#ifdef WITH_CLBLAST
    const auto transpose = [](bool is) { return is ? clblast::Transpose::kYes : clblast::Transpose::kNo; };
    const auto buffer = [](auto& matrix) { return matrix.handle().opencl_handle().get(); };
    const auto layout = clblast::Layout::kRowMajor;
    const size_t lda = A.internal_size2(), ldb = B.internal_size2(), ldc = C.internal_size2();
    cl_command_queue queue = viennacl::ocl::get_queue().handle().get();
    // With a workspace from the caller, it allocates nothing while it is timed.
    size_t bytes = 0;
    clblast::GemmTempBufferSize<T>(layout, transpose(left), transpose(right), m_, n_, k_, 0, lda, 0, ldb, 0, ldc,
                                   &queue, bytes);
    viennacl::vector<T> workspace(bytes / sizeof(T) + 1);
    time([&] {
      const auto status = clblast::Gemm<T>(layout, transpose(left), transpose(right), m_, n_, k_, 1, buffer(A), 0, lda,
                                           buffer(B), 0, ldb, 0, buffer(C), 0, ldc, &queue, nullptr, buffer(workspace));
      if (status != clblast::StatusCode::kSuccess) throw std::runtime_error("status " + std::to_string(int(status)));
    });
#else
    const auto view = [&](viennacl::matrix<T>& matrix) {
      return viennacl::project(matrix, viennacl::slice(0, step, matrix.size1() / step),
                               viennacl::slice(0, step, matrix.size2() / step));
    };
    time([&] {
      if (step > 1) view(C) = linalg::prod(view(A), view(B));
      else if (left && right) C = linalg::prod(trans(A), trans(B));
      else if (left) C = linalg::prod(trans(A), B);
      else if (right) C = linalg::prod(A, trans(B));
      else C = linalg::prod(A, B);
    });
#endif
    std::vector<double> samples(settings_.number("samples"));
    for (size_t index = 0; index < samples.size(); ++index) {
      const size_t at = index * (m_ * n_ - 1) / (samples.size() - 1);
      samples[index] = C(step * (at / n_), step * (at % n_));
    }
    return samples;
  }

  std::vector<double> solve() {
    const auto A = patterned<double>(0, m_, m_, 1, operation_ == "trsm" ? m_ : 0), B = patterned<double>(1, m_, n_);
    const viennacl::vector<double> b = viennacl::column(B, n_ - 1);
    viennacl::vector<double> x = b;
    if (operation_ == "lu") {
      auto factors = A;
      time([&] { linalg::lu_factorize(factors = A); });
      linalg::lu_substitute(factors, x);
    } else if (n_ == 1) {
      time([&] { linalg::inplace_solve(A, x = b, linalg::lower_tag()); });
    } else {
      auto X = B;
      time([&] { linalg::inplace_solve(A, X = B, linalg::lower_tag()); });
      x = viennacl::column(X, n_ - 1);
    }
    std::vector<double> host(m_);
    viennacl::fast_copy(x, host);
    return host;
  }

  const Settings& settings_;
  const std::vector<double> pattern_;
  Line line_;
  std::string operation_, form_;
  size_t m_, n_, k_, batch_;
};

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
#ifdef WITH_CLBLAST
  Line().set("about", "CLBlast on " + activate_device(settings.text("device"))).print();
#else
  Line().set("about", select_device(settings.text("device"))).print();
#endif
  for (const std::string& task : settings.list("tasks")) Case(settings, task).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << std::endl;
  return 1;
}
