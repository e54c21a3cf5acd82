// Loops that the user wrote, although most of their instructions come from the standard library.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <vector>

__attribute__((noinline)) void transformed(std::vector<float> &x, const std::vector<float> &y)
{
    std::transform(y.begin(), y.end(), x.begin(), [](float v) { return 2 * v + 1; }); // algorithm
}

__attribute__((noinline)) double checked(const std::vector<float> &x, const std::vector<int> &order)
{
    double level = 0;
    for (int i : order)                             // checked starts
        level = std::max(level / 2, 1.0) + x.at(i); // checked ends
    return level;
}

int size = 1001;

int main()
{
    std::vector<float> x(size), y(size, 1);
    std::vector<int> order(size, 1);
    double sum = 0;
    while (std::clock() < CLOCKS_PER_SEC / 20)
        for (int step = 0; step < 1000; step++)
            transformed(x, y);
    while (std::clock() < CLOCKS_PER_SEC / 10)
        for (int step = 0; step < 100; step++)
            sum += checked(x, order), order[step] ^= 1;
    std::printf("%f\n", sum);
}
