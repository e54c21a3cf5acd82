"""The comparison with EZTrace reads otf2-print's text, and notices each kind of difference."""
from mpi_counts import count_events, differences

DEFINITIONS = """\
LOCATION_GROUP      1  Name: "P#1" <3>, Type: PROCESS
LOCATION            0  Name: "P#0T#0" <2>, Type: CPU_THREAD
LOCATION         1073  Name: "P#1T#0" <4>, Type: CPU_THREAD
"""
EVENTS = """\
ENTER        0   10  Region: "Working" <1>
ENTER     1073   20  Region: "MPI_Send" <7>
MPI_SEND  1073   21  Receiver: 0 ("P#0T#0" <0>), Tag: 1, Length: 40
LEAVE     1073   22  Region: "MPI_Send" <7>
ENTER        0   30  Region: "MPI_Recv" <2>
MPI_RECV     0   31  Sender: 1 ("P#1T#0" <1073>), Tag: 1, Length: 40
""".splitlines()
TRACED = {"MPI_Send", "MPI_Recv", "MPI_Bcast"}


def counts():
    return count_events(DEFINITIONS, EVENTS)


def test_calls_and_sends_are_read_by_rank():
    assert counts().calls == {("MPI_Send", 1): 1, ("MPI_Recv", 0): 1}
    assert (counts().messages, counts().sent) == ({1: 1}, {1: 40})


def test_only_untraced_functions_may_be_missing_from_the_trace():
    ours = counts()
    ours.calls["MPI_Init", 0] = 1
    assert differences(ours, counts(), 40, TRACED) == []
    ours.calls["MPI_Bcast", 0] = 1
    assert differences(ours, counts(), 40, TRACED) == ["MPI_Bcast"]


def test_equal_sums_do_not_hide_a_call_in_the_wrong_rank():
    ours = counts()
    ours.calls["MPI_Send", 0] = ours.calls.pop(("MPI_Send", 1))
    assert differences(ours, counts(), 40, TRACED) == ["MPI_Send"]


def test_bytes_must_all_arrive():
    assert differences(counts(), counts(), 39, TRACED) == ["bytes sent and received"]
