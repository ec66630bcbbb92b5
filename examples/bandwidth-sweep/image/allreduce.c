/* Times an all-reduce of so many megabytes. The bus bandwidth is what each node must send in a
 * second for it, so it can be held against the rate of a link whatever the number of nodes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 3 };

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  int count = atoi(argv[1]) * (1000000 / sizeof(float));
  float *numbers = calloc(count, sizeof(float));

  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = (MPI_Wtime() - start) / ROUNDS;

  if (rank == 0) {
    double megabits = 8e-6 * count * sizeof(float) * 2 * (ranks - 1) / ranks;
    printf("%d ranks, %.3f s a round, bus bandwidth: %.1f Mbit/s\n", ranks, seconds, megabits / seconds);
  }
  return MPI_Finalize();
}
