/* Calls symbols_library.c. */
double exported(double x);

int main(int argc, char **argv)
{
    (void)argv;
    return exported(argc) < 0;
}
