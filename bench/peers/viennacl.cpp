// ViennaCL in the sparse and solve suites: on OpenCL if VIENNACL_WITH_OPENCL is defined, else on OpenMP.
#include <cmath>
#include <functional>
#include <memory>
#include <numeric>
#include <type_traits>

#include <viennacl/compressed_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/linalg/amg.hpp>
#include <viennacl/linalg/bicgstab.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/gmres.hpp>
#include <viennacl/linalg/ichol.hpp>
#include <viennacl/linalg/ilu.hpp>
#include <viennacl/linalg/jacobi_precond.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

#include "host_matrix.hpp"
#include "protocol.hpp"
#include "viennacl_device.hpp"

namespace linalg = viennacl::linalg;
using Vector = viennacl::vector<double>;
using Csr = viennacl::compressed_matrix<double>;

Vector upload(const std::vector<double>& host) {
  Vector device(host.size());
  viennacl::fast_copy(host, device);
  return device;
}

std::vector<double> download(const Vector& device) {
  std::vector<double> host(device.size());
  viennacl::fast_copy(device, host);
  return host;
}

template <typename Matrix>
std::unique_ptr<Matrix> set_up(const HostMatrix& host, const Vector& x) {
  auto A = std::make_unique<Matrix>();
  if constexpr (std::is_same_v<Matrix, Csr>) {
    A->set(host.row_pointers.data(), host.column_indices.data(), host.values.data(), host.size1(), host.size2(),
           host.values.size());
  } else {
    viennacl::copy(host, *A);
  }
  Vector y = linalg::prod(*A, x);
  viennacl::backend::finish();
  return A;
}

// Lets one instantiation of each solver serve every preconditioner, which keeps the build short.
struct Preconditioner {
  std::function<void(Vector&)> apply;

  template <typename Concrete>
  static Preconditioner of(std::shared_ptr<Concrete> concrete) {
    return {[concrete](Vector& v) { concrete->apply(v); }};
  }
};

Preconditioner make_preconditioner(const Csr& A, const Settings& settings) {
  const std::string name = settings.text("preconditioner");
  const bool symmetric = settings.text("method") == "cg";
  if (name == "jacobi")
    return Preconditioner::of(std::make_shared<linalg::jacobi_precond<Csr>>(A, linalg::jacobi_tag()));
  if (name == "ilu0" && symmetric)
    return Preconditioner::of(std::make_shared<linalg::ichol0_precond<Csr>>(A, linalg::ichol0_tag()));
  if (name == "ilu0") return Preconditioner::of(std::make_shared<linalg::ilu0_precond<Csr>>(A, linalg::ilu0_tag()));
  if (name == "chow-patel" && symmetric)
    return Preconditioner::of(std::make_shared<linalg::chow_patel_icc_precond<Csr>>(A, linalg::chow_patel_tag()));
  if (name == "chow-patel")
    return Preconditioner::of(std::make_shared<linalg::chow_patel_ilu_precond<Csr>>(A, linalg::chow_patel_tag()));
  if (name != "plain-amg" && name != "smoothed-amg") throw std::runtime_error("unknown preconditioner " + name);

  linalg::amg_tag tag;
  tag.set_coarsening_method(linalg::AMG_COARSENING_METHOD_MIS2_AGGREGATION);
  tag.set_interpolation_method(name == "plain-amg" ? linalg::AMG_INTERPOLATION_METHOD_AGGREGATION
                                                   : linalg::AMG_INTERPOLATION_METHOD_SMOOTHED_AGGREGATION);
  tag.set_jacobi_weight(0.67);  // The default, 1, does not damp the highest frequencies.
  // The set-up's sparse product crashes on PoCL, so a CPU device gets its hierarchy from the host back end.
  if (settings.text("device") == "cpu") tag.set_setup_context(viennacl::context(viennacl::MAIN_MEMORY));
  auto amg = std::make_shared<linalg::amg_precond<Csr>>(A, tag);
  amg->setup();
  return Preconditioner::of(amg);
}

struct Limits {
  double rtol;
  unsigned iterations, restart;
};

struct Solution {
  std::unique_ptr<Vector> x;
  size_t iterations;
};

// With no_precond, ViennaCL runs its pipelined solvers.
template <typename Matrix, typename M>
Solution solve(const Matrix& A, const Vector& b, const std::string& method, const M& preconditioner, Limits limits) {
  const auto run = [&](const auto& tag) {
    std::unique_ptr<Vector> x(new Vector(linalg::solve(A, b, tag, preconditioner)));
    viennacl::backend::finish();
    return Solution{std::move(x), tag.iters()};
  };
  if (method == "cg") return run(linalg::cg_tag(limits.rtol, limits.iterations));
  if (method == "bicgstab") return run(linalg::bicgstab_tag(limits.rtol, limits.iterations));

  Solution solution = run(linalg::gmres_tag(limits.rtol, limits.iterations, limits.restart));
  // Pipelined GMRES always computes a whole cycle, but counts only the steps that it uses.
  if (std::is_same_v<M, linalg::no_precond>)
    solution.iterations = (solution.iterations + limits.restart - 1) / limits.restart * limits.restart;
  return solution;
}

class Benchmark {
 public:
  explicit Benchmark(const Settings& settings)
      : settings_(settings),
        host_{settings.read<unsigned>("rowPointers"), settings.read<unsigned>("columnIndices"),
              settings.read<double>("values")},
        x_(upload(settings.read<double>("x"))),
        b_(upload(settings.read<double>("b"))) {}

  // COO is left out: ViennaCL 1.7.1 gives all its entries to one work-group.
  void run() {
    run_format<Csr>("csr");
    if (settings_.text("preconditioner") != "none") return;
#ifdef VIENNACL_WITH_OPENCL
    // On the host, its solvers' product is serial and reads past the last slice.
    if (host_.padding(32) < 2) run_format<viennacl::sliced_ell_matrix<double>>("sliced ell");
#endif
    if (host_.padding(host_.size1()) < 1.25) run_format<viennacl::ell_matrix<double>>("ell");
    else run_format<viennacl::hyb_matrix<double>>("hyb");
  }

 private:
  template <typename Run>
  double time(Run run) const {
    return median_seconds(settings_.number("seconds"), run);
  }

  Limits limits(const std::string& task) const {
    return {settings_.number("rtol"), unsigned(settings_.number(task + "Iterations")),
            unsigned(settings_.number("restart"))};
  }

  template <typename Matrix>
  void run_format(const std::string& format) {
    // ViennaCL's kernels do not depend on the matrix, so a 1×1 matrix builds them.
    set_up<Matrix>({{0, 1}, {0}, {1.0}}, upload({1.0}));
    std::unique_ptr<Matrix> A;
    const double setup = time([&] { A = set_up<Matrix>(host_, x_); });

    for (const std::string& task : settings_.list("tasks")) {
      Line line;
      line.set("task", task).set("variant", format).set("setup", setup);
      try {
        if (task == "spmv") multiply(*A, line);
        else if (task == "solve") converge(*A, line);
        else if (task != "square") iterate(*A, task, line);
        else if constexpr (std::is_same_v<Matrix, Csr>) square(*A, line);
        else continue;
      } catch (const std::exception& error) {
        line.set("error", error.what());
      }
      line.print();
    }
  }

  template <typename Matrix>
  void multiply(const Matrix& A, Line& line) const {
    const int batch = settings_.number("batch");
    Vector y(x_.size());
    const auto run = [&] {
      for (int i = 0; i < batch; ++i) y = linalg::prod(A, x_);
      viennacl::backend::finish();
    };
    run();
    line.set("seconds", time(run) / batch);
    line.set("output", settings_.write(download(y)));
  }

  void square(const Csr& A, Line& line) const {
    std::unique_ptr<Csr> product;
    const auto run = [&] {
      product.reset();
      product.reset(new Csr(linalg::prod(A, A)));
      viennacl::backend::finish();
    };
    run();
    line.set("seconds", time(run));
    line.set("output", settings_.write(download(linalg::prod(*product, x_))));
  }

  template <typename Matrix>
  void iterate(const Matrix& A, const std::string& method, Line& line) const {
    // Nothing but the kernels outlives a solve, so three steps are a full warm-up.
    solve(A, b_, method, linalg::no_precond(), {0, 3, 3});
    time_solve(line, [&] { return solve(A, b_, method, linalg::no_precond(), limits(method)); });
  }

  template <typename Matrix>
  void converge(const Matrix& A, Line& line) const {
    if (settings_.text("preconditioner") == "none") return converge_with(A, linalg::no_precond(), line);
    if constexpr (std::is_same_v<Matrix, Csr>) {
      Preconditioner preconditioner;
      const auto build = [&] {
        preconditioner = {};
        preconditioner = make_preconditioner(A, settings_);
        viennacl::backend::finish();
      };
      build();
      line.set("preconditionerSetup", time(build));
      converge_with(A, preconditioner, line);
    }
  }

  // ViennaCL stops on an estimate, often of the preconditioned residual. Untimed solves look for the
  // tolerance that just meets the true one, so that it does neither less nor more work than the others.
  template <typename Matrix, typename M>
  void converge_with(const Matrix& A, const M& preconditioner, Line& line) const {
    const auto run = [&](Limits limits) { return solve(A, b_, settings_.text("method"), preconditioner, limits); };
    const Limits wanted = limits("solve");
    Limits trial = wanted, chosen = wanted;
    chosen.rtol = 0;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const Solution solution = run(trial);
      Vector residual = linalg::prod(A, *solution.x);
      residual -= b_;
      const double excess = double(linalg::norm_2(residual)) / double(linalg::norm_2(b_)) / wanted.rtol;
      if (excess <= 1) chosen.rtol = std::max(chosen.rtol, trial.rtol);
      const bool close = excess > 0.3 && excess <= 1;
      if (close || !std::isnormal(excess) || solution.iterations >= wanted.iterations) break;
      trial.rtol *= 0.7 / excess;
    }
    if (chosen.rtol == 0) throw std::runtime_error("did not reach the tolerance");
    time_solve(line, [&] { return run(chosen); });
  }

  template <typename Run>
  void time_solve(Line& line, Run run) const {
    Solution solution;
    line.set("seconds", time([&] { solution = run(); }));
    line.set("iterations", solution.iterations).set("output", settings_.write(download(*solution.x)));
  }

  const Settings& settings_;
  const HostMatrix host_;
  const Vector x_, b_;
};

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
  Line().set("about", select_device(settings.text("device"))).print();
  Benchmark(settings).run();
} catch (const std::exception& error) {
  std::cerr << error.what() << std::endl;
  return 1;
}
