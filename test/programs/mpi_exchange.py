"""The exchange of mpi_exchange.c, through mpi4py."""
from array import array

import mpi4py

mpi4py.rc.threads = False  # MPI_Init, as in the others
from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
rank = world.rank
peer = 1 - rank
out, sums, cell = (array("i", [rank + 1] * size) for size in (10, 4, 1))
into, everyone = array("i", [0] * 100), array("i", [0] * 6)
status = MPI.Status()

for _ in range(3):
    MPI.Request.Waitall([world.Irecv(into, MPI.ANY_SOURCE, 1), world.Isend(out, peer, 1)])
world.Send(array("d", [0] * 5), peer, 2)
world.Recv(array("d", [0] * 20), MPI.ANY_SOURCE, 2)

turned = world.Split(0, peer)
requests = [MPI.Request(), turned.Recv_init(into, rank, 3)]
requests[1].Start()
turned.Ssend(out[:2], rank, 3)
MPI.Request.Waitany(requests, status)
requests[1].Start()
turned.Ssend(out[:3], rank, 3)
MPI.Request.Waitsome(requests)
requests[1].Free()
turned.Free()

world.Allreduce(MPI.IN_PLACE, sums)
everyone[3 * rank] = rank + 1
world.Allgather(MPI.IN_PLACE, everyone)
layout = [[1, 1], [0, 8], [MPI.INT, MPI.INT]]
world.Alltoallw([out, *layout], [into, *layout])
world.Bcast(cell, 1)

file = MPI.File.Open(world, "exchanged", MPI.MODE_CREATE | MPI.MODE_WRONLY)
file.Write_at(24 * rank, out[:6])
file.Close()
world.Barrier()
if rank == 0:
    print(sums[3], everyone[3], into[2], cell[0], status.tag)
