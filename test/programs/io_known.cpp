// C++ streams, in two threads.
#include <fstream>
#include <string>
#include <thread>
#include <vector>

static void save(const char *path)
{
    std::ofstream out(path);
    for (int i = 0; i < 5000; i++)
        out << "line " << i << '\n';
    for (int i = 0; i < 300; i++)
        out << "flush" << std::endl; // each one a call
    const std::vector<char> block(100000, 'x');
    out.write(block.data(), static_cast<std::streamsize>(block.size()));
}

int main()
{
    std::thread other(save, "other");
    save("own");
    other.join();
    std::ifstream in("own");
    int lines = 0;
    for (std::string line; std::getline(in, line);) // reads it back
        lines++;
    return lines != 5301;
}
