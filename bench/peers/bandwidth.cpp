// What memory gives a set of MPI ranks together, which is the limit for a solve on the same cores.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

namespace {

constexpr int kRounds = 9;
constexpr int kVectorsMoved = 3;

// The median time of a sweep that all ranks make at once.
template <typename Sweep>
double seconds_of(Sweep sweep) {
  std::vector<double> times(kRounds);
  for (double& time : times) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    sweep();
    MPI_Barrier(MPI_COMM_WORLD);
    time = MPI_Wtime() - start;
  }
  std::sort(times.begin(), times.end());
  return times[kRounds / 2];
}

void report(size_t length, int rank, int ranks) {
  const size_t own = length / ranks;
  std::vector<double> x(own, 0), y(own, 1), z(own, 2);
  const double triad = seconds_of([&] {
    for (size_t i = 0; i < own; i++) x[i] = y[i] + 3 * z[i];
  });
  // Unlike the triad, this reads what it overwrites, so the caches fetch nothing that is not counted.
  const double update = seconds_of([&] {
    for (size_t i = 0; i < own; i++) x[i] += 3 * z[i];
  });
  if (std::count(x.begin(), x.end(), 7 + 6 * kRounds) != static_cast<long>(own)) MPI_Abort(MPI_COMM_WORLD, 1);
  const double gigabytes = 1e-9 * kVectorsMoved * sizeof(double) * own * ranks;
  if (rank == 0)
    std::printf("%d ranks, %zu elements: triad %.1f GB/s, axpy %.1f GB/s\n", ranks, length, gigabytes / triad, gigabytes / update);
}

}  // namespace

int main(int count, char** lengths) {
  MPI_Init(&count, &lengths);
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int at = 1; at < count; at++) report(std::stoul(lengths[at]), rank, ranks);
  MPI_Finalize();
}
