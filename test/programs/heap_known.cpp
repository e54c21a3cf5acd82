/* Known allocation in C++. A second thread makes small blocks, and the first frees them. */
#include "heap_known.h"

#include <memory>
#include <thread>
#include <vector>

struct Node {
    char bytes[120];
};

struct alignas(32) Scrap {
    char bytes[4000];
};

static Node *nodes[NODES];

static void make_nodes()
{
    for (auto &node : nodes)
        used(node = new Node); /* the nodes */
}

int main()
{
    delete[] static_cast<char *>(used(new (std::nothrow) char[40 * MIB])); /* the scratch */
    for (int i = 0; i < LOST; i++)
        used(new char[10000]); /* the leak */
    std::thread(make_nodes).join();
    {
        std::vector<double> grid;
        grid.reserve(48 * MIB / sizeof(double)); /* the grid */
        used(grid.data());
    }
    for (auto *node : nodes)
        delete node;
    for (int i = 0; i < ROUNDS; i++)
        delete static_cast<Scrap *>(used(new Scrap)); /* the churn */
}
