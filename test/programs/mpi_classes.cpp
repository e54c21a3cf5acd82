// MPI from C++: calls in a template and a destructor, and an exception thrown through MPI.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>

namespace halo
{

template <typename T> class Exchange
{
  public:
    Exchange(int peer)
    {
        MPI_Irecv(in, sizeof in, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out, sizeof out, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[1]);
    }
    ~Exchange()
    {
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }

  private:
    T in[9], out[3] = {};
    MPI_Request requests[2];
};

} // namespace halo

static void throw_error(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main()
{
    int rank;
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Ssend(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
    } catch (int) {
        std::puts("caught");
    }
    {
        halo::Exchange<double> doubles(1 - rank);
        halo::Exchange<char> chars(1 - rank);
    }
    return MPI_Finalize();
}
